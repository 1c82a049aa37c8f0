"""Puts the stand-in modules into the import system, and takes them out again."""

import importlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from opbuild.model.diagnostic import closest
from opbuild.sim.tbe.standins.table import MODULES, modelled_names, vendor_has
from opbuild.sim.tbe.standins.unmodelled import Unmodelled
from opbuild.workers.user_modules import hidden_modules

ROOTS = ("tbe", "te", "topi")

# A package to an import statement, but as an attribute the function of the same name.
_HIDDEN_PACKAGE = "tbe.dsl.compute"


class _StandIn(ModuleType):
    """A vendor module that finds each name when it is first asked for."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return list(modelled_names(self.__name__))
        if name.startswith("__"):
            raise AttributeError(name)
        value = self._find(name)
        setattr(self, name, value)
        return value

    def _find(self, name: str) -> Any:
        dotted = f"{self.__name__}.{name}"
        if dotted in MODULES and dotted != _HIDDEN_PACKAGE:
            return importlib.import_module(dotted)
        modelled = modelled_names(self.__name__)
        if name in modelled:
            return modelled[name]
        if vendor_has(self.__name__, name):
            return Unmodelled(dotted)
        match = closest(name, modelled)
        hint = f"; did you mean '{match}'?" if match else ""
        raise AttributeError(f"module '{self.__name__}' has no attribute '{name}'{hint}")

    def __setattr__(self, name: str, value: Any) -> None:
        if not (isinstance(value, _StandIn) and value.__name__ == _HIDDEN_PACKAGE):
            super().__setattr__(name, value)


class _Finder(Loader):
    def __init__(self, roots: Sequence[str]) -> None:
        self._roots = roots

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] not in self._roots:
            return None
        parent, _, child = name.rpartition(".")
        is_ours = isinstance(sys.modules.get(parent), _StandIn)
        if name in MODULES or (is_ours and vendor_has(parent, child)):
            return ModuleSpec(name, self, is_package=True)
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _StandIn(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """There is nothing to run."""


@contextmanager
def stand_ins() -> Iterator[None]:
    """Hides any real `tbe`, `te` and `topi` behind the stand-ins. `impl` is only a fallback."""
    first, last = _Finder(ROOTS), _Finder(["impl"])
    with hidden_modules(ROOTS):
        sys.meta_path.insert(0, first)
        sys.meta_path.append(last)
        try:
            yield
        finally:
            sys.meta_path.remove(first)
            sys.meta_path.remove(last)
