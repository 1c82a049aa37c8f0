"""Reads the names of dtypes, formats, SoCs and codes, with a suggestion for a misspelt one."""

import re
from collections.abc import Iterable

from opbuild.model.diagnostic import Location, closest, suggest
from opbuild.model.dtypes import DTYPES, canonical_dtype
from opbuild.model.formats import FORMATS, canonical_format
from opbuild.model.releases import RELEASES, choose_release_hint
from opbuild.model.soc import ChipTable
from opbuild.spec.node import Fields, Node
from opbuild.spec.reading import Reading

# Mistakes that still leave a well-defined build.
WAIVABLE_DIAGNOSTICS = (
    "aclnn-limit",
    "builtin-clash",
    "not-builtin",
    "duplicate-name",
    "ini-mismatch",
    "kernel-signature",
    "missing-dtype",
    "missing-spec",
    "no-tiling-struct",
    "not-contiguous",
    "not-enforced",
    "overlay-shadowed",
    "partial-plugin",
    "selector-only",
    "shape-not-fetched",
    "stray-file",
    "unknown-info-key",
    "unknown-info-value",
    "unknown-soc",
    "unused-tiling",
)
WAIVABLE_FINDINGS = (
    "bad-argument",
    "bad-inference",
    "event-collision",
    "ill-conditioned",
    "input-modified",
    "leftover-state",
    "logged-error",
    "logged-warning",
    "misaligned",
    "mismatch",
    "missing-sync",
    "not-compared",
    "not-installed",
    "out-of-bounds",
    "overlap",
    "precision-loss",
    "race",
    "schedule-mode",
    "several-workspaces",
    "soc-mismatch",
    "stale-cache",
    "tiling-layout",
    "ub-overflow",
    "uninitialized",
    "unread-input",
    "unsupported-on-soc",
    "unwritten-output",
    "use-after-free",
)

_SOC_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")


def read_dtype(reading: Reading, word: str, at: Location, variants: Iterable[str] = ()) -> str:
    """After a mistake this gives the likeliest meaning, so that reading can go on."""
    if dtype := canonical_dtype(word):
        _check_release_has(reading, dtype, at)
        return dtype
    known = [*variants, *DTYPES]
    reading.report("unknown-dtype", at, f"unknown dtype '{word}'", suggest(word, known))
    return closest(word, known) or known[0]


def read_format(reading: Reading, word: str, at: Location, variants: Iterable[str] = ()) -> str:
    if name := canonical_format(word):
        _check_release_has(reading, name, at)
        return name
    known = [*variants, *FORMATS]
    reading.report("unknown-format", at, f"unknown format '{word}'", suggest(word, known))
    return closest(word, known) or "ND"


def _check_release_has(reading: Reading, name: str, at: Location) -> None:
    if name in reading.release.missing_names:
        first = next(row for row in RELEASES if name not in row.missing_names)
        message = f"CANN {reading.release.name} has no {name}"
        # The name comes up again in each entry that is made from it.
        if all(earlier.message != message for earlier in reading.diagnostics):
            reading.report("not-in-release", at, message, choose_release_hint(first))


def later_soc_hint(chips: ChipTable, word: str) -> str | None:
    """For a SoC that the project's release lacks and a later one has."""
    for row in RELEASES:
        name = ChipTable(release=row).canonical(word) if row.number > chips.release.number else None
        if name and name.lower() == word.lower():
            return choose_release_hint(row)
    return None


def read_soc(reading: Reading, chips: ChipTable, word: str, at: Location) -> str | None:
    """An unknown name is kept after it is reported: waived, it still gets its ops-info."""
    if chips.is_ambiguous(word):
        chip, family = chips.find(word), word.lower()
        assert chip is not None
        message = f"'{word}' is a chip of family {chip.family}, and also the family {family}"
        hint = f"write {family} for the second generation, or {chip.family} for the first"
        reading.report("ambiguous-soc", at, message, hint)
        return None
    if name := chips.canonical(word):
        return name
    if not is_valid_soc_name(reading, word, at):
        return None
    if later := later_soc_hint(chips, word):
        reading.report("unknown-soc", at, f"CANN {chips.release.name} has no SoC '{word}'", later)
    else:
        hint = f"{suggest(word, chips.names())} A new chip goes under `chips:` in opbuild.yaml"
        reading.report("unknown-soc", at, f"unknown SoC '{word}'", hint)
    return word.lower()


def is_valid_soc_name(reading: Reading, word: str, at: Location) -> bool:
    if _SOC_NAME.fullmatch(word):
        return True
    hint = "use ASCII letters, digits, dashes and underscores"
    reading.report("bad-name", at, f"'{word}' cannot name a SoC", hint)
    return False


def known_names(reading: Reading, given: Fields, names: Iterable[str], lack: str) -> Fields:
    """The fields whose key is one of `names`. `lack` starts the message for any other."""
    known = list(dict.fromkeys(names))
    for name, node in given.items():
        if name not in known and name not in reading.lost_names:
            hint = suggest(name, known)
            reading.report("unknown-name", node.key_location, f"{lack} '{name}'", hint)
    return {name: node for name, node in given.items() if name in known}


def read_allow(reading: Reading, items: list[Node]) -> tuple[str, ...]:
    return tuple(item.text for item in items if is_waivable(reading, item.text, item.location))


def is_waivable(reading: Reading, code: str, at: Location) -> bool:
    known = WAIVABLE_DIAGNOSTICS + WAIVABLE_FINDINGS
    if code not in known:
        message = f"'{code}' is not a code that can be waived"
        reading.report("unknown-code", at, message, suggest(code, known))
    return code in known
