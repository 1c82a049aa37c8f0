"""Reads the names of dtypes, formats, SoCs and codes, with a suggestion for a misspelt one."""

import re
from collections.abc import Iterable

from opbuild.model.diagnostic import Location, closest, suggest
from opbuild.model.dtypes import DTYPES, canonical_dtype
from opbuild.model.formats import FORMATS, canonical_format
from opbuild.model.soc import ChipTable
from opbuild.spec.node import Fields, Node
from opbuild.spec.reading import Reading

# Mistakes that still leave a well-defined build.
WAIVABLE_DIAGNOSTICS = (
    "builtin-clash",
    "not-builtin",
    "duplicate-name",
    "ini-mismatch",
    "kernel-signature",
    "missing-dtype",
    "missing-spec",
    "not-enforced",
    "overlay-shadowed",
    "stray-file",
    "unknown-info-key",
    "unknown-info-value",
    "unknown-soc",
    "unused-tiling",
)
WAIVABLE_FINDINGS = (
    "bad-argument",
    "bad-inference",
    "input-modified",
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
    "soc-mismatch",
    "tiling-layout",
    "ub-overflow",
    "uninitialized",
    "unread-input",
    "unsupported-on-soc",
    "unwritten-output",
)

_SOC_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")


def read_dtype(reading: Reading, word: str, at: Location, variants: Iterable[str] = ()) -> str:
    """After a mistake this gives the likeliest meaning, so that reading can go on."""
    if dtype := canonical_dtype(word):
        return dtype
    known = [*variants, *DTYPES]
    reading.report("unknown-dtype", at, f"unknown dtype '{word}'", suggest(word, known))
    return closest(word, known) or known[0]


def read_format(reading: Reading, word: str, at: Location, variants: Iterable[str] = ()) -> str:
    if name := canonical_format(word):
        return name
    known = [*variants, *FORMATS]
    reading.report("unknown-format", at, f"unknown format '{word}'", suggest(word, known))
    return closest(word, known) or "ND"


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
