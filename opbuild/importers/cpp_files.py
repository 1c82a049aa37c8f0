"""Says which C++ files of the source register which operator, and what those files need."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import Literal, NamedTuple

from opbuild.importers.cpp_text import CPP_SUFFIXES, code_of
from opbuild.importers.draft import Bundle
from opbuild.importers.file_names import loose_name, project_of, stem_of
from opbuild.importers.header_search import HeaderSearch
from opbuild.importers.source_tree import ImportedTree
from opbuild.model.operator import SOURCE_SUFFIXES, HostPart

Role = HostPart | Literal["aicpu", "other"]

_MACROS: dict[str, Role] = {
    "OP_ADD": "opdef",
    "REGISTER_OP_AICORE_CONFIG": "opdef",
    "REG_OP": "proto",
    "INFER_FUNC_REG": "infer",
    "COMMON_INFER_FUNC_REG": "infer",
    "VERIFY_FUNC_REG": "other",
    "INFER_FORMAT_FUNC_REG": "other",
    "REGISTER_CUSTOM_OP": "plugin",
    "REGISTER_CPU_KERNEL": "aicpu",
}
_REGISTRATION = re.compile(
    rf"\b({'|'.join(_MACROS)}|IMPL_OP\w*|REGISTER_OP_TILING\w*|REGISTER_\w*TILING_TEMPLATE\w*)"
    r'\s*\(\s*"?(\w+)'
)
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"', re.MULTILINE)
_OPS_NAMESPACE = re.compile(r"\bnamespace\s+ops\s*\{\s*[A-Z_]*DEF\w*\s*\(")
_OP_DEF_CLASS = re.compile(r"\b(\w+)\s*(?:final\s*)?:\s*public\s+(?:ops\s*::\s*)?OpDef\b")
_TEST_FOLDERS = frozenset({"test", "tests", "testcases", "examples", "ut", "st"})


class Registration(NamedTuple):
    file: str
    role: Role


class CppFiles:
    def __init__(self, tree: ImportedTree) -> None:
        self._tree = tree
        self.code = cache(lambda file: code_of(tree.text(file)))
        self.files = [f for f in tree.files if _is_product_code(f) and not self._is_generated(f)]
        self._registering: set[str] = set()
        self.by_operator: dict[str, list[Registration]] = {}
        for file in self.files:
            for op_type, role in _registrations(self.code(file)):
                self.by_operator.setdefault(op_type, []).append(Registration(file, role))
                self._registering.add(file)
        self._guess_hidden_definitions()
        if not self._projects_with("opdef"):
            self._guess_missing_definitions()
        projects = filter(None, map(project_of, self._registering))
        self._headers = HeaderSearch(tree, set(self.files), set(projects))

    def bundle(self, seeds: Iterable[str], base: str, *, linked: bool = True) -> Bundle:
        """The seeds with all that they include and, if `linked`, the sources of those headers."""
        found = dict.fromkeys(seeds)
        forwards: dict[str, str] = {}
        include_dirs: dict[str, None] = {}
        included: set[str] = set()
        pending = list(found)
        while pending:
            file = pending.pop()
            needed = list(self._sources_of(file)) if linked else []
            for name in _INCLUDE.findall(self.code(file)):
                beside = posixpath.normpath(posixpath.join(posixpath.dirname(file), name))
                header = beside if beside in self._tree else self._headers.find(name, file, base)
                if header:
                    needed.append(header)
                    included.add(header)
                    if header != beside and not beside.startswith(("../", "/")):
                        forwards[beside] = header
                        include_dirs[self._include_dir(header, name)] = None
                elif outside := self._outside(name, beside):
                    hint = "import a folder that holds both, with --op"
                    self._tree.left_out.append(f"{outside}: {file} includes it; {hint}")
            pending += [each for each in dict.fromkeys(needed) if each not in found]
            found |= dict.fromkeys(needed)
        base = posixpath.commonpath([base, *map(posixpath.dirname, (*found, *forwards))])
        return Bundle(
            tuple(found), base, tuple(forwards.items()), tuple(include_dirs), frozenset(included)
        )

    def adopt_plugins(self, op_types: Collection[str]) -> None:
        """A plugin may register another type, and build one of these from it."""
        strays = [name for name in self.by_operator if name not in op_types]
        for name in strays:
            for each in [each for each in self.by_operator[name] if each.role == "plugin"]:
                words = set(re.findall(r"\w+", self.code(each.file)))
                stem = loose_name(stem_of(each.file))
                stem = re.sub(r"^(tensorflow|tf|onnx|caffe)|plugin$", "", stem)
                owners = (t for t in op_types if t in words or loose_name(t) == stem)
                if owner := next(owners, None):
                    self.by_operator.setdefault(owner, []).append(each)

    def registers(self, file: str) -> bool:
        return file in self._registering

    def _guess_hidden_definitions(self) -> None:
        """A macro may hold the OP_ADD. The type is then a guess, until the file is run."""
        for file in self._sources_outside(self._projects_with("opdef")):
            if derived := _OP_DEF_CLASS.search(self.code(file)):
                self._guess_definition(file, derived[1])
            elif _OPS_NAMESPACE.search(self.code(file)):
                self._guess_definition(file)

    def _guess_missing_definitions(self) -> None:
        """Tiling beside an op_kernel folder needs an OpDef. Compiling it shows what is wrong."""
        with_kernel = {project_of(file, "kernel") for file in self.files}
        for file in self._sources_outside(self._projects_with("proto")):
            if project_of(file) in with_kernel and "TilingContext" in self.code(file):
                self._guess_definition(file)

    def _guess_definition(self, file: str, class_name: str | None = None) -> None:
        op_type = class_name or stem_of(file).removesuffix("_def").title().replace("_", "")
        self.by_operator.setdefault(op_type, []).append(Registration(file, "opdef"))
        self._registering.add(file)

    def _projects_with(self, wanted: Role) -> set[str | None]:
        registrations = (each for found in self.by_operator.values() for each in found)
        return {project_of(file) for file, role in registrations if role == wanted}

    def _sources_outside(self, projects: set[str | None]) -> list[str]:
        """The host sources of all other Ascend C projects."""
        sources = (file for file in self.files if file.endswith(SOURCE_SUFFIXES))
        return [file for file in sources if project_of(file) not in (None, *projects)]

    def _is_generated(self, file: str) -> bool:
        """Whether this is a source that opbuild put into a package, for its installer to build."""
        is_candidate = file.endswith(SOURCE_SUFFIXES) and project_of(file) is None
        return is_candidate and self._tree.content(file).startswith(b"// Generated by opbuild")

    def _include_dir(self, header: str, name: str) -> str:
        root = self._tree.absolute_root
        return posixpath.relpath(f"{root}/{header}".removesuffix(name), root)

    def _outside(self, name: str, beside: str) -> str | None:
        """The path to a header that lies outside the source, if there is one."""
        root = self._tree.absolute_root
        paths = [beside] if beside.startswith("../") else []
        if "/" in name and not name.startswith((".", "/")):
            paths += ["../" * (level + 1) + name for level in range(len(root.parents))]
        return next((path for path in paths if (root / path).is_file()), None)

    def _sources_of(self, header: str) -> Iterator[str]:
        stem, suffix = posixpath.splitext(header)
        stems = dict.fromkeys((stem, re.sub(r"(^|/)(inc|include)/", r"\1src/", stem)))
        for source in (each + ending for each in stems for ending in SOURCE_SUFFIXES):
            is_helper = source in self._tree and not self.registers(source)
            if is_helper and suffix not in SOURCE_SUFFIXES and "op_kernel/" not in source:
                yield source


def _is_product_code(file: str) -> bool:
    return file.lower().endswith(CPP_SUFFIXES) and _TEST_FOLDERS.isdisjoint(file.split("/"))


def _registrations(code: str) -> Iterator[tuple[str, Role]]:
    for match in _REGISTRATION.finditer(code):
        macro, name = match.groups()
        if code[code.rfind("\n", 0, match.start()) + 1 : match.start()].lstrip().startswith("#"):
            continue
        if macro == "REGISTER_CPU_KERNEL":
            # The argument is a constant that holds the type.
            value = re.search(rf'\b{name}\s*(?:\[\s*\])?\s*[=({{]?\s*"(\w+)"', code)
            yield (value[1] if value else name), "aicpu"
        elif macro.startswith("IMPL_OP"):
            statement = code[match.end() : code.find(";", match.end())]
            calls: dict[str, Role] = {"InferShape": "infer", "Tiling": "tiling"}
            roles = [
                role for call, role in calls.items() if re.search(rf"\.\s*{call}\s*\(", statement)
            ]
            for role in roles or ["other"]:
                yield name, role
        else:
            yield name, _MACROS.get(macro, "tiling")
