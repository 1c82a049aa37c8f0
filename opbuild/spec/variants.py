"""Multiplies `variants` out into the columns of the information library."""

import math
from collections.abc import Iterable
from itertools import product
from typing import cast

from opbuild.model.diagnostic import Location, suggest
from opbuild.model.dtypes import DTYPES, canonical_dtype
from opbuild.model.formats import FORMATS, canonical_format
from opbuild.model.prototype import Attr, Prototype
from opbuild.model.variants import Variant
from opbuild.spec.node import Node
from opbuild.spec.reading import Reading
from opbuild.spec.vocabulary import read_dtype, read_format

MAX_VARIANTS = 4096


def variant_names(declarations: Iterable[Node]) -> list[str]:
    distinct = {id(node.raw): node for node in declarations}.values()
    names = (name for node in distinct for table in node.each() for name in table.key_texts())
    return list(dict.fromkeys(names))


class VariantReader:
    """Reads the variants of one operator, whose tensors say which are dtypes and which formats."""

    def __init__(self, reading: Reading, prototype: Prototype) -> None:
        self._reading = reading
        self._prototype = prototype
        # Whether a reported mistake explains why some variant has no value.
        self.is_damaged = False
        tensors = (*prototype.inputs, *prototype.outputs)
        self._dtypes = {t.dtype: t for t in tensors if t.dtype and t.dtype not in DTYPES}
        self._formats = {
            name: tensor
            for tensor in tensors
            for name in (tensor.format, tensor.unknownshape_format)
            if name and name not in FORMATS
        }

    def read(self, node: Node | None, base: list[Variant]) -> list[Variant]:
        """The variants that `node` declares. Names that it leaves out keep `base`'s values."""
        if node is None:
            return base
        variants: list[Variant] = []
        for table in node.each():
            if not table.raw.value and base[0] and self._reading.lost_names.isdisjoint(base[0]):
                message = "these variants are empty, so the SoC would get all those of op.yaml"
                hint = "list the values that this SoC supports, or remove `variants`"
                self._reading.report("empty-overlay", table.location, message, hint)
            choices = {
                name: self._choices(name, values)
                for name, values in table.fields().items()
                if self._is_used(name, values)
            }
            if self._is_too_many(len(variants) + math.prod(map(len, choices.values())), table):
                return base
            partials = [dict(zip(choices, row, strict=True)) for row in product(*choices.values())]
            if base[0].keys() <= choices.keys():
                variants += partials
                continue
            for partial in partials:
                variants += _complete(partial, base)
                if self._is_too_many(len(variants), table):
                    return base
        return _distinct(variants)

    def resolve(self, variants: list[Variant], soc: str, at: Location) -> list[Variant]:
        """Gives every name that a tensor uses a value in every variant."""
        type_attrs = {attr.name: attr for attr in self._prototype.attrs if attr.type == "type"}
        for name, tensor in (self._dtypes | self._formats).items():
            if all(name in variant for variant in variants):
                continue
            values = self._values_of(type_attrs[name], variants) if name in type_attrs else ()
            if not values:
                message = f"'{name}', which {tensor.name} uses, has no value on {soc}"
                hint = f"give '{name}' its values in each mapping under `variants`"
                if not self.is_damaged:
                    self._reading.report("missing-variant", at, message, hint)
                values = ("ND",) if name in self._formats else ("float16",)
            variants = _distinct({name: value} | v for v in variants for value in values)
        return variants

    def are_whole(self, variants: list[Variant]) -> bool:
        names = self._dtypes.keys() | self._formats.keys()
        return all(names <= variant.keys() for variant in variants)

    def _values_of(self, attr: Attr, variants: list[Variant]) -> tuple[str, ...]:
        """A `type` attribute that lists no values takes every dtype that the operator names."""
        named = [
            attr.default,
            *(value for variant in variants for value in variant.values()),
            *(tensor.dtype for tensor in (*self._prototype.inputs, *self._prototype.outputs)),
        ]
        return attr.values or tuple(dict.fromkeys(name for name in named if name in DTYPES))

    def _choices(self, name: str, node: Node) -> list[str]:
        is_format = name in self._formats
        names = list(map(canonical_format if is_format else canonical_dtype, node.texts()))
        if None not in names and self._reading.release.missing_names.isdisjoint(names):
            return cast("list[str]", names)
        read = read_format if is_format else read_dtype
        return [read(self._reading, item.text, item.location) for item in node.each()]

    def _is_used(self, name: str, node: Node) -> bool:
        if name in self._dtypes and name in self._formats:
            message = f"variant '{name}' is used as a dtype and as a format"
            self._reading.report("bad-variant", node.key_location, message, "use two variants")
        elif name not in self._dtypes and name not in self._formats:
            used = [*self._dtypes, *self._formats]
            hint = suggest(name, used) if used else f"write `dtype: {name}` on a tensor"
            message = f"no tensor uses variant '{name}'"
            if name not in self._reading.lost_names:
                self._reading.report("unused-variant", node.key_location, message, hint)
            self.is_damaged = True
            return False
        return True

    def _is_too_many(self, count: int, table: Node) -> bool:
        if count > MAX_VARIANTS:
            message = f"these variants multiply out to more than {MAX_VARIANTS} columns"
            hint = "list the combinations that are needed, as a list of mappings"
            self._reading.report("limit", table.location, message, hint)
            self.is_damaged = True
        return count > MAX_VARIANTS


def _complete(partial: Variant, base: list[Variant]) -> list[Variant]:
    """Takes the missing names from the base variants that agree with `partial`, or from all."""
    agreeing = [variant for variant in base if partial.items() <= variant.items()]
    return _distinct(variant | partial for variant in agreeing or base)


def _distinct(variants: Iterable[Variant]) -> list[Variant]:
    return list({frozenset(variant.items()): variant for variant in variants}.values())
