"""Finds information libraries, as INI or JSON, and gives each operator's entries by SoC."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from opbuild.importers.draft import Draft
from opbuild.importers.info_settings import content_of
from opbuild.importers.json_file import JsonFile, read_json
from opbuild.importers.source_tree import ImportedTree
from opbuild.model.diagnostic import Location
from opbuild.model.info import InfoEntry
from opbuild.model.operator import AICPU
from opbuild.model.prototype import Prototype
from opbuild.model.soc import ChipTable
from opbuild.spec.entry import aicpu_entry
from opbuild.spec.entry_checks import Locator, check_aicore_entry, check_aicpu_entry
from opbuild.spec.ini_file import parse_ini
from opbuild.spec.overlays import family_of
from opbuild.spec.spelling import FREE_TEXT_KEYS
from opbuild.spec.vocabulary import is_valid_soc_name

_LIBRARY_NAME = re.compile(r"aic-(.+?)-ops-info.*")
_ENTRY_LINE = re.compile(r"^\s*(input0|output0|opInfo|opFile)\.\w+\s*=", re.MULTILINE)
_TYPE_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
# Older projects lack some of the settings that a custom AI CPU operator needs today.
_AICPU_DEFAULTS = aicpu_entry(Prototype(), [])["opInfo"]


@dataclass(frozen=True)
class _InJson:
    document: JsonFile
    op_type: str

    def locate(self, group: str, key: str | None = None, word: str | None = None) -> Location:
        return self.document.locate(self.op_type, group, key, word)


class InfoLibraries:
    """`socs` are those of INI files whose paths name none."""

    def __init__(self, tree: ImportedTree, chips: ChipTable, socs: Sequence[str]) -> None:
        self._tree = tree
        self._chips = chips
        self._default_socs = socs
        self._checked: dict[tuple[bool, str], InfoEntry] = {}
        self._origins: dict[tuple[str, str], str] = {}
        self.drafts: dict[str, Draft] = {}

    def read(self, files: Iterable[str]) -> None:
        for file in files:
            name = posixpath.basename(file).lower()
            if name.endswith(".ini"):
                self._read_ini(file)
            elif name.endswith(".json") and self._is_library(file, name):
                self._read_json(file)

    def _is_library(self, file: str, name: str) -> bool:
        if name in ("aicpu_kernel.json", "tf_kernel.json", "host_cpu_kernel.json"):
            self._tree.left_out.append(f"{file}: its kernels are part of CANN's own libraries")
            return False
        return name == "cust_aicpu_kernel.json" or "ops-info" in name

    def _read_ini(self, file: str) -> None:
        text = self._tree.text(file)
        if not _ENTRY_LINE.search(text.replace("\0", "")):
            return
        if "\0" in text:
            hint = "it may be UTF-16; save it as UTF-8"
            self._tree.report("encoding", Location(file), "the file is not UTF-8", hint)
            return
        for section in parse_ini(self._tree.reading, file, text):
            draft = self._draft(section.op_type, section.location)
            self._add(draft, file, section.entry, section)

    def _read_json(self, file: str) -> None:
        document = read_json(self._tree, file)
        if document is None:
            return
        operators = document.data if isinstance(document.data, dict) else {"": None}
        for op_type, groups in operators.items():
            entry = _as_entry(groups)
            if entry is None or not _TYPE_NAME.fullmatch(op_type):
                message = f"'{op_type}' is not an operator's entry"
                hint = 'an information library is {"OpType": {"group": {"key": "value"}}}'
                self._tree.report("bad-value", document.locate(op_type), message, hint)
            else:
                self._add(
                    self._draft(op_type, Location(file)), file, entry, _InJson(document, op_type)
                )

    def _draft(self, op_type: str, origin: Location) -> Draft:
        return self.drafts.get(op_type) or self.drafts.setdefault(op_type, Draft(op_type, origin))

    def _add(self, draft: Draft, file: str, entry: InfoEntry, source: Locator) -> None:
        is_aicpu = "opInfo" in entry
        if is_aicpu and (lacking := _AICPU_DEFAULTS.keys() - entry["opInfo"].keys()):
            draft.notes.append(f"check {', '.join(sorted(lacking))}, which {file} left out")
            entry = entry | {"opInfo": _AICPU_DEFAULTS | entry["opInfo"]}
        content = self._content(entry, source, is_aicpu=is_aicpu)
        if not is_aicpu and "vector_core" in self._path_of(file):
            draft.notes.append(f"{file} is left out: the vendor's build ignores vector_core too")
            return
        for soc in [AICPU] if is_aicpu else self._socs_of(file):
            first = self._origins.setdefault((draft.op_type, soc), file)
            if draft.entries.setdefault(soc, content) != content:
                message = f"{draft.op_type} has another entry for {soc} in {first}"
                hint = "remove one, or import only the folder that holds the one you want"
                self._tree.report(
                    "duplicate-section", source.locate(next(iter(entry))), message, hint
                )

    def _content(self, entry: InfoEntry, source: Locator, *, is_aicpu: bool) -> InfoEntry:
        key = (is_aicpu, repr(entry))
        if key not in self._checked:
            for group, setting in _undecodable(entry) if "\ufffd" in key[1] else ():
                at, hint = source.locate(group, setting), "it may be GBK; save the file as UTF-8"
                self._tree.report("encoding", at, "this value is not UTF-8", hint)
            check = check_aicpu_entry if is_aicpu else check_aicore_entry
            check(self._tree.reading, entry, source)
            self._checked[key] = content_of(entry)
        return self._checked[key]

    def _path_of(self, file: str) -> list[str]:
        return f"{self._tree.absolute_root}/{file}".lower().split("/")[-4:]

    def _socs_of(self, file: str) -> Sequence[str]:
        *_, above, folder, name = ["", *self._path_of(file)]
        stem = posixpath.splitext(name)[0]
        if match := _LIBRARY_NAME.fullmatch(stem):
            word = match[1]
        elif folder == "soc" or self._chips.find(stem):
            word = stem
        elif above in ("ai_core", "config") or self._chips.find(folder):
            word = folder
        elif self._default_socs:
            return self._default_socs
        else:
            hint = "pass --soc, or put the file in a folder named after its SoC"
            self._tree.report("missing-soc", Location(file), "the file's path names no SoC", hint)
            return []
        is_valid = is_valid_soc_name(self._tree.reading, word, Location(file))
        return [family_of(self._chips, word)] if is_valid else []


def _as_entry(groups: Any) -> InfoEntry | None:
    """The vendor's parser keeps stray blanks in keys and lists; the INI reader here does not."""
    if not isinstance(groups, dict) or not all(type(group) is dict for group in groups.values()):
        return None
    return {
        name.strip(): {key.strip(): _as_text(key, value) for key, value in settings.items()}
        for name, settings in groups.items()
    }


def _as_text(key: str, value: Any) -> str:
    if not isinstance(value, str):
        return json.dumps(value, separators=(",", ":"))
    if " " not in value or key in FREE_TEXT_KEYS:
        return value.strip()
    return ",".join(item.strip() for item in value.split(","))


def _undecodable(entry: InfoEntry) -> Iterator[tuple[str, str]]:
    for group, settings in entry.items():
        yield from ((group, key) for key, value in settings.items() if "\ufffd" in value)
