"""`opbuild import --in-place`: starts a project that reads a tree where it lies."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from opbuild.importers.file_names import project_of
from opbuild.importers.project_files import DEFAULT_SOCS, checked_context, is_project, vendor_name
from opbuild.importers.rendering import render
from opbuild.importers.source_tree import ImportedTree
from opbuild.importers.staging import staged
from opbuild.importers.yaml_text import Verbatim, yaml_text
from opbuild.model.diagnostic import UserError
from opbuild.model.operator import SOURCE_SUFFIXES
from opbuild.model.project import Settings
from opbuild.model.releases import Number, release_name, release_of
from opbuild.model.soc import ChipTable
from opbuild.spec.project import read_context
from opbuild.spec.reading import Reading
from opbuild.spec.sourced import find_sourced, source_index
from opbuild.store import places
from opbuild.store.sourced import refresh_sources

_CONFIG = re.compile(r'(?:AddConfig\s*\(\s*"|AICORE_CONFIG\s*\(\s*\w+\s*,\s*)(\w+)')
_MAX_LISTED = 20


def import_in_place(
    source: Path,
    project: Path,
    *,
    op_types: Sequence[str],
    socs: Sequence[str],
    vendor: str | None,
    cann: Number,
) -> str:
    """Gives the summary. Raises UserError, and then has left nothing."""
    if not source.is_dir():
        raise UserError(f"there is no folder {source}")
    item = {"path": os.path.relpath(source.resolve(), project.resolve())}
    sources = {"sources": [item | {"only": list(op_types)} if op_types else item]}
    if is_project(project):
        raise UserError(f"{project} is a project already; add this to it:\n{yaml_text(sources)}")
    named = _named_socs(ImportedTree(source, project, is_in_place=True), cann)
    usual = [soc for soc in DEFAULT_SOCS if soc in named] or named or DEFAULT_SOCS
    settings = {
        "vendor": vendor or vendor_name(source),
        "version": Verbatim("0.1.0"),
        "cann": Verbatim(release_name(cann)),
        "socs": list(socs or usual),
    }
    paths = (*reversed(project.parents), project, project / places.BUILD, project / "dodo.py")
    created = [project / "opbuild.yaml", *(path for path in paths if not os.path.lexists(path))]
    with staged(project) as stage:
        stage.write("opbuild.yaml", yaml_text(settings))
        checked_context(stage.root)
        stage.write("opbuild.yaml", yaml_text(settings, sources))
        stage.write_if_absent("dodo.py", render("project/dodo.py"))
    try:
        refresh_sources(project)
        read = read_context(project)[0].settings
        for mistake in source_index(project, read).diagnostics:
            raise UserError(f"nothing was written, because {mistake.message}: {mistake.hint}")
    except BaseException:
        _remove(created)
        raise
    return "\n".join(_summary(project, read, [soc for soc in named if soc not in read.socs]))


def _named_socs(tree: ImportedTree, cann: Number) -> list[str]:
    """The simulated ones that OpDefs seem to have. This only suggests a setting."""
    chips = ChipTable(release=release_of(cann))
    files = (f for f in tree.files if f.endswith(SOURCE_SUFFIXES) and project_of(f) is not None)
    found = map(chips.find, {name for file in files for name in _CONFIG.findall(tree.text(file))})
    return sorted({chip.family for chip in found if chip and chip.instruction_set})


def _remove(paths: list[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _summary(project: Path, settings: Settings, other_socs: list[str]) -> Iterator[str]:
    folders = source_index(project, settings).folders.values()
    found = filter(None, (find_sourced(Reading(project), settings, each) for each in folders))
    unread = [f"{each.type}: {each.findings[0]}" for each in found if each.findings]
    count = f"{len(folders)} operator{'s' * (len(folders) != 1)}"
    yield f"{project / 'opbuild.yaml'} reads {count} in place, for {', '.join(settings.socs)}."
    left_out = (project / places.SOURCE_NOTES).read_text().splitlines()
    for title, lines in (("Could not be read:", unread), ("Left out, or left to do:", left_out)):
        yield from ["", title] if lines else []
        yield from (f"  {line}" for line in lines[:_MAX_LISTED])
        yield from [f"  and {len(lines) - _MAX_LISTED} more"] if lines[_MAX_LISTED:] else []
    if other_socs:
        yield f"\nThe OpDefs also name {', '.join(other_socs)}; add any of them under `socs`."
    yield f"\nNext, in {project}: keep build/ out of version control, and run `doit compile ut`."
