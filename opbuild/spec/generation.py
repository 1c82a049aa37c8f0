"""Reads the `generate` block of tests.yaml."""

from collections.abc import Iterable
from typing import Any

from opbuild.expr import check_operator
from opbuild.model.cases import SPECIAL_KINDS, Generation, with_bounds
from opbuild.model.operator import Operator
from opbuild.model.prototype import ANY_DIMS, Attr
from opbuild.spec.attr_values import check_allowed, read_attr_value
from opbuild.spec.node import Node, fields_of
from opbuild.spec.reading import Reading
from opbuild.spec.tolerances import read_tolerances
from opbuild.spec.vocabulary import known_names

# The schema takes 1e6 for an integer, and YAML gives it as a float.
_SETTINGS: dict[str, type] = {"count": int, "elements": int, "empty": bool}
_VALUES_OF_A_RANGE = 5


def read_generation(reading: Reading, node: Node | None, operator: Operator) -> Generation:
    prototype = operator.prototype
    if node is None or prototype is None:
        return Generation()
    fields = node.fields()
    patterns = [tensor.pattern.dims for tensor in prototype.inputs if tensor.pattern]
    dims = [
        dim for pattern in patterns for dim in pattern if isinstance(dim, str) and dim != ANY_DIMS
    ]
    inputs = [tensor.name for tensor in prototype.inputs]
    attrs = {attr.name: attr for attr in prototype.attrs}

    def given(key: str, names: Iterable[str], kind: str) -> dict[str, Node]:
        return known_names(reading, fields_of(fields, key), names, f"{operator.type} has no {kind}")

    generation = Generation(
        dims={name: item.expression() for name, item in given("dims", dims, "dim").items()},
        ranges={name: item.expression() for name, item in given("ranges", inputs, "input").items()},
        attrs={
            name: _read_choices(reading, attrs[name], item)
            for name, item in given("attrs", attrs, "attribute").items()
        },
        special=_read_special(fields.get("special")),
        tolerance=read_tolerances(reading, fields.get("tolerance"), operator),
        **{key: kind(fields[key].value) for key, kind in _SETTINGS.items() if key in fields},
    )
    if generation.dims or generation.ranges:
        mistakes = check_operator(with_bounds(operator, generation), reading.lost_names)
        reading.diagnostics += (item for item in mistakes if item.location.file == node.file)
    return generation


def _read_special(node: Node | None) -> tuple[str, ...] | None:
    if node is None:
        return None
    if node.is_list:
        return tuple(node.texts())
    return SPECIAL_KINDS if node.value else ()


def _read_choices(reading: Reading, attr: Attr, node: Node) -> tuple[Any, ...]:
    items = node.fields()["range"].each() if node.is_mapping else node.each()
    values = [read_attr_value(reading, attr.name, attr.type, item) for item in items]
    if None in values:
        return ()
    if node.is_mapping:
        low, high = values
        if attr.type not in ("int", "float") or isinstance(low, str) or isinstance(high, str):
            message = f"'{attr.name}' cannot have this range"
            reading.report("bad-value", node.location, message, "list the values to try")
            return ()
        steps = (
            low + (high - low) * step / (_VALUES_OF_A_RANGE - 1)
            for step in range(_VALUES_OF_A_RANGE)
        )
        values = list(dict.fromkeys(round(step) if attr.type == "int" else step for step in steps))
    for value in values:
        check_allowed(reading, attr, value, node.location)
    return tuple(values)
