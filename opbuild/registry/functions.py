"""The functions registered for an operator type, and the files from which authors add theirs."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from opbuild.model.diagnostic import Location
from opbuild.model.operator import Operator
from opbuild.registry.errors import OperatorError
from opbuild.registry.instance import Functions

HOOK_NAMES = ("create", "verify", "infer_shape", "infer_format", "tile")
# The parts of `host.provides` that together replace a function. Generated inference verifies too.
_REPLACED_BY = {"verify": ("proto", "infer"), "infer_shape": ("infer",), "tile": ("tiling",)}


def functions_of(root: Path, operator: Operator) -> Functions:
    """A part that the author's C++ provides refuses to run: op.yaml's rules for it do not ship."""
    functions: dict[str, Any] = {
        name: _refusal(operator, " and ".join(parts))
        for name, parts in _REPLACED_BY.items()
        if set(parts) <= set(operator.host.provides)
    }
    if operator.hooks:
        functions |= _load_hooks(root, operator.hooks)
    return Functions(**functions)


def _refusal(operator: Operator, part: str) -> Callable[..., NoReturn]:
    def refuse(*_: object) -> NoReturn:
        message = (
            f"`host:` provides {part} for {operator.type}, and the registry runs no C++; "
            "`doit ut` runs it, or a hook can restate it"
        )
        raise OperatorError("host-code", message, operator.location)

    return refuse


def _load_hooks(root: Path, file: str) -> dict[str, Any]:
    """The functions that an operator's `hooks` file defines under the names of `HOOK_NAMES`."""
    path = root / file
    namespace: dict[str, Any] = {"__name__": path.stem, "__file__": str(path)}
    with _blaming(path, file):
        exec(compile(path.read_bytes(), path, "exec"), namespace)
    hooks: dict[str, Any] = {
        name: _blaming(path, file)(namespace[name]) for name in HOOK_NAMES if name in namespace
    }
    if not hooks:
        message = f"the hooks file defines none of {', '.join(HOOK_NAMES)}"
        raise OperatorError("hook-failed", message, Location(file))
    return hooks


@contextmanager
def _blaming(path: Path, file: str) -> Iterator[None]:
    """Gives whatever a hook raises the hook's own file and line."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        location = Location(file, line or 1)
        if isinstance(error, OperatorError):
            raise OperatorError(error.code, error.message, error.location or location) from None
        raise OperatorError("hook-failed", f"{type(error).__name__}: {error}", location) from error
