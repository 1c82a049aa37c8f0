"""The `info` settings that turn the entry which op.yaml gives into the one that was imported."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from opbuild.model.dtypes import canonical_dtype
from opbuild.model.formats import canonical_format
from opbuild.model.info import COLUMN_KEYS, InfoEntry, split_list
from opbuild.spec.attr_values import from_info_text
from opbuild.spec.overrides import TENSOR_SETS, Settings, groups_named, with_settings

_PARALLEL_KEYS = (*COLUMN_KEYS, "sub_format", "for_bin_dtype", "for_bin_format")
_NUMERIC_ATTRS = {"int": "int", "float": "float", "bool": "bool"}
_NUMERIC_LISTS = {"listInt": "list_int", "listFloat": "list_float", "listBool": "list_bool"}


def content_of(entry: InfoEntry) -> InfoEntry:
    """An entry without what carries no meaning: other spellings, and repeated columns."""
    content = {name: dict(settings) for name, settings in entry.items() if settings}
    lists: dict[tuple[str, str], tuple[str, ...]] = {}
    for name in groups_named(content, "tensors"):
        for key in _PARALLEL_KEYS:
            if text := content[name].get(key):
                lists[name, key] = canonical_words(key, text)
    width = max(map(len, lists.values()), default=0)
    parallel = [place for place, words in lists.items() if len(words) == width]
    rows = dict.fromkeys(zip(*(lists[place] for place in parallel), strict=True))
    lists |= dict(zip(parallel, zip(*rows, strict=True), strict=True))
    for (name, key), words in lists.items():
        content[name][key] = ",".join(words)
    # The build adds this mark, as the vendor's does.
    if content.get("opInfo", {}).get("opKernelLib") == "CUSTAICPUKernel":
        content["opInfo"].pop("userDefined", None)
    return content


@lru_cache(maxsize=8192)
def canonical_words(key: str, text: str) -> tuple[str, ...]:
    canonical = canonical_format if "format" in key else canonical_dtype
    return tuple(canonical(word) or word for word in split_list(text))


def differences(actual: InfoEntry, wanted: InfoEntry) -> Iterator[tuple[str, str | None]]:
    for name, settings in actual.items():
        if name not in wanted and settings:
            yield name, None
    for name, settings in wanted.items():
        have = actual.get(name, {})
        if have != settings:
            for key in settings | have:
                if not _is_same(key, have, settings):
                    yield f"{name}.{key}", settings.get(key)


def _is_same(key: str, have: dict[str, str], wanted: dict[str, str]) -> bool:
    first, second = have.get(key), wanted.get(key)
    if first == second or first is None or second is None:
        return first == second
    if key in COLUMN_KEYS or (key == "type" and "paramType" not in wanted):
        return canonical_words(key, first) == canonical_words(key, second)
    if key != "defaultValue":
        return False
    kinds = _NUMERIC_LISTS if first[:1] == second[:1] == "[" else _NUMERIC_ATTRS
    kind = kinds.get(wanted.get("type", ""))
    value = from_info_text(kind, first) if kind else None
    return kind is not None and value is not None and value == from_info_text(kind, second)


def settings_between(plain: InfoEntry, wanted: InfoEntry, inherited: Settings) -> Settings:
    """What a SoC must say after the `inherited` settings, in few lines."""
    entry = with_settings(plain, inherited)
    remaining = dict(differences(entry, wanted))
    if wide := _wide_settings(entry, wanted, remaining):
        return wide | dict(differences(with_settings(entry, wide), wanted))
    return remaining


class _WideSetting(NamedTuple):
    name: str
    text: str | None
    saved_lines: int


def _wide_settings(entry: InfoEntry, wanted: InfoEntry, remaining: Settings) -> Settings:
    """Settings for all inputs, all outputs or all tensors, where those save lines."""
    if not groups_named(wanted, "tensors"):
        return {"tensors": None} if groups_named(entry, "tensors") else {}

    def widen(scope: str, key: str) -> _WideSetting:
        # A group that is about to be removed takes any value.
        groups = [group for group in groups_named(entry, scope) if group in wanted]
        texts = Counter(wanted[group].get(key) for group in groups)
        [(text, users)] = texts.most_common(1) or [(None, 0)]
        lines_before = sum(f"{group}.{key}" in remaining for group in groups)
        lines_after = 1 + len(groups) - users
        return _WideSetting(f"{scope}.{key}", text, lines_before - lines_after)

    names = (name for name in remaining if name.startswith(TENSOR_SETS["tensors"]))
    counts = Counter(name.partition(".")[2] for name in names)
    settings: Settings = {}
    for key in (key for key, count in counts.items() if key and count > 1):
        whole = widen("tensors", key)
        sides = [
            side for side in (widen("inputs", key), widen("outputs", key)) if side.saved_lines > 0
        ]
        is_better = whole.saved_lines >= max(sum(side.saved_lines for side in sides), 1)
        settings |= {each.name: each.text for each in ([whole] if is_better else sides)}
    return settings


def shared_settings(by_soc: Mapping[str, Settings]) -> Settings:
    """The settings that most of the SoCs' distinct entries have."""
    distinct = dict.fromkeys(tuple(settings.items()) for settings in by_soc.values())
    counts = Counter(setting for settings in distinct for setting in settings)
    # A group is removed only where all agree, since a SoC would have to restate all of it.
    shared = {
        name: text
        for (name, text), count in counts.items()
        if count == len(distinct) or (2 * count > len(distinct) and "." in name)
    }
    is_wide = {name: name.partition(".")[0] in TENSOR_SETS for name in shared}
    return {name: shared[name] for name in sorted(shared, key=lambda name: not is_wide[name])}
