"""An OpDef, with each SoC's config merged into it by CANN's rules."""

import itertools
import json
import math
from collections.abc import Sequence
from typing import Any, Literal

from opbuild.model.diagnostic import Location
from opbuild.model.dtypes import info_library_dtype
from opbuild.model.info import InfoEntry, op_build_group
from opbuild.model.names import snake_case
from opbuild.model.prototype import Attr, TensorKind
from opbuild.model.record import Record
from opbuild.native.host.attributes import decode_attr
from opbuild.native.host.enums import dtype_name, format_name, format_number
from opbuild.native.host.stand_in import text

MAX_COLUMNS = 100_000

# What the runtime recorded of one input or output.
_Raw = dict[str, Any]

# The enumerators of ops::Option, ops::FollowType and ops::DependScope.
_KINDS: dict[int, TensorKind] = {1: "optional", 2: "required", 3: "dynamic"}
_FOLLOWED = {0: ("dtypes", "formats", "shape"), 1: ("dtypes",), 2: ("formats",), 3: ("shape",)}
_SCOPES: tuple[Literal["infer", "tiling"], ...] = ("infer", "tiling")

# A config overwrites every other setting of a tensor, even by leaving it out.
_KEPT_UNLESS_RESTATED = (
    "dtypes",
    "formats",
    "unknown_shape_formats",
    "value_depend",
    "value_scope",
)


class Param(Record, frozen=True):
    name: str
    kind: TensorKind
    # A cell for each column. Either is empty where op_build would leave its line out.
    dtypes: tuple[str, ...]
    formats: tuple[str, ...]
    unknown_shape_formats: tuple[str, ...] = ()
    value_depend: TensorKind | None = None
    value_read_by: Literal["infer", "tiling"] | None = None
    # Follow: the input whose shape this output has.
    shape_of: str | None = None
    # Scalar or ScalarList: an aclnn call takes numbers here, and the kernel gets a tensor.
    is_scalar: bool = False
    is_scalar_list: bool = False
    # AutoContiguous and IgnoreContiguous: what aclnn does with a strided view.
    auto_contiguous: bool = False
    ignore_contiguous: bool = False
    shape_depends_on_compute: bool = False
    # InitValue: the runtime fills the output first. One number, or one for each column.
    init_values: tuple[int | float, ...] = ()
    doc: str = ""


class CoreConfig(Record, frozen=True):
    """The operator as one SoC sees it."""

    inputs: tuple[Param, ...]
    outputs: tuple[Param, ...]
    # Keys such as `dynamicFormat.flag`, in the order that they were set.
    settings: dict[str, str]
    from_overlay: bool = False
    # Why op_build would refuse this config. Its tensors then have no columns.
    problem: str | None = None


class OpDefinition(Record, frozen=True):
    type: str
    location: Location
    # The OpDef's own tensors, before any config. It has no settings.
    base: CoreConfig
    attrs: tuple[Attr, ...]
    # By the SoC's name as the author spelt it.
    configs: dict[str, CoreConfig]
    doc: str = ""


class _ColumnError(Exception):
    pass


def read_definition(op_type: str, raw: _Raw, location: Location) -> OpDefinition:
    attrs = tuple(_attr(attr, location) for attr in raw["attrs"])
    base = _config(raw, {"inputs": [], "outputs": [], "settings": {}})
    configs = {soc: _config(raw, config) for soc, config in raw["configs"].items()}
    doc = text(raw["settings"].get("doc", b"")).strip()
    return OpDefinition(op_type, location, base, attrs, configs, doc)


def info_entry(definition: OpDefinition, soc: str) -> InfoEntry:
    """The entry that op_build writes for one of the definition's configs."""
    config = definition.configs[soc]
    entry: InfoEntry = {}
    for direction, params in (("input", config.inputs), ("output", config.outputs)):
        for index, param in enumerate(params):
            entry[f"{direction}{index}"] = _tensor_settings(param)
    if definition.attrs:
        entry["attr"] = {"list": ",".join(attr.name for attr in definition.attrs)}
    for attr in definition.attrs:
        entry[f"attr_{attr.name}"] = op_build_group(attr)

    file_name = snake_case(definition.type)
    defaults = {"prebuildPattern.value": "Opaque", "coreType.value": "AiCore"}
    defaults |= {"opFile.value": file_name, "opInterface.value": file_name}
    if "jitCompile.flag" in config.settings:
        del defaults["coreType.value"]
    for setting, value in (*config.settings.items(), *defaults.items()):
        group_name, _, key = setting.partition(".")
        entry.setdefault(group_name, {})[key] = config.settings.get(setting, value)
    return entry


def _tensor_settings(param: Param) -> dict[str, str]:
    settings = {
        "name": param.name,
        "dtype": ",".join(map(info_library_dtype, param.dtypes)),
        "format": ",".join(param.formats),
        "unknownshape_format": ",".join(param.unknown_shape_formats),
        "shape": "all",
        "paramType": param.kind,
        "valueDepend": param.value_depend or "",
        "initValue": _initial_value(param),
    }
    return {key: value for key, value in settings.items() if value}


def _initial_value(param: Param) -> str:
    """CANN reads either digits, or JSON with a value for each dtype."""
    values = param.init_values
    if not values or (len(values) == 1 and str(values[0]).isdigit()):
        return "".join(map(str, values))
    pairs = zip(param.dtypes, itertools.cycle(values), strict=False)
    by_dtype = {dtype: {"type": dtype, "value": value} for dtype, value in pairs}
    return json.dumps({"is_list": True, **by_dtype})


def _attr(raw: _Raw, location: Location) -> Attr:
    attr_type = text(raw.get("type", b"bool"))
    required = raw.get("required", True)
    default = decode_attr(attr_type, raw.get("default"))
    if default is None and not required:
        default = {"bool": False, "int": 0, "float": 0.0, "string": ""}.get(attr_type, [])
    doc = text(raw.get("doc", b""))
    return Attr(text(raw["name"]), attr_type, location, required, default, doc=doc)


def _config(base: _Raw, config: _Raw) -> CoreConfig:
    inputs = _merged(base["inputs"], config["inputs"])
    params = inputs + _merged(base["outputs"], config["outputs"])
    problem = None
    try:
        dtypes, formats = _columns(params, len(inputs))
    except _ColumnError as error:
        problem = str(error)
        dtypes = formats = [[] for _ in params]
    records = tuple(map(_param, params, dtypes, formats))
    settings = {key: text(value) for key, value in config["settings"].items()}
    from_overlay = config.get("from_overlay", False)
    return CoreConfig(
        records[: len(inputs)], records[len(inputs) :], settings, from_overlay, problem
    )


def _merged(base: list[_Raw], restated: list[_Raw]) -> list[_Raw]:
    by_name = {param["name"]: param for param in base}
    for param in restated:
        old = by_name.get(param["name"], {})
        kept = {
            key: old[key] for key in (*_KEPT_UNLESS_RESTATED, "follow", "follow_what") if key in old
        }
        merged = kept | param
        for key, other in itertools.permutations(("dtypes", "formats")):
            # Restating only one of the two lists loses the other one's line.
            if key in param and other not in param and not param[f"{key}_multiply"]:
                merged[f"{other}_lost"] = other in old
            merged.setdefault(f"{key}_multiply", old.get(f"{key}_multiply", False))
        by_name[param["name"]] = merged
    return list(by_name.values())


def _columns(params: list[_Raw], input_count: int) -> tuple[list[list[int]], list[list[int]]]:
    """Lists run in parallel, and each DataTypeList or FormatList multiplies them."""
    positions = [(index, key) for index in range(len(params)) for key in ("dtypes", "formats")]
    sources = {(index, key): _source(params, input_count, index, key) for index, key in positions}
    lists = {position: _listed(params[position[0]], position[1]) for position in sources.values()}
    multiplied = [position for position in positions if position in lists and lists[position][1]]
    parallel = {
        position: values
        for position, (values, multiplies) in lists.items()
        if values and not multiplies
    }

    lengths = {len(values) for values in parallel.values()} or {1}
    if len(lengths) > 1:
        counts = (
            f"{text(params[index]['name'])} has {len(values)} {key}"
            for (index, key), values in parallel.items()
        )
        raise _ColumnError(f"the dtype and format lists differ in length: {', '.join(counts)}")
    choices = [lists[position][0] for position in multiplied]
    if max(lengths) * math.prod(map(len, choices)) > MAX_COLUMNS:
        raise _ColumnError(f"the lists multiply out to more than {MAX_COLUMNS} columns")

    cells: dict[tuple[int, str], list[int]] = {position: [] for position in lists}
    for row, *chosen in itertools.product(range(max(lengths)), *choices):
        for position, values in parallel.items():
            cells[position].append(values[row])
        for position, value in zip(multiplied, chosen, strict=True):
            cells[position].append(value)
    dtypes = [cells[sources[index, "dtypes"]] for index in range(len(params))]
    return dtypes, [cells[sources[index, "formats"]] for index in range(len(params))]


def _source(params: list[_Raw], input_count: int, index: int, key: str) -> tuple[int, str]:
    """The tensor whose list decides this one's, through Follow and To."""
    inputs = {param["name"]: position for position, param in enumerate(params[:input_count])}
    for _ in params:
        param = params[index]
        target = param.get("to_input") if key == "dtypes" else None
        if key in _FOLLOWED.get(param.get("follow_what", -1), ()):
            target = param["follow"]
        if target is None:
            return index, key
        if target not in inputs:
            raise _ColumnError(f"{text(param['name'])} follows {text(target)}, which is no input")
        index = inputs[target]
    raise _ColumnError(f"{text(params[index]['name'])} follows itself")


def _listed(param: _Raw, key: str) -> tuple[Sequence[int], bool]:
    """The values, and whether they multiply the columns."""
    is_on_host = _is_scalar(param) or "value_depend" in param
    if key == "dtypes" and _is_scalar(param) and "to_dtype" in param:
        return [param["to_dtype"]], True
    if key == "formats" and (is_on_host or not param.get(key)):
        return [format_number("ND")], True
    values = param.get(key, [])
    return values, bool(values) and param.get(f"{key}_multiply", False)


def _is_scalar(param: _Raw) -> bool:
    return "scalar" in param or "scalar_list" in param


def _param(raw: _Raw, dtypes: list[int], formats: list[int]) -> Param:
    follows_shape = "shape" in _FOLLOWED.get(raw.get("follow_what", -1), ())
    value_depend = _KINDS.get(raw.get("value_depend", 0))
    dtype_names = tuple(dtype_name(number) or "undefined" for number in dtypes)
    return Param(
        name=text(raw["name"]),
        kind=_KINDS.get(raw.get("kind", 2), "required"),
        dtypes=() if raw.get("dtypes_lost") else dtype_names,
        formats=() if raw.get("formats_lost") else tuple(map(format_name, formats)),
        unknown_shape_formats=tuple(map(format_name, raw.get("unknown_shape_formats", ()))),
        value_depend=value_depend,
        value_read_by=_SCOPES[raw["value_scope"]] if value_depend else None,
        shape_of=text(raw["follow"]) if follows_shape else None,
        is_scalar=_is_scalar(raw),
        is_scalar_list="scalar_list" in raw,
        auto_contiguous=raw.get("auto_contiguous", False),
        ignore_contiguous=raw.get("ignore_contiguous", False),
        shape_depends_on_compute=raw.get("shape_depends_on_compute", False),
        init_values=tuple(raw.get("init_values", ())),
        doc=text(raw.get("doc", b"")),
    )
