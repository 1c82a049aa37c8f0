"""All that a host library registers for an operator."""

from typing import Any

from msgspec.structs import replace

from opbuild.model.diagnostic import Location
from opbuild.model.names import snake_case
from opbuild.model.prototype import Attr, TensorKind
from opbuild.model.record import Record
from opbuild.model.tiling import DEFAULT_MAX_TILING_BYTES
from opbuild.native.host.attributes import decode_attr
from opbuild.native.host.definition import OpDefinition, Param, read_definition
from opbuild.native.host.stand_in import text
from opbuild.native.host.tiling_structs import TilingStruct
from opbuild.native.places import author_path

_KINDS: dict[bytes, TensorKind] = {
    b"required": "required",
    b"optional": "optional",
    b"dynamic": "dynamic",
}


class PortDeclaration(Record, frozen=True):
    name: str
    kind: TensorKind
    # REG_OP's second argument as it was written, such as `TensorType({DT_FLOAT})`.
    types: str = ""


class HostOperator(Record, frozen=True):
    type: str
    # Where each part is registered. The parts are opdef, proto, verify, infer_graph
    # (INFER_FUNC_REG), infer_format, infer_shape, infer_range, infer_dtype, tiling, tiling_parse,
    # simplified_key, execute, and OpDef's check functions such as check_supported.
    parts: dict[str, Location]
    # From the REG_OP, or else the OpDef. Private attributes come last, and one that has no
    # default has the type "".
    inputs: tuple[PortDeclaration, ...]
    outputs: tuple[PortDeclaration, ...]
    attrs: tuple[Attr, ...]
    definition: OpDefinition | None
    # REGISTER_TILING_DATA_CLASS: by tiling key, and under None for all other keys.
    tiling_structs: dict[int | None, TilingStruct]
    max_tiling_bytes: int
    # Positions in the prototype.
    infer_values: tuple[int, ...]
    tiling_values: tuple[int, ...]
    host_inputs: tuple[int, ...]
    computed_outputs: tuple[int, ...]
    placements: tuple[str, ...]

    @property
    def has_prototype(self) -> bool:
        return "proto" in self.parts or "opdef" in self.parts

    def tiling_struct(self, key: int) -> TilingStruct | None:
        return self.tiling_structs.get(key) or self.tiling_structs.get(None)


def read_operator(
    op_type: str, raw: dict[str, Any], structs: dict[str, TilingStruct], main_file: str
) -> HostOperator:
    parts = {
        part: Location(author_path(text(place[0])) or main_file, place[1])
        if place
        else Location(main_file)
        for part, place in raw["parts"].items()
    }
    definition = read_definition(op_type, raw["opdef"], parts["opdef"]) if "opdef" in raw else None
    def_inputs = definition.base.inputs if definition else ()
    def_outputs = definition.base.outputs if definition else ()
    if "proto" in raw:
        inputs = _proto_ports(raw["proto"], is_input=True)
        outputs = _proto_ports(raw["proto"], is_input=False)
        attrs = _proto_attrs(raw["proto"], parts["proto"])
        # REG_OP cannot say that an output is optional.
        optional = {param.name for param in def_outputs if param.kind == "optional"}
        outputs = tuple(replace(o, kind="optional") if o.name in optional else o for o in outputs)
    else:
        inputs, outputs = _def_ports(def_inputs), _def_ports(def_outputs)
        attrs = definition.attrs if definition else ()

    settings = raw["settings"]
    location = next(iter(parts.values()))
    private = tuple(
        _private_attr(name, attr, location)
        for name, attr in settings.get("private_attrs", {}).items()
    )
    own_structs = _structs_of(op_type, structs)
    # An Ascend C kernel's buffer is as large as its struct.
    sizes = [struct.size_bytes for struct in own_structs.values()]

    def positions(key: str, flags: list[bool]) -> tuple[int, ...]:
        return tuple(sorted({*settings.get(key, ()), *(i for i, flag in enumerate(flags) if flag)}))

    return HostOperator(
        type=op_type,
        parts=parts,
        inputs=inputs,
        outputs=outputs,
        attrs=attrs + private,
        definition=definition,
        tiling_structs=own_structs,
        max_tiling_bytes=max([settings.get("max_tiling_bytes", DEFAULT_MAX_TILING_BYTES), *sizes]),
        infer_values=positions("infer_values", [p.value_read_by == "infer" for p in def_inputs]),
        tiling_values=positions("tiling_values", [p.value_read_by == "tiling" for p in def_inputs]),
        host_inputs=positions("host_inputs", []),
        computed_outputs=positions(
            "computed_outputs", [p.shape_depends_on_compute for p in def_outputs]
        ),
        placements=tuple(map(text, settings.get("placements", [b"host"]))),
    )


def _def_ports(params: tuple[Param, ...]) -> tuple[PortDeclaration, ...]:
    return tuple(PortDeclaration(param.name, param.kind) for param in params)


def _proto_ports(proto: dict[str, Any], *, is_input: bool) -> tuple[PortDeclaration, ...]:
    return tuple(
        PortDeclaration(text(port["name"]), _KINDS[port["kind"]], text(port["types"]))
        for port in proto["ports"]
        if port["is_input"] == is_input
    )


def _proto_attrs(proto: dict[str, Any], location: Location) -> tuple[Attr, ...]:
    attrs = []
    for attr in proto["attrs"]:
        name = text(attr["name"])
        attr_type = snake_case(text(attr["type"]).replace("Ascend", ""))
        default = decode_attr(attr_type, proto["defaults"].get(name, {}).get("value"))
        attrs.append(Attr(name, attr_type, location, attr["required"], default))
    return tuple(attrs)


def _private_attr(name: str, raw: dict[str, Any], location: Location) -> Attr:
    attr_type = text(raw["type"])
    default = decode_attr(attr_type, raw["default"])
    return Attr(name, attr_type, location, default is None, default, private=True)


def _structs_of(op_type: str, structs: dict[str, TilingStruct]) -> dict[int | None, TilingStruct]:
    found: dict[int | None, TilingStruct] = {}
    for name, struct in structs.items():
        owner, _, key = name.rpartition("_")
        if name == op_type:
            found[None] = struct
        elif owner == op_type and key.isdecimal():
            found[int(key)] = struct
    return found
