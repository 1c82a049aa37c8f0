"""Writes a case as the tests.yaml entry that repeats it."""

from textwrap import indent
from typing import Any

import yaml

from opbuild.model.cases import Case, TensorData, number_in
from opbuild.model.prototype import Prototype


def tests_yaml_entry(case: Case, prototype: Prototype, soc: str, name: str) -> str:
    """Indented to go under `cases:`."""
    tensors = (*prototype.inputs, *prototype.outputs)
    dynamic = {tensor.name for tensor in tensors if tensor.kind == "dynamic"}
    inputs = {
        tensor: [_data(item) for item in items] if tensor in dynamic else _data(items[0])
        for tensor, items in case.inputs.items()
    }
    variant = {choice.name: choice.values[0] for choice in case.variant}
    lines = [f"{name.replace('-', '_')}:", "  inputs:" + ("" if inputs else " {}")]
    lines += [f"    {tensor}: {_flow(data)}" for tensor, data in inputs.items()]
    settings = {
        "attrs": case.attrs,
        "variant": variant,
        "socs": [soc],
        "tolerance": _tolerance(case),
    }
    for key, value in settings.items():
        if value != {}:
            lines.append(f"  {key}: {_flow(value)}")
    return indent("\n".join([*lines, f"  seed: {case.seed}"]), "  ")


def _data(data: TensorData) -> dict[str, Any]:
    fields: dict[str, Any] = {"shape": list(data.shape or ())}
    if data.value is not None:
        fields["value"] = data.numbers
    if data.range is not None:
        fields["range"] = list(data.range)
    if data.is_logarithmic:
        fields["scale"] = "log"
    if data.is_sorted:
        fields["sorted"] = True
    if data.is_distinct:
        fields["distinct"] = True
    if data.mix:
        fields |= {"mix": list(map(number_in, data.mix)), "share": data.share}
    return fields | ({"special": True} if data.special else {})


def _tolerance(case: Case) -> Any:
    by_subject: dict[str, Any] = {}
    for each in case.tolerance:
        parts = {"rtol": each.rtol, "atol": each.atol}
        parts = {name: amount for name, amount in parts.items() if amount is not None}
        if subject := each.output or each.dtype:
            by_subject[subject] = parts or each.number
        elif parts:
            by_subject |= parts
        else:
            return each.number
    return by_subject


def _flow(value: Any) -> str:
    text = yaml.safe_dump(value, default_flow_style=True, sort_keys=False, width=10**6)
    return text.removesuffix("...\n").strip()
