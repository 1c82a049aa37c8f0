"""Reads what an Ascend C project's own build tells the compilers, where that is plain."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import msgspec

from opbuild.importers.cmake_text import Command, commands
from opbuild.importers.source_tree import ImportedTree
from opbuild.model.compile_options import CompileOptions
from opbuild.model.soc import ChipTable
from opbuild.spec.overlays import family_of

_OWN_FOLDERS = ("", "op_host", "op_kernel")
# The vendor's repositories keep each operator's options here too.
_KERNEL_TABLE = "scripts/kernel/binary_config/ascendc_config.json"
_AUTO_SYNC = re.compile(r"--cce-auto-sync(?:=(\w+))?")
_MACRO_OR_PATH = re.compile(r"-(?:D|I|include)\S*")
_PLAIN_MACRO = re.compile(r'(?:-D)?([A-Za-z_]\w*)(?:=([\w.+-]+|"[][\w .-]*"))?', re.ASCII)
_SCOPES = ("PRIVATE", "PUBLIC", "INTERFACE")
# Stands before each path that starts at the source's root.
_ROOT = "<source>"


@dataclass
class Options:
    """For one compiler. Folders are relative to the source's root."""

    defines: dict[str, str] = field(default_factory=dict)
    include: list[str] = field(default_factory=list)
    auto_sync: bool = True
    # Macros and paths that only CMake could work out.
    unread: list[str] = field(default_factory=list)

    def add(self, word: str, *, is_certain: bool = True) -> None:
        """The last setting counts. That of auto-sync does so also where it may not hold."""
        if setting := _AUTO_SYNC.fullmatch(word):
            self.auto_sync = setting[1] != "off"
        elif is_certain and word.startswith("-D") and (macro := _PLAIN_MACRO.fullmatch(word)):
            self.defines[macro[1]] = macro[2] or "1"
        elif word.startswith(f"-I{_ROOT}") and "$" not in word:
            self.include.append(posixpath.normpath("." + word.removeprefix(f"-I{_ROOT}")))
        elif _MACRO_OR_PATH.match(word) and word not in self.unread:
            self.unread.append(word.replace(_ROOT, "."))

    def with_headers(self, headers: tuple[tuple[str, str], ...]) -> CompileOptions:
        """The headers that were found in `include` stand for it."""
        return CompileOptions(defines=tuple(self.defines.items()), headers=headers)


class OwnBuild:
    """The build of the operator in the folder `project`, for one SoC."""

    def __init__(
        self, tree: ImportedTree, chips: ChipTable, project: str, op_type: str, soc: str
    ) -> None:
        self._tree = tree
        self._chips = chips
        self._project = project
        self._op_type = op_type
        self._soc = soc

    @cached_property
    def kernel(self) -> Options:
        options = Options()
        for row in _kernel_table(self._tree, self._project).get(self._op_type, ()):
            if self._soc in row.get("compute_units", ()):
                options.auto_sync = row.get("auto_sync") is not False
        for command in self._commands:
            for word in self._kernel_words(command):
                options.add(word, is_certain=command.is_certain)
        return options

    @cached_property
    def kernel_file(self) -> str | None:
        """Its path from op_kernel, if the build names it."""
        stated = (each for each in self._commands if self._adds_kernel(each))
        return next((file for each in stated for file in each.values_of("KERNEL_SRC")), None)

    @cached_property
    def host(self) -> Options:
        options = Options(defines=dict(_log_names(self._tree, self._project)))
        for command in self._commands:
            words = [word for word in command.words if word not in _SCOPES]
            if command.name in ("target_compile_definitions", "add_compile_definitions"):
                for word in words[command.name.startswith("target") :]:
                    options.add(f"-D{word.removeprefix('-D')}", is_certain=command.is_certain)
            elif command.name.endswith("include_directories"):
                for word in words:
                    options.add(f"-I{word}")
        return options

    @cached_property
    def shared_sources(self) -> list[str]:
        """The host sources that the build names by a path from the source's root."""
        listing = (each for each in self._commands if each.name == "target_sources")
        words = (word for each in listing for word in each.words if word.startswith(_ROOT))
        return [posixpath.normpath("." + word.removeprefix(_ROOT)) for word in words]

    @cached_property
    def dependencies(self) -> list[str]:
        """The names of the folders whose host code this operator's needs."""
        return [name for command in self._commands for name in command.values_of("DEPENDENCIES")]

    @cached_property
    def tiling_folder(self) -> str | None:
        """The folder of op_host that has this SoC's tiling, if the build names one."""
        for command in self._commands:
            units, folders = command.values_of("COMPUTE_UNIT"), command.values_of("TILING_DIR")
            for unit, folder in zip(units, folders, strict=False):
                if self._is_target(unit):
                    return folder
        return None

    def _kernel_words(self, command: Command) -> Iterator[str]:
        words = [part for word in command.words for part in word.split()]
        if self._adds_kernel(command):
            if "false" in map(str.lower, command.values_of("AUTO_SYNC")[:1]):
                yield "--cce-auto-sync=off"
            yield from words
        elif command.name in ("add_ops_compile_options", "npu_op_kernel_options"):
            units = command.values_of("COMPUTE_UNIT")
            is_for_soc = not units or any(map(self._is_target, units)) or "$" in "".join(units)
            if is_for_soc and not {"ALL", self._op_type}.isdisjoint(words[:2]):
                yield from words

    def _adds_kernel(self, command: Command) -> bool:
        units = command.values_of("COMPUTE_UNITS")
        is_for_soc = not units or any(map(self._is_target, units))
        return command.name == "add_kernel_sources" and is_for_soc

    def _is_target(self, name: str) -> bool:
        return family_of(self._chips, name.lower()) == self._soc

    @cached_property
    def _commands(self) -> list[Command]:
        found: list[Command] = []
        variables = dict(_root_paths(self._tree))
        for folder in (posixpath.join(self._project, name) for name in _OWN_FOLDERS):
            for name in ("CMAKE_CURRENT_SOURCE_DIR", "CMAKE_CURRENT_LIST_DIR"):
                variables[name] = [f"{_ROOT}/{folder}"]
            text = self._tree.text_if_any(posixpath.join(folder, "CMakeLists.txt"))
            found += commands(text, dict(variables), self._is_target)
        return found


@cache
def _root_paths(tree: ImportedTree) -> dict[str, list[str]]:
    """The variables that the root's CMakeLists.txt sets to a path, which every folder inherits."""
    given = ("CMAKE_SOURCE_DIR", "PROJECT_SOURCE_DIR", "CMAKE_CURRENT_SOURCE_DIR")
    variables = {name: [_ROOT] for name in given}
    list(commands(tree.text_if_any("CMakeLists.txt"), variables, lambda _: False))
    return {name: words for name, words in variables.items() if "".join(words).startswith(_ROOT)}


def _log_names(tree: ImportedTree, project: str) -> Iterator[tuple[str, str]]:
    for folder in _folders_above(project):
        yield from _text_macros(tree, folder).items()


@cache
def _text_macros(tree: ImportedTree, folder: str) -> dict[str, str]:
    """Those that a repository gives all its tiling code, and whose values are strings.

    They are set inside functions, where only a name for the log is safe to take for granted.
    """
    modules = tree.names_in(posixpath.join(folder, "cmake"))
    files = [f"cmake/{name}" for name in modules if name.endswith(".cmake")]
    macros: dict[str, str] = {}
    for file in ("CMakeLists.txt", "common/CMakeLists.txt", "utils/CMakeLists.txt", *files):
        text = tree.text_if_any(posixpath.join(folder, file))
        for command in commands(text, {}, lambda _: False):
            if command.name == "target_compile_definitions" and "tiling" in str(command.words[:1]):
                plain = filter(None, map(_PLAIN_MACRO.fullmatch, command.words))
                macros |= {macro[1]: macro[2] for macro in plain if macro[0].endswith('"')}
    return macros


def _kernel_table(tree: ImportedTree, project: str) -> dict[str, list[dict[str, Any]]]:
    tables = (_rows_by_type(tree, folder) for folder in _folders_above(project))
    return next(filter(None, tables), {})


@cache
def _rows_by_type(tree: ImportedTree, folder: str) -> dict[str, list[dict[str, Any]]]:
    """The build reads this file line by line, so it need not be valid JSON as a whole."""
    rows: dict[str, list[dict[str, Any]]] = {}
    for line in tree.text_if_any(posixpath.join(folder, _KERNEL_TABLE)).splitlines():
        try:
            row = msgspec.json.decode(line.rstrip(", \t"), type=dict[str, Any])
        except msgspec.MsgspecError:
            continue
        rows.setdefault(str(row.get("name")), []).append(row)
    return rows


def _folders_above(project: str) -> list[str]:
    """From the source's root down."""
    parts = project.split("/") if project else []
    return ["/".join(parts[:count]) for count in range(len(parts))] or [""]
