"""Finds the files under an operator's soc/ folder, and says which SoC each adds."""

import os

from msgspec.structs import replace

from opbuild.model.diagnostic import Location
from opbuild.model.operator import AICPU
from opbuild.model.record import Record
from opbuild.model.soc import ChipTable
from opbuild.spec.document import YAML_SUFFIXES
from opbuild.spec.entry_checks import check_aicore_entry, check_aicpu_entry
from opbuild.spec.ini_file import Section, parse_ini
from opbuild.spec.reading import Reading
from opbuild.spec.vocabulary import read_soc

_NOTES_AND_BACKUPS = (".md", "~", ".bak", ".orig")


class SocName(Record, frozen=True):
    """A SoC as a spec names it."""

    name: str  # short or full
    family: str
    location: Location


def read_soc_name(reading: Reading, chips: ChipTable, word: str, at: Location) -> SocName | None:
    if chips.is_family(word):
        return SocName(word, word, at)
    if word.lower() == AICPU:
        return SocName(AICPU, AICPU, at)
    name = read_soc(reading, chips, word, at)
    return SocName(name, family_of(chips, name), at) if name else None


def family_of(chips: ChipTable, name: str) -> str:
    chip = chips.find(name)
    return chip.family if chip else name


def add_once(reading: Reading, by_family: dict[str, SocName], soc: SocName) -> bool:
    first = by_family.setdefault(soc.family, soc)
    if first is not soc:
        message = f"{soc.family} is configured twice"
        hint = f"it is also at {first.location}; a family of chips has one information library"
        reading.report("duplicate-soc", soc.location, message, hint)
    return first is soc


def find_overlays(reading: Reading, chips: ChipTable, folder: str) -> list[SocName]:
    """Each overlay's file is that of its location."""
    try:
        names = sorted(os.listdir(os.path.join(reading.root, folder, "soc")))
    except (FileNotFoundError, NotADirectoryError):
        return []
    by_family: dict[str, SocName] = {}
    for name in names:
        at = Location(f"{folder}/soc/{name}")
        stem, _, suffix = name.rpartition(".")
        if name.startswith(".") or name.endswith(_NOTES_AND_BACKUPS):
            continue
        if f".{suffix.lower()}" not in (".ini", *YAML_SUFFIXES):
            hint = "name an overlay <soc>.yaml or <soc>.ini"
            reading.report("stray-file", at, "this is not an overlay", hint)
        elif soc := read_soc_name(reading, chips, stem, at):
            add_once(reading, by_family, soc)
    return list(by_family.values())


def is_ini(overlay: SocName) -> bool:
    return overlay.location.file.lower().endswith(".ini")


class IniReader:
    """An operator's INIs are often the same for many SoCs; a clean text is checked only once."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._clean: dict[tuple[str, bool], list[Section]] = {}

    def read(self, overlay: SocName) -> list[Section]:
        file, is_aicpu = overlay.location.file, overlay.family == AICPU
        text = self._reading.read_text(file)
        if text is None:
            return []
        if known := self._clean.get((text, is_aicpu)):
            return [replace(section, file=file) for section in known]

        mistakes = len(self._reading.diagnostics)
        sections = parse_ini(self._reading, file, text)
        check = check_aicpu_entry if is_aicpu else check_aicore_entry
        for section in sections:
            if section.entry:
                check(self._reading, section.entry, section)
            else:
                message, hint = f"[{section.op_type}] is empty", "restore it, or remove it"
                self._reading.report("empty-overlay", section.location, message, hint)
        if len(self._reading.diagnostics) == mistakes:
            self._clean[text, is_aicpu] = sections
        return sections
