"""Gives each operator its OpUT and msopst files, with the files that those name."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from opbuild.importers.draft import Draft
from opbuild.importers.file_names import loose_name
from opbuild.importers.source_tree import ImportedTree

_OP_UT_FILE = re.compile(r"test_(\w+?)(?:_dynamic|_static)?_impl\.py")
_OP_UT_TYPE = re.compile(r"""OpU[Tt]\(\s*(?:op_type\s*=\s*)?["'](\w+)["']""")
_CASE_TYPE = re.compile(r'"op"\s*:\s*"(\w+)"')
_FILE_NAME = re.compile(r"""["']([^"'\n:*]+\.(?:py|bin|npy|npz|txt|json|data))(?=[:"'])""")
_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t]+\.?(\w+)", re.MULTILINE)
_TAKEN = ("golden.py", "op.yaml", "tests.yaml")


def attach_tests(tree: ImportedTree, drafts: Mapping[str, Draft]) -> None:
    by_name = {loose_name(op_type): draft for op_type, draft in drafts.items()}
    for file in tree.files:
        named = (by_name.get(loose_name(name)) for name in _subjects(tree, file))
        if draft := next(filter(None, named), None):
            _copy_test(tree, draft, file)


def _subjects(tree: ImportedTree, file: str) -> list[str]:
    if match := _OP_UT_FILE.fullmatch(posixpath.basename(file)):
        return [*_OP_UT_TYPE.findall(tree.text(file))[:1], match[1]]
    if file.endswith(".json") and "ops-info" not in file:
        text = tree.text(file)
        is_case_file = '"case_name"' in text and '"report_list"' not in text
        return _CASE_TYPE.findall(text)[:1] if is_case_file else []
    return []


def _copy_test(tree: ImportedTree, draft: Draft, file: str) -> None:
    folder, name = posixpath.split(file)
    content = tree.content(file)
    for reference, source in _named_files(tree, file):
        # Everything lies below the operator's folder, so a path that leads out of it is rewritten.
        place = posixpath.relpath(source, folder or ".")
        wish = posixpath.basename(place) if place.startswith("../") else place
        kept = _store(draft, wish, tree.content(source), posixpath.dirname(source))
        if reference and kept != posixpath.normpath(reference):
            quoted = rb"""(?<=["'])%b(?=[:"'])""" % re.escape(reference.encode())
            content = re.sub(quoted, kept.encode().replace(b"\\", b"\\\\"), content)
    _store(draft, name, content, folder)


def _store(draft: Draft, name: str, content: bytes, origin: str) -> str:
    """Files for different SoCs often have one name; a later one takes its folder's name too."""
    label = re.sub(r"\W", "_", posixpath.basename(origin)) or "other"
    while name in _TAKEN or draft.test_files.setdefault(name, content) != content:
        name = re.sub(r"(_impl)?\.\w+$", rf"_{label}\g<0>", name)
    return name


def _named_files(tree: ImportedTree, test: str) -> Iterator[tuple[str | None, str]]:
    """Each file, with the words by which `test` itself names it."""
    seen, pending = {test}, [test]
    while pending:
        file = pending.pop()
        text, folder = tree.text(file), posixpath.dirname(file)
        found: list[tuple[str | None, str]] = []
        for name in dict.fromkeys(_FILE_NAME.findall(text)):
            # An absolute path is from the author's machine.
            for relative in (name, posixpath.basename(name)):
                source = posixpath.normpath(posixpath.join(folder, relative))
                found.append((name if file == test else None, source))
        if file.endswith(".py"):
            found += [
                (None, posixpath.join(folder, f"{name}.py")) for name in _IMPORT.findall(text)
            ]
        for reference, source in found:
            if source in tree and source not in seen:
                seen.add(source)
                pending += [source] if source.endswith(".py") else []
                yield reference, source
