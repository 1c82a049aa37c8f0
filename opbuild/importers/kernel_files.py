"""Finds the kernel that each entry of a TBE or AI CPU operator names."""

import posixpath
import re
from collections.abc import Iterable
from functools import cache

from opbuild.importers.cpp_files import CppFiles
from opbuild.importers.draft import Bundle, Draft, KernelChoice
from opbuild.importers.file_names import loose_name, nearness, stem_of
from opbuild.importers.source_tree import ImportedTree
from opbuild.model.info import InfoEntry, flag
from opbuild.model.names import snake_case
from opbuild.model.operator import AICPU, SOURCE_SUFFIXES
from opbuild.spec.reading import Reading
from opbuild.spec.sources import Sources

_IMPL_FOLDER = re.compile(r"((?:.*/)?(?:\w+_)?impl)/(dynamic/)?\w+\.py")
_IMPL_IMPORT = re.compile(
    r"^[ \t]*(?:import[ \t]+impl\.([\w.]+)|from[ \t]+impl\b([\w.]*)[ \t]+import[ \t]+(\([^)]*|.*))",
    re.MULTILINE,
)
_TIK_CALL = re.compile(r"\bBuildCCE\s*\(")
_DSL_CALL = re.compile(r"\bauto_schedule\s*\(")


class KernelFiles:
    def __init__(self, tree: ImportedTree, cpp: CppFiles) -> None:
        self._tree = tree
        self._cpp = cpp
        # Mistakes in kernels show again in the new project, where the author can mend them.
        self._sources = Sources(Reading(tree.root))
        self._text = cache(tree.text)
        self._imported = cache(self._sources.helpers_of)
        self._modules: dict[str, list[str]] = {}
        for file in tree.files:
            if _IMPL_FOLDER.fullmatch(file) and "vector_core/" not in file:
                self._modules.setdefault(loose_name(stem_of(file)), []).append(file)

    def attach(self, draft: Draft) -> None:
        missing = []
        for soc, entry in draft.entries.items():
            kernel = self._aicpu(draft) if soc == AICPU else self._tbe(draft, entry)
            if kernel is None:
                missing.append(soc)
            else:
                draft.kernels[soc] = kernel
        if missing and draft.kernels:
            draft.notes.append(f"no kernel was found for {', '.join(missing)}")
        for file in self._modules.get(loose_name(draft.op_type), ()) if not draft.entries else ():
            draft.bundles.append(self._python_bundle([file])[0])

    def _aicpu(self, draft: Draft) -> KernelChoice | None:
        registered = self._cpp.by_operator.get(draft.op_type, ())
        file = next((each.file for each in registered if each.role == AICPU), None)
        if file is None:
            return None
        bundle = self._cpp.bundle([file], posixpath.dirname(file))
        draft.bundles.append(bundle)
        sources = (each for each in bundle.files if each.endswith(SOURCE_SUFFIXES))
        linked = self._cpp.bundle([each for each in sources if each != file], "", linked=False)
        included = self._cpp.bundle([file], "", linked=False).files
        return KernelChoice("aicpu", file, helpers=tuple(sorted({*linked.files} - {*included})))

    def _tbe(self, draft: Draft, entry: InfoEntry) -> KernelChoice | None:
        module = entry.get("opFile", {}).get("value", snake_case(draft.op_type))
        candidates = self._modules.get(loose_name(module), [])
        candidates = [file for file in candidates if stem_of(file) == module] or candidates
        candidates = sorted(candidates, key=lambda file: -nearness(file, draft.origin.file))
        static = next((file for file in candidates if "/dynamic/" not in file), None)
        dynamic = next((file for file in candidates if "/dynamic/" in file), None)
        file = (dynamic if flag(entry, "dynamicCompileStatic") else static) or static or dynamic
        if file is None:
            return None
        if "tikcpp" in self._text(file):
            note = "its Ascend C kernel needs the op_host source: import the project that built it"
            draft.notes += [note] if note not in draft.notes else []
            return None
        # CANN compiles static and dynamic shapes from two files, if there are two.
        has_twin = dynamic and file == static and self._text(dynamic) != self._text(file)
        twins = [dynamic] if dynamic and has_twin and flag(entry, "dynamicShapeSupport") else []
        bundle, hidden = self._python_bundle([file, *twins])
        if bundle not in draft.bundles:
            draft.bundles.append(bundle)
        function = entry.get("opInterface", {}).get("value", stem_of(file))
        if "opInterface" not in entry and f"def {snake_case(draft.op_type)}(" in self._text(file):
            function = snake_case(draft.op_type)
        is_tik = self._is_tik([file, *bundle.files])
        return KernelChoice("tik" if is_tik else "dsl", file, function, hidden)

    def _is_tik(self, files: Iterable[str]) -> bool:
        for text in map(self._text, files):
            if _TIK_CALL.search(text) or _DSL_CALL.search(text):
                return bool(_TIK_CALL.search(text))
        return False

    def _python_bundle(self, files: list[str]) -> tuple[Bundle, tuple[str, ...]]:
        """Also gives the files that the first one's own imports do not lead to."""
        match = _IMPL_FOLDER.fullmatch(files[0])
        assert match is not None
        package = match[1]
        found, pending = set(files), list(files)
        while pending:
            file = pending.pop()
            needed = {*self._imported(file), *self._through_impl(file, package)}
            needed = {each for each in needed - found if each in self._tree}
            found |= needed
            pending += needed
        found.discard(f"{package}/__init__.py")
        # Imports through `impl` work only below a folder of that name.
        base = posixpath.dirname(files[0] if len(found) == 1 else package)
        hidden = found - self._imported(files[0]) - {files[0]}
        return Bundle(tuple(sorted(found)), base), tuple(sorted(hidden))

    def _through_impl(self, file: str, package: str) -> Iterable[str]:
        for whole, parent, names in _IMPL_IMPORT.findall(self._text(file)):
            modules = [whole or parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))]
            for module in modules:
                yield f"{package}/{module.strip('.').replace('.', '/')}.py"
