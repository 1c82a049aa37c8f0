"""Imports an OpUT file, with `op_test_frame`, `tbe` and `impl` in place. It runs in a worker."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from opbuild.model.diagnostic import Location
from opbuild.model.soc import Chip
from opbuild.sim import BuildContext, tbe_environment
from opbuild.sim.source import unsupported
from opbuild.testing.context import TestContext
from opbuild.testing.oput import frame
from opbuild.testing.vendor.scripts import blaming_script, script_environment
from opbuild.workers.user_modules import hidden_modules, loaded_file

_ROOT = "op_test_frame"
_SUITES = ("OpUT", "ElementwiseOpUT", "BroadcastOpUT", "ReduceOpUT")

# Each of the vendor's modules, parents first, with its names in `frame`.
_MODULES = {
    _ROOT: (),
    f"{_ROOT}.ut": _SUITES,
    f"{_ROOT}.ut.op_ut": _SUITES,
    f"{_ROOT}.common": (),
    f"{_ROOT}.common.op_status": ("SUCCESS", "FAILED"),
    f"{_ROOT}.common.precision_info": ("PrecisionStandard", "get_default_standard"),
    f"{_ROOT}.utils": (),
    f"{_ROOT}.utils.op_param_util": ("build_op_param", "broadcast_shape"),
}


class _StandIn(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise unsupported(f"{self.__name__}.{name}")


class KeptFile:
    """Keeps the last file loaded, as loading it for each of its cases would take quadratic time."""

    def __init__(self) -> None:
        self._stack = ExitStack()
        self._key: object = None
        self._cases: list[frame.RecordedCase] = []

    def cases(self, context: TestContext, file: str, chip: Chip) -> list[frame.RecordedCase]:
        key = (context.root, context.seed, file, chip)
        if key != self._key:
            self.drop()
            self._cases = self._stack.enter_context(loaded_cases(context, file, chip))
            self._key = key
        return self._cases

    def drop(self) -> None:
        self._key = None
        self._stack.close()


def kernel_environment(context: TestContext, chip: Chip) -> AbstractContextManager[BuildContext]:
    """Inside it, kernels are imported afresh."""
    search_path = [context.root / context.operator.folder, context.root]
    return tbe_environment(chip, search_path, packages=_packages(context, chip))


@contextmanager
def loaded_cases(
    context: TestContext, file: str, chip: Chip, name: str | None = None
) -> Iterator[list[frame.RecordedCase]]:
    """The cases in the order that the file adds them, which is the same on every load.

    With `name`, only those that have it.
    """
    path = context.root / file
    with ExitStack() as stack:
        stack.enter_context(kernel_environment(context, chip))
        stack.enter_context(stand_in_frame())
        stack.callback(frame.wanted_name.reset, frame.wanted_name.set(name))
        stack.enter_context(script_environment(context.seed, path.name))
        with blaming_script("bad-test-file", "loading the file", Location(file)):
            cases = _run_file(stack, path, path.stem)
            # Some files add all their cases under `if __name__ == "__main__"`.
            if not cases and _ROOT.encode() in path.read_bytes():
                cases = _run_file(stack, path, "__main__")
        yield cases


def _run_file(stack: ExitStack, path: Path, name: str) -> list[frame.RecordedCase]:
    made: list[frame.OpUT] = []
    stack.callback(frame.made_suites.reset, frame.made_suites.set(made))
    exposed = None
    try:
        exposed = getattr(stack.enter_context(loaded_file(path, name)), "ut_case", None)
    except SystemExit as error:
        # A file may end with `ut_case.run(...)` and `exit(0)`.
        if error.code:
            raise
    # A suite that another test file makes is that file's.
    own = (suite for suite in made if suite.case_file == str(path) or suite is exposed)
    return [case for suite in own for case in suite.cases]


def _packages(context: TestContext, chip: Chip) -> dict[str, Path]:
    """The folders that `impl` and `impl.dynamic` search before any `impl` on the path."""
    config = context.operator.config_for(chip.family)
    kernels = [k for k in config.kernels if k.mode in ("dsl", "tik")] if config else []
    folder = (context.root / kernels[0].file).parent if kernels else None
    folder = folder or context.root / context.operator.folder
    if kernels and folder.name == "dynamic":
        return {"impl": folder.parent, "impl.dynamic": folder}
    dynamic = folder / "dynamic"
    return {"impl": folder, "impl.dynamic": dynamic if dynamic.is_dir() else folder}


@contextmanager
def stand_in_frame() -> Iterator[None]:
    """Makes `op_test_frame` importable."""
    with hidden_modules([_ROOT]):
        for name, members in _MODULES.items():
            module = sys.modules[name] = _StandIn(name)
            vars(module).update({member: getattr(frame, member) for member in members}, __path__=[])
            parent, _, child = name.rpartition(".")
            if parent:
                setattr(sys.modules[parent], child, module)
        yield
