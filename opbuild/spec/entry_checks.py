"""Checks an information library entry, whether an INI or op.yaml gave it.

Only rules that every built-in operator of CANN 8.1 keeps are errors. Empty values are reported
where they are read, and passed over here.
"""

from collections import Counter
from functools import lru_cache
from typing import Protocol

from opbuild.model.diagnostic import Location, suggest
from opbuild.model.dtypes import canonical_dtype
from opbuild.model.formats import canonical_format
from opbuild.model.info import (
    COLUMN_KEYS,
    Direction,
    InfoEntry,
    attr_names,
    flag,
    split_list,
    tensor_groups,
)
from opbuild.model.releases import RELEASES
from opbuild.spec.attr_values import from_info_text
from opbuild.spec.empty_values import has_gap, is_incomplete
from opbuild.spec.reading import Reading
from opbuild.spec.schema import violations
from opbuild.spec.vocabulary import read_dtype, read_format

_CODES = {"unknown-key": "unknown-info-key", "unknown-value": "unknown-info-value"}


class Locator(Protocol):
    def locate(self, group: str, key: str | None = None, word: str | None = None) -> Location:
        """Where a group, one of its settings, or a word in that setting's value was written."""


def check_aicore_entry(
    reading: Reading, entry: InfoEntry, source: Locator, *, wants_dtypes: bool = True
) -> None:
    _check_schema(reading, "aicore-info", entry, source)
    tensors = [group for group in entry if group.startswith(("input", "output"))]
    _check_columns(reading, entry, tensors, source)
    if wants_dtypes and not flag(entry, "dynamicFormat"):
        _check_has_dtypes(reading, entry, tensors, source)
    inputs = _check_names(reading, entry, "input", source)
    outputs = _check_names(reading, entry, "output", source)
    if inputs + outputs != len(tensors):
        _check_numbering(reading, entry, tensors, source)
    _check_attrs(reading, entry, source)


def check_aicpu_entry(reading: Reading, entry: InfoEntry, source: Locator) -> None:
    _check_schema(reading, "aicpu-info", entry, source)
    for group, settings in entry.items():
        for word in _doubtful_words("dtype", settings.get("type", "")):
            read_dtype(reading, word, source.locate(group, "type", word))


def _check_schema(reading: Reading, schema: str, entry: InfoEntry, source: Locator) -> None:
    for violation in violations(schema, entry):
        group, *rest = map(str, violation.path)
        key = rest[0] if rest else None
        word = None if violation.is_about_key or key is None else entry[group][key]
        if key and word is not None and is_incomplete(group, key, word):
            continue
        code = _CODES.get(violation.code, violation.code)
        reading.report(code, source.locate(group, key, word), violation.message, violation.hint)


@lru_cache(maxsize=8192)
def _doubtful_words(key: str, value: str) -> tuple[str, ...]:
    """Those that are unknown, or that some release lacks."""
    doubtful = {None, *RELEASES[0].missing_names}
    canonical = canonical_dtype if key == "dtype" else canonical_format
    words = filter(None, split_list(value))
    return tuple(dict.fromkeys(word for word in words if canonical(word) in doubtful))


def _check_columns(reading: Reading, entry: InfoEntry, tensors: list[str], source: Locator) -> None:
    widths: dict[tuple[str, str], int] = {}
    for group in tensors:
        settings = entry[group]
        for key in COLUMN_KEYS:
            value = settings.get(key)
            if not value:
                continue
            for word in _doubtful_words(key, value):
                read = read_dtype if key == "dtype" else read_format
                read(reading, word, source.locate(group, key, word))
            # Without dtypes the kernel selects the columns, and a lone format list is a hint.
            if key != "unknownshape_format" or "dtype" in settings:
                widths[group, key] = value.count(",") + 1
    if len(set(widths.values())) > 1 and not any(has_gap(entry[g][k]) for g, k in widths):
        _report_widths(reading, widths, source)


def _check_has_dtypes(
    reading: Reading, entry: InfoEntry, tensors: list[str], source: Locator
) -> None:
    for group in tensors:
        if "dtype" not in entry[group]:
            message = f"{entry[group].get('name', group)} has no dtype"
            hint = (
                "the information library lists all that it can be: give it a dtype or a variant, "
                "or set dynamicFormat.flag if op_select_format chooses"
            )
            reading.report("missing-dtype", source.locate(group, "dtype"), message, hint)


def _report_widths(reading: Reading, widths: dict[tuple[str, str], int], source: Locator) -> None:
    [(usual, _)] = Counter(widths.values()).most_common(1)
    model = next(".".join(setting) for setting, width in widths.items() if width == usual)
    for (group, key), width in widths.items():
        if width != usual:
            message = f"{group}.{key} lists {width} but {model} lists {usual}"
            hint = "position i of every dtype and format list is one supported combination"
            reading.report("column-count", source.locate(group, key), message, hint)


def _check_names(reading: Reading, entry: InfoEntry, direction: Direction, source: Locator) -> int:
    """Gives the number of tensors that are numbered from 0 without a gap."""
    names = [settings.get("name") for settings in tensor_groups(entry, direction)]
    if len(set(names)) == len(names):
        return len(names)
    for index, name in enumerate(names):
        if name is not None and names.index(name) < index:
            at, message = source.locate(f"{direction}{index}", "name"), f"'{name}' is used twice"
            if any(reported.location == at for reported in reading.diagnostics):
                continue
            reading.report("duplicate-name", at, message, f"rename one {direction}", "warning")
    return len(names)


def _check_numbering(
    reading: Reading, entry: InfoEntry, tensors: list[str], source: Locator
) -> None:
    for group in tensors:
        direction = group.rstrip("0123456789")
        number = group.removeprefix(direction)
        if number.lstrip("0") and len(number) < 5 and f"{direction}{int(number) - 1}" not in entry:
            message = f"{group} has no {direction}{int(number) - 1} before it"
            reading.report("index-gap", source.locate(group), message, "number from 0, with no gap")


def _check_attrs(reading: Reading, entry: InfoEntry, source: Locator) -> None:
    names = list(filter(None, attr_names(entry)))
    for index, name in enumerate(names):
        settings = entry.get(f"attr_{name}")
        if settings is None:
            described = [group[5:] for group in entry if group.startswith("attr_")]
            unlisted = [other for other in described if other not in names]
            hint = suggest(name, unlisted) if unlisted else f"add attr_{name}.type"
            at = source.locate("attr", "list", name)
            reading.report("missing-key", at, f"attribute '{name}' has no settings", hint)
        elif names.index(name) < index:
            at = source.locate("attr", "list", name)
            reading.report("duplicate-key", at, f"attribute '{name}' is listed twice", "keep one")
        elif "defaultValue" in settings:
            kind, text = settings.get("type", ""), settings["defaultValue"]
            if not _is_default_of(kind, text):
                at = source.locate(f"attr_{name}", "defaultValue", text)
                message = f"attribute '{name}' needs a value of type {kind}, not '{text}'"
                reading.report("attr-type", at, message, "mend the default or the type")


@lru_cache(maxsize=1024)
def _is_default_of(kind: str, text: str) -> bool:
    if not text:
        return kind == "str"
    # Built-in entries write float lists as C expressions, so those stay unchecked.
    checked = {"int": "int", "float": "float", "bool": "bool", "listInt": "list_int"}
    return kind not in checked or from_info_text(checked[kind], text) is not None
