"""Says which C++ files of the source register which operator, and what those files need."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from opbuild.importers.cpp_outline import Outline, Role, outline_of
from opbuild.importers.cpp_text import CPP_SUFFIXES, code_of
from opbuild.importers.draft import Bundle
from opbuild.importers.file_names import loose_name, nearness, project_of, stem_of
from opbuild.importers.header_search import HeaderSearch
from opbuild.importers.source_tree import ImportedTree
from opbuild.model.operator import SOURCE_SUFFIXES
from opbuild.parallel import core_count, forked_map

TEST_FOLDERS = frozenset({"test", "tests", "testcases", "examples", "ut", "st"})


class Registration(NamedTuple):
    file: str
    role: Role


class CppFiles:
    def __init__(self, tree: ImportedTree, known: Mapping[str, Outline] = {}) -> None:
        """`known` has the outlines that an earlier reading left."""
        self._tree = tree
        self.code = cache(lambda file: code_of(tree.text(file)))
        files = list(filter(_is_product_code, tree.files))
        self.outlines = {file: known[file] for file in files if file in known}
        new = [file for file in files if file not in known]
        with forked_map(self.outline, new, core_count()) as outlines:
            self.outlines.update(zip(new, outlines, strict=True))
        self.files = [file for file in files if not self._is_generated(file)]

        self._registering: set[str] = set()
        self.by_operator: dict[str, list[Registration]] = {}
        for file in self.files:
            for op_type, role in self.outline(file).registrations:
                self._register(op_type, file, role)
        self._guess_hidden_definitions()
        if not self._projects_with("opdef"):
            self._guess_missing_definitions()
        projects = filter(None, map(project_of, self._registering))
        self._headers = HeaderSearch(tree, set(self.files), set(projects))
        self._find = cache(self._headers.find)
        self._outside = cache(self._path_outside)
        self._host_projects = sorted(set(filter(None, map(project_of, self.files))))
        self._host_sources: dict[str | None, list[str]] = {}
        for file in self.files:
            if file.endswith(SOURCE_SUFFIXES) and not self._is_api_code(file):
                self._host_sources.setdefault(project_of(file), []).append(file)

    def outline(self, file: str) -> Outline:
        if file not in self.outlines:
            self.outlines[file] = outline_of(self._tree.text(file))
        return self.outlines[file]

    def bundle(
        self, seeds: Iterable[str], base: str, include: Sequence[str] = (), *, linked: bool = True
    ) -> Bundle:
        """The seeds with all that they include and, if `linked`, the sources of those headers."""
        found = dict.fromkeys(seeds)
        forwards: dict[str, str] = {}
        headers: dict[str, str] = {}
        included: set[str] = set()
        # The seeds come first, since one name leads to one header for all of them.
        pending = list(found)
        for file in pending:
            needed = list(self._sources_of(file)) if linked else []
            for name in self.outline(file).includes:
                beside = posixpath.normpath(posixpath.join(posixpath.dirname(file), name))
                is_beside = beside in self._tree
                header = beside if is_beside else self._find(name, file, base, tuple(include))
                if header:
                    needed.append(header)
                    included.add(header)
                    if not is_beside:
                        headers.setdefault(name, header)
                    if not is_beside and not beside.startswith(("../", "/")):
                        forwards[beside] = header
                elif outside := self._outside(name, beside):
                    hint = "import a folder that holds both, with --op"
                    self._tree.left_out.append(f"{outside}: {file} includes it; {hint}")
            pending += [each for each in dict.fromkeys(needed) if each not in found]
            found |= dict.fromkeys(needed)
        base = posixpath.commonpath([base, *map(posixpath.dirname, (*found, *forwards))])
        return Bundle(
            tuple(found), base, tuple(forwards.items()), tuple(headers.items()), frozenset(included)
        )

    def host_sources(self, project: str) -> list[str]:
        """Those below its op_host."""
        return self._host_sources.get(project, [])

    def projects_named(self, names: Collection[str], near: str) -> list[str]:
        by_name: dict[str, list[str]] = {}
        for project in self._host_projects:
            by_name.setdefault(posixpath.basename(project), []).append(project)
        choices = (by_name[name] for name in names if name in by_name)
        return [max(each, key=lambda project: nearness(project, near)) for each in choices]

    def may_implement(self, headers: Iterable[str]) -> list[str]:
        """The sources in which the functions that these headers declare may be defined."""
        sources: list[str] = []
        for header in headers:
            project = project_of(header)
            sources += self.host_sources(project) if project is not None else []
            names = (stem_of(header) + suffix for suffix in SOURCE_SUFFIXES)
            alike = (file for name in names for file in self._tree.by_name.get(name, ()))
            owner = self._headers.owner(header)
            sources += (
                file
                for file in alike
                if file in self.outlines and self._headers.owner(file) == owner
                if project_of(file, "kernel|api|kernel_aicpu") is None
            )
        return list(dict.fromkeys(sources))

    def types_defined_in(self, project: str) -> set[str]:
        outlines = map(self.outline, self.host_sources(project))
        types = {name for each in outlines for name, role in each.registrations if role == "opdef"}
        return types or {project}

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

    def _register(self, op_type: str, file: str, role: Role) -> None:
        self.by_operator.setdefault(op_type, []).append(Registration(file, role))
        self._registering.add(file)

    def _guess_hidden_definitions(self) -> None:
        """A macro may hold the OP_ADD. The type is then a guess, until the file is run."""
        for file in self._sources_outside(self._projects_with("opdef")):
            if (name := self.outline(file).op_def_class) is not None:
                self._register(name or _guessed_type(file), file, "opdef")

    def _guess_missing_definitions(self) -> None:
        """Tiling beside an op_kernel folder needs an OpDef. Compiling it shows what is wrong."""
        with_kernel = {project_of(file, "kernel") for file in self.files}
        for file in self._sources_outside(self._projects_with("proto")):
            if project_of(file) in with_kernel and self.outline(file).names_tiling_context:
                self._register(_guessed_type(file), file, "opdef")

    def _projects_with(self, wanted: Role) -> set[str | None]:
        registrations = (each for found in self.by_operator.values() for each in found)
        return {project_of(file) for file, role in registrations if role == wanted}

    def _sources_outside(self, projects: set[str | None]) -> list[str]:
        """The host sources of all other Ascend C projects."""
        taken = {None, *projects}
        sources = (file for file in self.files if file.endswith(SOURCE_SUFFIXES))
        return [file for file in sources if project_of(file) not in taken]

    def _is_generated(self, file: str) -> bool:
        is_candidate = file.endswith(SOURCE_SUFFIXES) and project_of(file) is None
        return is_candidate and self.outline(file).is_generated

    def _is_api_code(self, file: str) -> bool:
        return "/op_api/" in file or (self.outline(file).is_api_code and "tiling" not in file)

    def _path_outside(self, name: str, beside: str) -> str | None:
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
    return file.lower().endswith(CPP_SUFFIXES) and TEST_FOLDERS.isdisjoint(file.split("/"))


def _guessed_type(file: str) -> str:
    return stem_of(file).removesuffix("_def").title().replace("_", "")
