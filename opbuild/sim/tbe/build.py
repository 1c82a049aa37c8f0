"""Calls a TBE entry function, in the environment that the vendor's compiler would give it."""

import importlib
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from opbuild.model.diagnostic import UserError, suggest
from opbuild.model.soc import Chip, ChipTable
from opbuild.sim.kernel import Kernel, KernelError
from opbuild.sim.source import SourceLine
from opbuild.sim.tbe.blame import blaming_author
from opbuild.sim.tbe.build_context import BuildContext, OpMode, current_build
from opbuild.sim.tbe.standins.importer import ROOTS, stand_ins
from opbuild.sim.tbe.standins.removed_names import removed_names
from opbuild.workers.user_modules import loaded_file, user_modules

SearchPath = Sequence[str | Path]

# The vendor's __init__.py files import every built-in kernel, which takes seconds. They also hide
# that the modules of impl.util import each other, and load only if util_common comes first.
_LAZY_PACKAGES = {"impl": (), "impl.dynamic": (), "impl.util": ("util_common",)}


def build_kernel(
    file: str | Path,
    entry: str,
    args: Sequence[Any],
    soc: str | Chip,
    search_path: SearchPath = (),
    *,
    kwargs: Mapping[str, Any] | None = None,
    op_mode: OpMode | None = None,
    module: str | None = None,
) -> Kernel:
    """Calls `entry` of `file` with the vendor's arguments, and returns the kernel that it builds.

    `module` is the dotted name to import the file under. It and `op_mode` follow from the file's
    folders and the shapes, unless given. Raises KernelError or Unsupported.
    """
    with kernel_module(file, args, soc, search_path, op_mode, module) as loaded:
        function = getattr(loaded, entry, None)
        if not callable(function):
            defined = [name for name, value in vars(loaded).items() if inspect.isfunction(value)]
            message = f"the file has no function '{entry}': {suggest(entry, defined)}"
            raise KernelError(SourceLine(str(loaded.__file__), 1).finding("no-kernel", message))
        call_entry(function, args, kwargs)
        context = current_build.get()
        if not context.kernels:
            message = f"'{entry}' returned without calling BuildCCE, build or cce_build_code"
            raise KernelError(definition(function).finding("no-kernel", message))
    # A later build replaces an earlier one, as their files do under the vendor's compiler.
    kernel = context.kernels[-1]
    kernel.compile_info.update(context.compile_info)
    return kernel


@contextmanager
def tbe_environment(
    soc: str | Chip,
    search_path: SearchPath = (),
    *,
    op_mode: OpMode = "pre-static",
    packages: Mapping[str, Path] | None = None,
) -> Iterator[BuildContext]:
    """Makes `tbe`, `te`, `topi` and the folders importable, posing as one chip. It may nest.

    Kernels built inside are appended to the context's `kernels`. `packages` gives folders a dotted
    name, such as `impl`. Like the import system that it changes, it is for one thread at a time.
    """
    context = BuildContext(_find_chip(soc), op_mode)
    with ExitStack() as stack:
        stack.callback(current_build.reset, current_build.set(context))
        stack.enter_context(_environment_variable("SOC_VERSION", context.chip.name))
        stack.enter_context(user_modules(search_path, packages=packages, lazy=_LAZY_PACKAGES))
        stack.enter_context(stand_ins())
        stack.enter_context(removed_names())
        yield context


@contextmanager
def kernel_module(
    file: str | Path,
    args: Sequence[Any],
    soc: str | Chip,
    search_path: SearchPath,
    op_mode: OpMode | None,
    module: str | None,
) -> Iterator[ModuleType]:
    """Imports a kernel file inside a new `tbe_environment`."""
    path = Path(os.path.abspath(file))
    if not path.is_file():
        raise UserError(f"there is no kernel file {file}")
    name = module or _module_name(path)
    parents = name.split(".")[:-1]
    names = [".".join(parents[:count]) for count in range(len(parents), 0, -1)]
    packages = dict(zip(names, path.parents, strict=False))
    mode = op_mode or _op_mode(args, parents)
    with ExitStack() as stack:
        folders = [path.parent, *search_path]
        stack.enter_context(tbe_environment(soc, folders, op_mode=mode, packages=packages))
        with blaming_author(SourceLine(str(path), 1)):
            if names:
                importlib.import_module(names[0])
            loaded = stack.enter_context(loaded_file(path, name))
        yield loaded


def call_entry(
    function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any] | None
) -> Any:
    """Calls one of a kernel file's functions on copies, since kernels edit their descriptions."""
    context = current_build.get()
    context.entry = getattr(function, "__name__", "")
    keywords = dict(kwargs or {})
    # Arguments that do not fit are reported by the call itself.
    with suppress(TypeError, ValueError):
        bound = inspect.signature(function).bind(*args, **keywords)
        bound.apply_defaults()
        context.arguments = dict(bound.arguments)
    with blaming_author(definition(function)):
        return function(*_copied(list(args)), **_copied(keywords))


def definition(function: Callable[..., Any]) -> SourceLine:
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None:
        return SourceLine("<unknown>", 0)
    return SourceLine(code.co_filename, code.co_firstlineno)


def _copied(value: Any) -> Any:
    """A copy of nested dicts and lists that shares any arrays in them."""
    if isinstance(value, dict):
        return {key: _copied(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_copied, value))
    return value


_built_in_chips = cache(ChipTable)


def _find_chip(soc: str | Chip) -> Chip:
    if isinstance(soc, Chip):
        return soc
    chip = _built_in_chips().find(soc)
    if chip is None:
        raise UserError(f"unknown SoC '{soc}': {suggest(soc, _built_in_chips().names())}")
    return chip


def _op_mode(args: Sequence[Any], packages: Sequence[str]) -> OpMode:
    if _has_unknown_size(args):
        return "dynamic"
    return "static" if "dynamic" in packages else "pre-static"


def _has_unknown_size(value: Any) -> bool:
    if isinstance(value, dict):
        shape = value.get("shape")
        return isinstance(shape, list | tuple) and (-1 in shape or -2 in shape)
    return isinstance(value, list | tuple) and any(map(_has_unknown_size, value))


def _module_name(path: Path) -> str:
    """A dotted name under which the file's relative imports, and those from `impl`, work."""
    folders = [path.parent]
    while not _is_impl(folders[0]) and _is_subpackage(folders[0]):
        folders.insert(0, folders[0].parent)
    parts = [re.sub(r"\W", "_", part) for part in (*(each.name for each in folders), path.stem)]
    taken = parts[0] in sys.modules or parts[0] in sys.stdlib_module_names or parts[0] in ROOTS
    if not _is_impl(folders[0]) and (taken or not (folders[0] / "__init__.py").is_file()):
        parts[0] = "_kernel_package"
    return ".".join(parts)


def _is_impl(folder: Path) -> bool:
    return folder.name == "impl" or folder.name.endswith("_impl")


def _is_subpackage(folder: Path) -> bool:
    if folder.name == "dynamic" or _is_impl(folder.parent):
        return True
    return folder != folder.parent and (folder.parent / "__init__.py").is_file()


@contextmanager
def _environment_variable(name: str, value: str) -> Iterator[None]:
    previous = os.environ.get(name)
    os.environ[name] = value
    try:
        yield
    finally:
        if previous is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = previous
