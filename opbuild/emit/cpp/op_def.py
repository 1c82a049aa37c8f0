"""The OpDef class, from which the vendor's op_build can derive the same information library."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from opbuild.emit.cpp import literals
from opbuild.emit.cpp.host_operator import HostOperator
from opbuild.emit.cpp.rendering import render
from opbuild.model import info
from opbuild.model.dtype_attrs import as_integers
from opbuild.model.dtypes import canonical_dtype
from opbuild.model.formats import canonical_format
from opbuild.model.operator import AICPU, SocConfig
from opbuild.model.prototype import Attr, Output, Tensor
from opbuild.model.releases import release_of

_ATTR_SETTERS = {
    **{name: literals.camel_case(name) for name in ("int", "float", "bool", "string")},
    **{name: literals.camel_case(name) for name in ("list_int", "list_float", "list_bool")},
    "list_list_int": "ListListInt",
}
_TENSOR_GROUP = re.compile(r"(in|out)put\d+")
_KEYS_WITH_SETTERS = {
    *("name", "paramType", "dtype", "format", "unknownshape_format"),
    *("valueDepend", "outputShapeDependOnCompute"),
}


class _Param(NamedTuple):
    call: str
    setters: tuple[str, ...]


class _Config(NamedTuple):
    soc: str
    # Empty where the OpDef's own tensors hold.
    params: list[_Param]
    settings: list[tuple[str, str]]


def op_def_sources(op: HostOperator, cann: tuple[int, int]) -> dict[str, str]:
    """Nothing for an operator with no AI Core entry, or with an attribute that OpDef lacks."""
    socs = [config for config in op.operator.socs if config.soc != AICPU]
    declared = [as_integers(attr) for attr in op.public_attrs]
    if not socs or any(attr.type not in _ATTR_SETTERS for attr in declared):
        return {}
    first = min(socs, key=lambda config: config.from_overlay)
    base, base_groups = _params(op, first), _tensor_groups(first)
    sources, added = {}, []
    for soc in socs:
        params = base if _tensor_groups(soc) == base_groups else _params(op, soc)
        config = _Config(soc.soc, params if params != base else [], list(_settings(soc)))
        # The macro pastes the SoC's name into identifiers.
        if soc.from_overlay and release_of(cann).has_overlay_macro and soc.soc.isidentifier():
            sources[f"op_def_{soc.soc}.cpp"] = render("op_def_overlay.cpp", op=op, config=config)
        else:
            added.append(config)
    attrs = [_attr(op, attr) for attr in declared]
    return {"op_def.cpp": render("op_def.cpp", op=op, params=base + attrs, configs=added)} | sources


def _tensor_groups(config: SocConfig) -> dict[str, dict[str, str]]:
    return {name: group for name, group in config.entry.items() if _TENSOR_GROUP.fullmatch(name)}


def _params(op: HostOperator, config: SocConfig) -> list[_Param]:
    """CANN resets what a config does not restate, so each tensor is stated whole."""
    groups = _tensor_groups(config).values()
    width = max((len(info.split_list(group.get("dtype", ""))) for group in groups), default=0)
    ports = [("input", index, tensor) for index, tensor in enumerate(op.prototype.inputs)]
    outputs = [("output", index, tensor) for index, tensor in enumerate(op.prototype.outputs)]
    params = []
    for position, (direction, index, tensor) in enumerate([*ports, *outputs]):
        # A config cannot drop a tensor, so one that the entry omits repeats a dtype of its own.
        omitted = {
            "dtype": ",".join(op.dtypes_at(position)[:1] * width or ["float32"] * width),
            "format": ",".join(["ND"] * width),
        }
        group = config.entry.get(f"{direction}{index}", omitted)
        call = f"{direction.title()}({literals.string(tensor.cann_name)})"
        params.append(_Param(call, tuple(_tensor_setters(op, tensor, group))))
    return params


def _tensor_setters(op: HostOperator, tensor: Tensor, group: dict[str, str]) -> Iterator[str]:
    yield f"ParamType({tensor.kind.upper()})"
    if dtypes := info.split_list(group.get("dtype", "")):
        yield f"DataType({{{', '.join(literals.dtype(canonical_dtype(d)) for d in dtypes)}}})"
    for key, setter in (("format", "Format"), ("unknownshape_format", "UnknownShapeFormat")):
        if formats := info.split_list(group.get(key, "")):
            names = (f"ge::FORMAT_{canonical_format(name) or 'RESERVED'}" for name in formats)
            yield f"{setter}({{{', '.join(names)}}})"
    if isinstance(tensor, Output):
        yield from ["OutputShapeDependOnCompute()"] if tensor.max_shape else []
        return
    if op.prototype.takes_copied_inputs:
        yield "AutoContiguous()"
    if (option := group.get("valueDepend")) in ("optional", "required"):
        scope = ", DependScope::TILING" if tensor.name in op.dependencies.tiling else ""
        yield f"ValueDepend({str(option).upper()}{scope})"


def _settings(config: SocConfig) -> Iterator[tuple[str, str]]:
    for name, group in config.entry.items():
        if name == "attr" or name.startswith("attr_"):
            continue
        for key, value in group.items():
            has_setter = key in _KEYS_WITH_SETTERS or (key, value) == ("shape", "all")
            if not (has_setter and _TENSOR_GROUP.fullmatch(name)):
                yield f"{name}.{key}", value


def _attr(op: HostOperator, attr: Attr) -> _Param:
    argument = "" if attr.required else literals.attr_value(attr.type, op.default(attr))
    kind = "REQUIRED" if attr.required else "OPTIONAL"
    setters = (f"AttrType({kind})", f"{_ATTR_SETTERS[attr.type]}({argument})")
    return _Param(f"Attr({literals.string(attr.name)})", setters)
