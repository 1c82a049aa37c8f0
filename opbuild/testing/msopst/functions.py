"""Calls the Python that a case names: its fuzz function, and the one for expected values."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from opbuild.model.diagnostic import suggest
from opbuild.testing.failure import CaseFailure
from opbuild.testing.msopst.case_file import Value
from opbuild.testing.msopst.expansion import FUZZ, MAX_SUB_CASES, case_name
from opbuild.testing.msopst.model import ScriptFunction
from opbuild.testing.oput.loading import stand_in_frame
from opbuild.testing.vendor.scripts import blaming_script, script_environment
from opbuild.workers.user_modules import loaded_file, user_modules


@contextmanager
def loaded_function(
    root: Path, function: ScriptFunction, code: str, seed: int, name: str
) -> Iterator[Callable[..., Any]]:
    """What the function raises inside the block becomes a `CaseFailure` with this `code`."""
    path, at = root / function.file, function.location
    if not path.is_file():
        raise CaseFailure("bad-case", at, f"there is no file {function.file}")
    # Scripts are often copied from OpUT files, imports and all.
    with (
        blaming_script(code, function.name, at),
        user_modules([path.parent, root]),
        stand_in_frame(),
        script_environment(seed, name),
        loaded_file(path, f"case_script_{path.stem}") as module,
    ):
        found = getattr(module, function.name, None)
        if not callable(found):
            defined = [key for key, value in vars(module).items() if callable(value)]
            message = f"{path.name} has no function '{function.name}'"
            raise CaseFailure("bad-case", at, f"{message}; {suggest(function.name, defined)}")
        yield found


def fuzzed_cases(
    root: Path, case: Value, function: ScriptFunction, rounds: int, seed: int
) -> list[Any]:
    """Copies of the case's data, in which each "fuzz" is filled in."""
    cases: list[Any] = []
    with loaded_function(root, function, "bad-case", seed, case_name(case)) as draw:
        for _ in range(rounds):
            returned = draw()
            answers = returned if isinstance(returned, list) else [returned]
            cases += [_filled(case, answer, function) for answer in answers]
            if len(cases) > MAX_SUB_CASES:
                raise case.mistake(f"{function.name} gives more than {MAX_SUB_CASES} cases")
    if not cases:
        raise case.mistake(f"{function.name} gives no case")
    return cases


def _filled(case: Value, answer: Any, function: ScriptFunction) -> Any:
    data = copy.deepcopy(case.data)
    for group in ("input_desc", "output_desc", "attr"):
        for index, item in enumerate(case.get(group).items() if data.get(group) else []):
            fields = item.typed(dict, "an object")
            for key in (key for key, value in fields.items() if value == FUZZ):
                name = item.get("name").typed(str, "the name that the fuzz function uses")
                try:
                    data[group][index][key] = _plain(answer[group][name][key])
                except (KeyError, TypeError):
                    message = f"{function.name} gives nothing for [{group!r}][{name!r}][{key!r}]"
                    raise item.get(key).mistake(message) from None
    return data


def _plain(value: Any) -> Any:
    """Without NumPy's types, which the parent process does not load."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if not isinstance(value, str | int | float | complex | None):
        raise TypeError
    return value
