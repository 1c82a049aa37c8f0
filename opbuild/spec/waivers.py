"""Reads the waivers for one place: from `allow:` in op.yaml, and from comments in kernels."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from opbuild.model.diagnostic import Diagnostic, Location, Waiver
from opbuild.model.operator import SocConfig
from opbuild.spec.kernels import read_file_name
from opbuild.spec.node import Node
from opbuild.spec.reading import Reading, project_path
from opbuild.spec.sources import Sources
from opbuild.spec.vocabulary import WAIVABLE_DIAGNOSTICS, is_waivable

_DIRECTIVE = re.compile(r"\bopbuild *: *allow\b\s*([\w-]*(?:\s*,\s*[\w-]+)*)", re.ASCII)
_PLACE = re.compile(r"(.+):([1-9][0-9]{0,8})")


def read_listed_waivers(reading: Reading, folder: str, items: Iterable[Node]) -> Iterator[Waiver]:
    for item in items:
        code, at = item.fields()["code"], item.fields()["at"]
        is_known = is_waivable(reading, code.text, code.location)
        place = _PLACE.fullmatch(at.text.strip())
        if place is None:
            hint = "write the file and the line, such as kernel.cpp:222"
            reading.report("bad-value", at.location, f"'{at.text}' is not a place", hint)
        elif (file := _find_file(reading, folder, at, place[1])) and is_known:
            yield Waiver(code.text, file, int(place[2]), item.location)


def read_comment_waivers(sources: Sources, configs: Iterable[SocConfig]) -> Iterator[Waiver]:
    kernels = (kernel for config in configs for kernel in config.kernels)
    for file in sorted({file for kernel in kernels for file in (kernel.file, *kernel.helpers)}):
        for comment in sources.comments(file, containing=b"opbuild"):
            # A Chinese keyboard types the colon and the comma at full width.
            if directive := _DIRECTIVE.search(unicodedata.normalize("NFKC", comment.text)):
                codes = [code.strip() for code in directive[1].split(",")]
                yield from _waivers_of(sources.reading, codes, comment.location, comment.is_alone)


def without_waived(diagnostics: list[Diagnostic], waivers: Iterable[Waiver]) -> list[Diagnostic]:
    """A waiver of a diagnostic that is not there becomes a warning."""
    found = {(each.code, each.location.file, each.location.line) for each in diagnostics}
    own = [waiver for waiver in waivers if waiver.code in WAIVABLE_DIAGNOSTICS]
    waived = {waiver.place for waiver in own}
    kept = [d for d in diagnostics if (d.code, d.location.file, d.location.line) not in waived]
    return kept + [waiver.unused() for waiver in own if waiver.place not in found]


def _find_file(reading: Reading, folder: str, at: Node, name: str) -> str | None:
    """A place that is copied from a finding counts from the project."""
    candidates = (project_path(folder, name), project_path("", name))
    found = next((file for file in candidates if "\0" not in file and reading.exists(file)), None)
    return found or read_file_name(reading, folder, at, name)


def _waivers_of(
    reading: Reading, codes: list[str], at: Location, is_alone: bool
) -> Iterator[Waiver]:
    if is_alone:
        message = "this waiver has no effect, since its line has no code"
        hint = "put it at the end of the line that the finding names"
        reading.report("unused-waiver", at, message, hint, "warning")
        return
    for code in codes:
        if is_waivable(reading, code, at):
            yield Waiver(code, at.file, at.line, at)
