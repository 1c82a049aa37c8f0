"""Reads the inputs, outputs, attributes and rules of op.yaml."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from msgspec.structs import replace

from opbuild.model.diagnostic import suggest
from opbuild.model.dtypes import canonical_dtype
from opbuild.model.expression import Binding, Expression
from opbuild.model.formats import PLAIN_FORMATS, canonical_format
from opbuild.model.names import python_name
from opbuild.model.prototype import (
    ANY_DIMS,
    Attr,
    Check,
    Handle,
    Input,
    Output,
    Prototype,
    ShapePattern,
    ShapeRule,
    Tensor,
)
from opbuild.spec.attr_values import check_allowed, read_attr_value
from opbuild.spec.node import Fields, Node, expression_of, fields_of, items_of, text_of, value_of
from opbuild.spec.reading import Reading
from opbuild.spec.vocabulary import read_dtype, read_format

_COMPREHENSION_BODY = re.compile(r"[^()\[\]]*(\([^()]*\)[^()\[\]]*)* for .+ in .+")


def read_prototype(reading: Reading, fields: Fields, variants: Collection[str]) -> Prototype:
    attrs = tuple(read_attr(reading, *item) for item in fields_of(fields, "attrs").items())
    type_attrs = [attr.name for attr in attrs if attr.type == "type"]
    tensors = _TensorReader(reading, dtype_names=[*variants, *type_attrs], format_names=variants)
    inputs = tuple(tensors.input(*item) for item in fields_of(fields, "inputs").items())
    outputs = tuple(tensors.output(*item) for item in fields_of(fields, "outputs").items())
    _check_cann_names(reading, inputs)
    _check_cann_names(reading, outputs)
    prototype = Prototype(
        inputs=inputs,
        outputs=outputs,
        attrs=attrs,
        lets=read_lets(fields),
        checks=tuple(_read_check(rule.fields()) for rule in items_of(fields, "verify")),
        marks=expression_of(fields, "marks"),
    )
    if "kernel" not in fields and inputs and inputs[0].kind == "required" and prototype.is_untyped:
        return replace(prototype, outputs=tuple(_like(inputs[0], output) for output in outputs))
    return prototype


def _like(first: Input, output: Output) -> Output:
    """Where only shapes are declared, an output has the first input's dtype."""
    if output.infer_dtype or output.alias or not (output.shape or output.max_shape):
        return output
    dtype = Expression(f"{python_name(first.name)}.dtype", output.location)
    return replace(output, infer_dtype=dtype)


def _check_cann_names(reading: Reading, tensors: Sequence[Tensor]) -> None:
    """CANN names the tensors of a dynamic `x` x0, x1 and so on."""
    dynamic = {tensor.cann_name: tensor for tensor in tensors if tensor.kind == "dynamic"}
    first: dict[str, Tensor] = {}
    for tensor in tensors:
        name = tensor.cann_name
        other = first.setdefault(name, tensor)
        if other is not tensor:
            message = f"'{tensor.name}' and '{other.name}' are both the memory of input '{name}'"
            reading.report("name-clash", tensor.location, message, "keep one of the two in place")
        elif (other := dynamic.get(name.rstrip("0123456789"), tensor)) is not tensor:
            message = f"CANN gives the name '{name}' to a tensor of the dynamic '{other.name}' too"
            reading.report("name-clash", tensor.location, message, "rename one of them")


def read_lets(fields: Fields) -> tuple[Binding, ...]:
    return tuple(
        Binding(name, node.expression(), node.key_location)
        for name, node in fields_of(fields, "let").items()
    )


def _read_check(fields: Fields) -> Check:
    condition = fields["check"].expression()
    return Check(condition, text_of(fields, "message", f"{condition.text} must hold"))


def read_attr(reading: Reading, name: str, node: Node) -> Attr:
    fields = node.fields()
    attr_type = fields["type"].text
    item_type = attr_type.replace("list_", "")
    values = [read_attr_value(reading, name, item_type, v) for v in items_of(fields, "values")]
    has_default = "default" in fields
    attr = Attr(
        name=name,
        type=attr_type,
        location=node.key_location,
        required=value_of(fields, "required", not has_default),
        default=(
            read_attr_value(reading, name, attr_type, fields["default"]) if has_default else None
        ),
        values=tuple(value for value in values if value is not None),
        private=value_of(fields, "private", False),
        doc=text_of(fields, "doc"),
    )
    if has_default:
        check_allowed(reading, attr, attr.default, fields["default"].location)
    return attr


def _read_shape_rule(node: Node | None) -> ShapeRule | None:
    if node is None:
        return None
    if not node.is_list:
        return ShapeRule(whole=node.expression())
    dims = tuple(item.expression() for item in node.each())
    # YAML takes the brackets of a comprehension for its own.
    if len(dims) == 1 and " for " in dims[0].text and _COMPREHENSION_BODY.fullmatch(dims[0].text):
        return ShapeRule(whole=Expression(f"[{dims[0].text}]", node.location))
    return ShapeRule(dims=dims)


def _read_handle(fields: Fields) -> Handle:
    shape = _read_shape_rule(fields["shape"])
    assert shape is not None
    return Handle(shape, fields["dtype"].expression())


class _TensorReader:
    def __init__(
        self, reading: Reading, dtype_names: Collection[str], format_names: Collection[str]
    ) -> None:
        self._reading = reading
        self._dtype_names = dtype_names
        self._format_names = format_names
        self._inputs: dict[str, Input] = {}

    def input(self, name: str, node: Node) -> Input:
        fields = node.fields()
        shape = fields.get("shape")
        self._inputs[name] = Input(
            **self._common(name, node, fields),
            pattern=self._pattern(shape) if shape and shape.is_list else None,
            equal_shape=shape.expression() if shape and not shape.is_list else None,
            on_host=value_of(fields, "on_host", False),
            value_read_by=value_of(fields, "value_read_by"),
            in_place=value_of(fields, "in_place", False),
        )
        return self._inputs[name]

    def output(self, name: str, node: Node) -> Output:
        fields = node.fields()
        common = self._common(name, node, fields)
        # To CANN, an output with an input's name is in place, whether or not it says so.
        aliased = self._aliased(fields["alias"]) if "alias" in fields else self._inputs.get(name)
        if aliased is not None and aliased.name != name:
            common.setdefault("dtype", aliased.dtype)
            common.setdefault("kind", "dynamic" if aliased.kind == "dynamic" else "required")
            common.setdefault("format", aliased.format)
        if "dtype" not in common and "infer_dtype" in fields:
            common["dtype"] = self._dtype_in(fields["infer_dtype"].text)
        if "count" in fields and common.get("kind") != "dynamic":
            at, hint = fields["count"].key_location, "add `kind: dynamic`, or remove `count`"
            self._reading.report("bad-value", at, f"'{name}' is one tensor, and has no count", hint)
        if aliased is not None:
            self._check_only_alias(name, node, aliased)
        return Output(
            **common,
            shape=_read_shape_rule(fields.get("shape")),
            max_shape=_read_shape_rule(fields.get("max_shape")),
            alias=aliased.name if aliased else None,
            prefilled=value_of(fields, "prefilled", False),
            infer_dtype=expression_of(fields, "infer_dtype"),
            infer_format=expression_of(fields, "infer_format"),
            count=expression_of(fields, "count"),
            handles=tuple(_read_handle(item.fields()) for item in items_of(fields, "handles")),
        )

    def _check_only_alias(self, name: str, node: Node, aliased: Input) -> None:
        message = f"output '{name}' is already the memory of input '{aliased.name}'"
        if aliased.in_place:
            hint = "remove `in_place`: the output shows what the kernel changed"
            self._reading.report("bad-value", node.key_location, message, hint)
        elif value_of(node.fields(), "prefilled"):
            hint = "remove `prefilled`: the output starts with the input's data"
            self._reading.report("bad-value", node.key_location, message, hint)

    def _common(self, name: str, node: Node, fields: Fields) -> dict[str, Any]:
        common = {"name": name, "location": node.key_location}
        for key in ("kind", "doc"):
            if key in fields:
                common[key] = fields[key].text
        if "dtype" in fields:
            common["dtype"] = self._dtype(fields["dtype"])
        for key in ("format", "unknownshape_format"):
            if key in fields:
                common[key] = self._format(fields[key])
        if "origin_format" in fields:
            common["origin_format"] = self._origin_format(fields["origin_format"])
        return common

    def _dtype(self, node: Node) -> str:
        if dtype := self._dtype_in(node.text):
            return dtype
        if node.text.removesuffix(".dtype") in self._reading.lost_names:
            return node.text
        return read_dtype(self._reading, node.text, node.location, self._dtype_names)

    def _dtype_in(self, text: str) -> str | None:
        """The dtype, variant or attribute that `text` names, also as an input's `x.dtype`."""
        if text in self._dtype_names:
            return text
        source = self._inputs.get(text.removesuffix(".dtype")) if "." in text else None
        return source.dtype if source else canonical_dtype(text.strip("'\""))

    def _format(self, node: Node) -> str:
        if node.text in self._format_names:
            return node.text
        if node.text in self._reading.lost_names:
            return canonical_format(node.text) or node.text
        return read_format(self._reading, node.text, node.location, self._format_names)

    def _origin_format(self, node: Node) -> str:
        name = read_format(self._reading, node.text, node.location)
        if name not in PLAIN_FORMATS:
            hint = f"choose from {', '.join(sorted(PLAIN_FORMATS))}"
            self._reading.report("bad-value", node.location, f"{name} is a storage format", hint)
        return name

    def _aliased(self, node: Node) -> Input | None:
        if node.text not in self._inputs and node.text not in self._reading.lost_names:
            message, hint = f"there is no input '{node.text}'", suggest(node.text, self._inputs)
            self._reading.report("unknown-name", node.location, message, hint)
        return self._inputs.get(node.text)

    def _pattern(self, node: Node) -> ShapePattern:
        dims: list[int | str] = []
        for item in node.each():
            dim = item.value
            if isinstance(dim, float):
                dim = int(dim)
            is_size = isinstance(dim, int) and 0 <= dim < 2**63
            is_name = isinstance(dim, str) and dim.isidentifier() and dim.isascii()
            if is_size or is_name or (dim == ANY_DIMS and dim not in dims):
                dims.append(dim)
                continue
            hint = "a pattern holds names, sizes and at most one '...'; use `verify` for the rest"
            self._reading.report("bad-pattern", item.location, f"'{dim}' is not a dim", hint)
        return ShapePattern(tuple(dims), node.location)
