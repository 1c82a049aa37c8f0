"""Imports an author's Python so that it is never stale and never outlives its use."""

import importlib
import os
import re
import site
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

# Each package, with the submodules to import along with it if they exist.
LazyPackages = Mapping[str, Sequence[str]]

# A virtual environment, and opbuild itself, may lie inside the author's folder.
_INSTALLED = tuple(
    os.path.join(folder, "")
    for folder in (
        str(Path(__file__).parents[1]),
        os.path.dirname(os.__file__),
        *site.getsitepackages(),
        site.getusersitepackages(),
    )
)
_SYSTEM = (
    *("/etc/", "/bin/", "/lib/", "/lib64/", "/usr/libexec/"),
    *(
        os.path.join(prefix, folder, "")
        for prefix in ("/usr", "/usr/local", sys.prefix, sys.base_prefix)
        for folder in ("bin", "include", "lib", "lib64", "share")
    ),
)

# An audit event, with a module's name and the folders in which it is looked for.
SEARCH_EVENT = "opbuild.search"


def is_system(file: str) -> bool:
    """Whether a file comes with the machine, and so lies in the same place for every checkout."""
    return file.startswith(_SYSTEM)


def is_installed(file: str) -> bool:
    """Whether a file belongs to Python, a library or opbuild, and so not to the author."""
    return file.startswith(_INSTALLED)


@lru_cache(maxsize=512)
def _compile(source: bytes, path: str) -> CodeType:
    return compile(source, path, "exec", dont_inherit=True)


class _SourceOnlyLoader(SourceFileLoader):
    """Bypasses __pycache__, which misses an edit that keeps a file's size and second."""

    def get_code(self, fullname: str) -> CodeType:
        return _compile(self.get_data(self.path), self.path)


def _run_init(package: ModuleType) -> None:
    file = os.path.join(package.__path__[0], "__init__.py")
    if os.path.isfile(file):
        package.__file__ = file
        exec(_compile(Path(file).read_bytes(), file), vars(package))


def _exporter(package: ModuleType, name: str) -> str | None:
    """The submodule from which the package's __init__.py imports `name`, if it does."""
    line = re.compile(rf"^from \.(\w+) import {name}\s*$".encode(), re.MULTILINE)
    for folder in package.__path__:
        file = Path(folder, "__init__.py")
        if file.is_file() and (match := line.search(file.read_bytes())):
            return f"{package.__name__}.{match[1].decode()}"
    return None


class _LazyPackage(ModuleType):
    """Runs its __init__.py only for a name that no single submodule can supply."""

    def __getattr__(self, name: str) -> Any:
        is_submodule = not name.startswith("__") and PathFinder.find_spec(name, self.__path__)
        if is_submodule and _exporter(self, name) == f"{self.__name__}.{name}":
            return importlib.import_module(f"{self.__name__}.{name}")
        if name.startswith("__") or is_submodule:
            raise AttributeError(f"module '{self.__name__}' has no attribute '{name}'")
        if exporter := _exporter(self, name):
            return getattr(importlib.import_module(exporter), name)
        self.__class__ = ModuleType  # type: ignore[assignment]
        _run_init(self)
        return getattr(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if type(value) is ModuleType and value.__name__ == f"{self.__name__}.{name}":
            value.__class__ = _Submodule
        super().__setattr__(name, value)


class _Submodule(ModuleType):
    """Under `from .add import add`, the package's `add` is first the module and then the function.

    Which of them an importer gets depends on the order of __init__.py, so this serves as both.
    """

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        package, _, name = self.__name__.rpartition(".")
        if _exporter(sys.modules[package], name) != self.__name__:
            raise TypeError("'module' object is not callable")
        return getattr(self, name)(*args, **kwargs)


class _PackageLoader(Loader):
    def __init__(self, first_imports: Sequence[str] | None) -> None:
        """A package is lazy unless `first_imports` is None."""
        self._first_imports = first_imports

    def exec_module(self, module: ModuleType) -> None:
        if self._first_imports is None:
            _run_init(module)
            return
        module.__class__ = _LazyPackage
        for name in self._first_imports:
            if PathFinder.find_spec(name, module.__path__):
                importlib.import_module(f"{module.__name__}.{name}")


class _UserFinder:
    def __init__(
        self, folders: list[str], packages: Mapping[str, Path], lazy: LazyPackages
    ) -> None:
        self._folders = folders
        self._packages = packages
        self._lazy = lazy
        self._host_path = set(sys.path)
        self.found: list[str] = []

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        # Operators are often named like Python's own modules: select, copy, random.
        if name in sys.stdlib_module_names:
            return None
        find = self._package if name in self._packages or name in self._lazy else self._module
        folders = [*self._folders, *sys.path] if path is None else path
        sys.audit(SEARCH_EVENT, name, folders)
        spec = find(name, folders)
        if spec is not None:
            self.found.append(name)
        return spec

    def _package(self, name: str, path: Sequence[str]) -> ModuleSpec | None:
        candidates = [str(self._packages[name])] if name in self._packages else []
        if name in self._lazy:
            candidates += [os.path.join(folder, name.rpartition(".")[2]) for folder in path]
        places = list(dict.fromkeys(map(os.path.abspath, filter(os.path.isdir, candidates))))
        if not places:
            return None
        spec = ModuleSpec(name, _PackageLoader(self._lazy.get(name)), is_package=True)
        spec.submodule_search_locations = places
        return spec

    def _module(self, name: str, path: Sequence[str]) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if spec is None:
            return None
        places = [spec.origin] if spec.origin else list(spec.submodule_search_locations or [])
        if name.partition(".")[0] not in self.found and not any(map(self._owns, places)):
            return None
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _SourceOnlyLoader(name, spec.loader.path)
        elif not spec.origin:
            # A namespace package would look for its folders again, on sys.path alone.
            spec.submodule_search_locations = places
        return spec

    def _owns(self, place: str) -> bool:
        added_by_author = (entry for entry in sys.path if entry not in self._host_path)
        folders = (*self._folders, *map(os.path.abspath, added_by_author))
        inside = tuple(os.path.join(folder, "") for folder in folders)
        return not is_installed(place) and os.path.abspath(place).startswith(inside)

    def shadowed(self) -> set[str]:
        """The top-level modules, loaded already, whose names the author's files take."""
        names = {*self._packages, *self._lazy}
        for name in sys.modules.keys() & _stems_in(self._folders):
            if name in sys.stdlib_module_names or name == "__main__":
                continue
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
            if not is_installed(file) and PathFinder.find_spec(name, self._folders):
                names.add(name)
        return names


def _stems_in(folders: Sequence[str]) -> Iterator[str]:
    for folder in folders:
        with suppress(OSError):
            yield from (name.partition(".")[0] for name in os.listdir(folder))


@contextmanager
def hidden_modules(roots: Collection[str]) -> Iterator[None]:
    """Frees these top-level names and all below them, and puts back what was there on exit."""
    starts = tuple(roots)

    def remove() -> dict[str, ModuleType]:
        # Most names fail the quick test, and this runs several times for each case.
        similar = [name for name in list(sys.modules) if name.startswith(starts)] if roots else []
        names = [name for name in similar if name.partition(".")[0] in roots]
        return {name: sys.modules.pop(name) for name in names}

    hidden = remove()
    try:
        yield
    finally:
        remove()
        sys.modules.update(hidden)


@contextmanager
def user_modules(
    search_path: Sequence[str | Path],
    *,
    packages: Mapping[str, Path] | None = None,
    lazy: LazyPackages | None = None,
) -> Iterator[None]:
    """Makes the folders importable. What was imported from them is forgotten on exit.

    `packages` gives folders a dotted name of the caller's choice. A package named in `lazy` spans
    every folder of that name on the path, and its __init__.py runs only if it is needed.
    """
    finder = _UserFinder(
        [os.path.abspath(folder) for folder in search_path], packages or {}, lazy or {}
    )
    saved_path = sys.path.copy()
    importlib.invalidate_caches()
    with hidden_modules(finder.shadowed()):
        # After the built-in and frozen importers, and before any enclosing `user_modules`.
        position = next(
            index
            for index, other in enumerate(sys.meta_path)
            if other is PathFinder or isinstance(other, _UserFinder)
        )
        sys.meta_path.insert(position, finder)
        try:
            yield
        finally:
            sys.meta_path.remove(finder)
            sys.path[:] = saved_path
            for name in finder.found:
                sys.modules.pop(name, None)


@contextmanager
def loaded_file(file: str | Path, name: str) -> Iterator[ModuleType]:
    """Runs one file as the module `name`. Use it inside `user_modules`."""
    path = str(Path(file).absolute())
    spec = spec_from_file_location(name, path, loader=_SourceOnlyLoader(name, path))
    assert spec is not None
    assert spec.loader is not None
    module = module_from_spec(spec)
    shadowed = sys.modules.get(name)
    sys.modules[name] = module
    try:
        spec.loader.exec_module(module)
        yield module
    finally:
        if shadowed is None:
            sys.modules.pop(name, None)
        else:
            sys.modules[name] = shadowed
