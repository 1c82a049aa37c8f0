"""Checks that an INI overlay describes the operator that op.yaml declares."""

import math
from collections.abc import Sequence
from typing import Any

from opbuild.model.dtype_attrs import as_integers
from opbuild.model.dtypes import DTYPES, canonical_dtype
from opbuild.model.info import Direction, attr_names, split_list, tensor_groups
from opbuild.model.prototype import ATTR_TYPES, Attr, Prototype, Tensor
from opbuild.spec.attr_values import from_info_text, to_info_text
from opbuild.spec.ini_file import Section
from opbuild.spec.reading import Reading


def check_agreement(reading: Reading, section: Section, prototype: Prototype) -> None:
    comparison = _Comparison(reading, section)
    comparison.tensors("input", prototype.inputs)
    comparison.tensors("output", prototype.outputs)
    comparison.attrs([as_integers(attr) for attr in prototype.attrs if not attr.private])


class _Comparison:
    def __init__(self, reading: Reading, section: Section) -> None:
        self._reading = reading
        self._section = section
        # The first tensor to use each variant, and its dtype list.
        self._variants: dict[str, tuple[str, list[str | None]]] = {}

    def tensors(self, direction: Direction, declared: Sequence[Tensor]) -> None:
        groups = list(tensor_groups(self._section.entry, direction))
        for index, (settings, tensor) in enumerate(zip(groups, declared, strict=False)):
            group = f"{direction}{index}"
            if settings.get("name") == tensor.name or self._expect(group, "name", tensor.cann_name):
                self._expect(group, "paramType", tensor.kind)
                self._dtypes(group, tensor, split_list(settings.get("dtype", "")))
        for index in range(len(declared), len(groups)):
            self._differ(f"{direction}{index}", "name", f"op.yaml has no {direction}{index}")
        for tensor in declared[len(groups) :]:
            if tensor.kind != "optional":
                self._differ("", None, f"{direction} '{tensor.name}' of op.yaml is missing")

    def attrs(self, declared: Sequence[Attr]) -> None:
        names = attr_names(self._section.entry)
        expected = [attr.name for attr in declared]
        omits_required = any(attr.required for attr in declared[len(names) :])
        if names != expected[: len(names)] or omits_required:
            listed, wanted = (",".join(items) or "none" for items in (names, expected))
            self._differ("attr", "list", f"the attributes are {listed}, but op.yaml has {wanted}")
        for attr in declared:
            group = f"attr_{attr.name}"
            if attr.name in names and group in self._section.entry:
                self._expect(group, "paramType", "required" if attr.required else "optional")
                if self._expect(group, "type", ATTR_TYPES[attr.type]):
                    self._default(group, attr)

    def _dtypes(self, group: str, tensor: Tensor, words: list[str]) -> None:
        dtypes = [canonical_dtype(word) for word in words]
        if tensor.dtype is None or not dtypes or None in dtypes:
            return
        if tensor.dtype in DTYPES:
            if set(dtypes) != {tensor.dtype}:
                self._differ(group, "dtype", f"{tensor.name} is always {tensor.dtype} in op.yaml")
            return
        first, expected = self._variants.setdefault(tensor.dtype, (tensor.name, dtypes))
        if len(dtypes) == len(expected) and dtypes != expected:
            message = f"{tensor.name} and {first} differ, but both are {tensor.dtype} in op.yaml"
            self._differ(group, "dtype", message)

    def _default(self, group: str, attr: Attr) -> None:
        text = self._section.entry[group].get("defaultValue")
        if text is None or attr.default is None:
            return
        value = from_info_text(attr.type, text)
        if value is not None and not _is_same(value, attr.default):
            message = f"{attr.name} defaults to {text}, but to {to_info_text(attr.default)}"
            self._differ(group, "defaultValue", f"{message} in op.yaml")

    def _expect(self, group: str, key: str, expected: str) -> bool:
        actual = self._section.entry[group].get(key, expected)
        if actual != expected:
            self._differ(group, key, f"{group}.{key} is '{actual}', but op.yaml has '{expected}'")
        return actual == expected

    def _differ(self, group: str, key: str | None, message: str) -> None:
        hint = "make the two agree; an INI may only omit trailing optional inputs and attributes"
        self._reading.report("ini-mismatch", self._section.locate(group, key), message, hint)


def _is_same(written: Any, declared: Any) -> bool:
    if isinstance(declared, list):
        return len(written) == len(declared) and all(map(_is_same, written, declared))
    if isinstance(declared, float):
        # The vendor's tools write six digits.
        return math.isclose(written, declared, rel_tol=1e-5)
    return declared in (written, str(written))
