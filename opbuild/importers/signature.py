"""An operator's prototype and variants, from its declaration and its entries."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple, get_args

from msgspec.structs import replace

from opbuild.importers.draft import EVERY_SOC, Draft
from opbuild.importers.info_settings import canonical_words
from opbuild.importers.variant_tables import Lists, TableField, multiply_out, name_variants
from opbuild.model.diagnostic import Location
from opbuild.model.info import COLUMN_KEYS, Direction, InfoEntry, attr_names, split_list
from opbuild.model.operator import AICPU
from opbuild.model.prototype import ATTR_TYPES, Attr, Input, Output, Prototype, TensorKind
from opbuild.spec.attr_values import from_info_text, to_info_text

# Beyond this, a product of dtypes says little, and each column would be tested.
MAX_GUESSED_COLUMNS = 512

_ATTR_TYPE_NAMES = {spelling: name for name, spelling in ATTR_TYPES.items()}
_DTYPE_ATTR = re.compile(r"dtype|(dst|out|output)_d?type")
_KINDS: dict[str, TensorKind] = {kind: kind for kind in get_args(TensorKind)}
_AICPU_PREFIXES = {"": "required", "dynamic_": "dynamic", "optional_": "optional"}


class Signature(NamedTuple):
    prototype: Prototype
    variants: dict[str, Lists]


def signature_of(draft: Draft) -> Signature:
    prototype = draft.declaration.prototype if draft.declaration else _from_entries(draft)
    naming = name_variants(_slots(draft, prototype))
    words = [
        {
            key: naming.words[slot]
            for key in COLUMN_KEYS
            if (slot := TableField(position, key)) in naming.words
        }
        for position in range(len(prototype.inputs) + len(prototype.outputs))
    ]
    inputs = tuple(replace(tensor, **words[index]) for index, tensor in enumerate(prototype.inputs))
    outputs = tuple(
        replace(tensor, **words[index])
        for index, tensor in enumerate(prototype.outputs, len(inputs))
    )
    return Signature(replace(prototype, inputs=inputs, outputs=outputs), naming.variants)


def _slots(draft: Draft, prototype: Prototype) -> dict[TableField, Lists]:
    counts: dict[Direction, int] = {
        "input": len(prototype.inputs),
        "output": len(prototype.outputs),
    }
    places = [(side, index) for side, count in counts.items() for index in range(count)]
    slots: dict[TableField, Lists] = {
        TableField(p, key): {} for p in range(len(places)) for key in COLUMN_KEYS
    }
    # The prototype keeps the dtypes that no SoC has, since a graph reaches a kernel through Cast.
    declared: dict[str, InfoEntry] = {EVERY_SOC: {}} if _declares_more(draft, places) else {}
    for soc, entry in (draft.entries | declared or {EVERY_SOC: {}}).items():
        groups = [_tensor_group(entry, *place) for place in places]
        if soc == AICPU or not entry:
            choices = _dtype_choices(draft, groups)
            apart = len(prototype.inputs) if _chooses_dtype(prototype) else 0
            lists = multiply_out(choices, apart, MAX_GUESSED_COLUMNS)
            found = {TableField(position, "dtype"): words for position, words in enumerate(lists)}
        else:
            found = {
                TableField(position, key): canonical_words(key, group.get(key, ""))
                for position, group in enumerate(groups)
                for key in COLUMN_KEYS
                if group.get("dtype")
            }
        for slot, words in found.items():
            if words:
                slots[slot][soc] = words
    return {slot: lists for slot, lists in slots.items() if lists}


def _declares_more(draft: Draft, places: list[tuple[Direction, int]]) -> bool:
    """Whether the prototype that opbuild generates would else take fewer dtypes than REG_OP."""
    if draft.declaration is None or "proto" in draft.provides or draft.keeps_builtin:
        return False
    for place, dtypes in zip(places, draft.declaration.dtypes, strict=False):
        groups = [_tensor_group(entry, *place) for entry in draft.entries.values()]
        texts = (group.get("dtype") or group.get("type", "") for group in groups)
        listed = {word for text in texts for word in canonical_words("dtype", text)}
        if listed and not listed.issuperset(dtypes):
            return True
    return False


def _chooses_dtype(prototype: Prototype) -> bool:
    """Whether an attribute seems to pick the outputs' dtype, as Cast's does."""
    return any(_DTYPE_ATTR.fullmatch(attr.name) for attr in prototype.attrs)


def _dtype_choices(draft: Draft, groups: list[dict[str, str]]) -> list[tuple[str, ...]]:
    declared = (draft.declaration.dtypes if draft.declaration else ()) or [()] * len(groups)
    listed = (canonical_words("dtype", group.get("type", "")) for group in groups)
    return [tuple(dict.fromkeys(own or other)) for own, other in zip(listed, declared, strict=True)]


def _tensor_group(entry: InfoEntry, direction: Direction, index: int) -> dict[str, str]:
    """An AI CPU entry has a tensor's kind in the name of its group."""
    for prefix, kind in _AICPU_PREFIXES.items():
        if group := entry.get(f"{prefix}{direction}{index}"):
            return group if "paramType" in group else group | {"paramType": kind}
    return {}


def _tensor_groups(entry: InfoEntry, direction: Direction) -> Iterator[dict[str, str]]:
    index = 0
    while group := _tensor_group(entry, direction, index):
        yield group
        index += 1


def _from_entries(draft: Draft) -> Prototype:
    """The fullest entry's signature, or the commonest of several."""
    outlines = {soc: _outline(entry) for soc, entry in draft.entries.items()}
    counts = Counter(outlines.values())
    fullest = max(outlines, key=lambda soc: (*map(len, outlines[soc]), counts[outlines[soc]]))
    entry, at = draft.entries[fullest], draft.origin

    inputs, outputs = _kinds_by_name(entry, "input"), _kinds_by_name(entry, "output")
    listed = attr_names(entry)
    attrs = zip(_usable_names(listed, "attr"), listed, strict=True)
    return Prototype(
        inputs=tuple(Input(name, at, kind) for name, kind in inputs.items()),
        outputs=tuple(
            Output(name, at, kind, alias=name if name in inputs else None)
            for name, kind in outputs.items()
        ),
        attrs=tuple(_attr(name, entry[f"attr_{own}"], at) for name, own in attrs),
    )


def _outline(entry: InfoEntry) -> tuple[tuple[object, ...], ...]:
    """The inputs, outputs and attributes, in a form that can be counted."""
    return (
        tuple(_kinds_by_name(entry, "input").items()),
        tuple(_kinds_by_name(entry, "output").items()),
        tuple((name, *entry[f"attr_{name}"].items()) for name in attr_names(entry)),
    )


def _kinds_by_name(entry: InfoEntry, direction: Direction) -> dict[str, TensorKind]:
    groups = list(_tensor_groups(entry, direction))
    names = _usable_names((group.get("name", "") for group in groups), direction)
    kinds = (_KINDS.get(group["paramType"], "required") for group in groups)
    return dict(zip(names, kinds, strict=True))


def _usable_names(names: Iterable[str], fallback: str) -> list[str]:
    """Distinct identifiers. Where one is not the entry's own, `info` restores that."""
    usable: list[str] = []
    for name in names:
        word = re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII) or fallback
        while word in usable:
            word += "_"
        usable.append(word)
    return usable


def _attr(name: str, settings: dict[str, str], at: Location) -> Attr:
    attr_type = _ATTR_TYPE_NAMES.get(settings["type"], "string")
    text = settings.get("defaultValue")
    default = None if text is None else from_info_text(attr_type, text)
    required = settings.get("paramType", "required" if text is None else "optional") == "required"
    attr = Attr(name, attr_type, at, required, default)

    listed = settings.get("value", "all")
    values = tuple(from_info_text(attr_type, word) for word in split_list(listed))
    is_restatable = attr_type in ("int", "float", "bool", "string") and None not in values
    if listed != "all" and is_restatable and ",".join(map(to_info_text, values)) == listed:
        return replace(attr, values=values) if default in (None, *values) else attr
    return attr
