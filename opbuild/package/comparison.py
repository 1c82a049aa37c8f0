"""Compares two .run files."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from opbuild.model.info import InfoEntry
from opbuild.model.operator import AICPU
from opbuild.package import layout
from opbuild.package.archive import read_installer
from opbuild.package.installed import unparsed_entries
from opbuild.package.interface_changes import Change, entry_interface, interface_changes
from opbuild.package.manifest import decode_manifest
from opbuild.package.plugin_changes import plugin_changes
from opbuild.package.support_changes import ai_core_changes, ai_cpu_changes


class Difference(NamedTuple):
    op_type: str  # empty for the package as a whole
    change: Change
    socs: tuple[str, ...] = ()  # empty where the change is the operator's on every SoC


class Package:
    def __init__(self, installer: Path) -> None:
        files = read_installer(installer)
        self.manifest = decode_manifest(files.get(layout.MANIFEST, b""), installer)
        self.entries = {
            soc: unparsed_entries(files.get(layout.ops_info_path(soc), b"{}"))
            for soc in self.manifest.socs
        }


def differences(old: Package, new: Package) -> Iterator[Difference]:
    if old.manifest.vendor != new.manifest.vendor:
        what = f"was {old.manifest.vendor}, is {new.manifest.vendor}; it installs beside the old"
        yield Difference("", Change("breaking", "vendor", what))
    if old.manifest.cann and new.manifest.cann and old.manifest.cann != new.manifest.cann:
        what = f"was {old.manifest.cann}, is {new.manifest.cann}"
        yield Difference("", Change("review", "CANN release", what))
    for op_type in sorted(old.manifest.operators | new.manifest.operators):
        if op_type not in new.manifest.operators:
            yield Difference(op_type, Change("breaking", "operator", "removed"))
        elif op_type not in old.manifest.operators:
            yield Difference(op_type, Change("compatible", "operator", "added"))
        else:
            yield from _operator_differences(op_type, old, new)


def changed_files(old: Package, new: Package) -> list[str]:
    """The files that were added, removed or edited."""
    before, after = old.manifest.files, new.manifest.files
    return sorted(path for path in before | after if before.get(path) != after.get(path))


def _operator_differences(op_type: str, old: Package, new: Package) -> Iterator[Difference]:
    before, after = old.manifest.operators[op_type], new.manifest.operators[op_type]
    everywhere: list[Change] = []
    if before.interface and after.interface:
        everywhere += interface_changes(before.interface, after.interface)
    elif before.interface:
        everywhere.append(Change("breaking", "prototype", "removed"))
    elif after.interface:
        everywhere.append(Change("compatible", "prototype", "added"))
    everywhere += plugin_changes(before.origins, after.origins)
    yield from (Difference(op_type, change) for change in everywhere)

    # Entries repeat the prototype in other words.
    reported = {(change.impact, change.subject) for change in everywhere}
    socs_by_change: dict[Change, list[str]] = {}
    for soc in sorted({*before.socs, *after.socs}):
        old_entry = old.entries.get(soc, {}).get(op_type)
        new_entry = new.entries.get(soc, {}).get(op_type)
        for change in _soc_changes(soc, old_entry, new_entry):
            if (change.impact, change.subject) not in reported:
                socs_by_change.setdefault(change, []).append(soc)
    for change, socs in socs_by_change.items():
        yield Difference(op_type, change, tuple(socs))


def _soc_changes(soc: str, old: msgspec.Raw | None, new: msgspec.Raw | None) -> Iterator[Change]:
    if old == new:
        return
    if new is None:
        yield Change("breaking", "support", "removed")
    elif old is None:
        yield Change("compatible", "support", "added")
    else:
        before, after = (msgspec.json.decode(text, type=InfoEntry) for text in (old, new))
        if soc == AICPU:
            yield from ai_cpu_changes(before, after)
        else:
            yield from interface_changes(entry_interface(before), entry_interface(after))
            yield from ai_core_changes(before, after)
