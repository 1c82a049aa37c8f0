"""Builds a DSL or TIK kernel with the arguments that CANN would pass."""

import os.path
from typing import Any, get_args

from opbuild import sim
from opbuild.model.formats import PLAIN_FORMATS
from opbuild.model.info import Cell, Column, Direction, InfoEntry, attr_names, flag, tensor_groups
from opbuild.model.operator import Kernel, SocConfig
from opbuild.model.soc import Chip
from opbuild.package.layout import helper_positions
from opbuild.registry import Instance, OperatorError, TensorDesc
from opbuild.registry.attributes import as_lists, passed_attrs
from opbuild.registry.descriptions import dtype_name, format_name, tensors_of
from opbuild.runtime.bounded import BoundedDict
from opbuild.runtime.failure import RunFailure
from opbuild.runtime.ports import as_port
from opbuild.runtime.source_tree import KernelFile, SourceTree

# A kernel that is traced for dynamic shapes serves all of an operator's runs.
_traced: dict[str, sim.Kernel] = BoundedDict(max_items=32)


def build_for_tbe(
    op: Instance, config: SocConfig, kernel: Kernel, files: SourceTree, chip: Chip
) -> sim.Kernel:
    entry, file = files.entry(op.operator, config), files.kernel_file(config, kernel)
    with files.running_python(file):
        return _build(op, entry, kernel, file, chip)


def _build(
    op: Instance, entry: InfoEntry, kernel: Kernel, file: KernelFile, chip: Chip
) -> sim.Kernel:
    op_mode = _op_mode(entry, kernel)
    hides_shapes = op_mode == "dynamic"
    options: dict[str, Any] = {"op_mode": op_mode, "module": file.module}
    if flag(entry, "needCheckSupport"):
        arguments = entry_arguments(op, entry, hides_shapes=False)
        answer = sim.check_supported(file.path, arguments, chip, file.search_path, **options)
        if answer is not None and answer.supported is False:
            message = f"check_supported refuses: {answer.reason or 'it gives no reason'}"
            raise OperatorError("refused", message, kernel.location)

    arguments = [*entry_arguments(op, entry, hides_shapes=hides_shapes), kernel.entry]
    key = repr((file, kernel.entry, arguments, chip.name, op_mode))
    if key not in _traced:
        _traced[key] = sim.build_kernel(
            file.path, kernel.entry, arguments, chip, file.search_path, **options
        )
    return _traced[key]


def offered_columns(
    op: Instance, config: SocConfig, kernel: Kernel, files: SourceTree, chip: Chip
) -> list[Column] | None:
    """The table of the kernel's `op_select_format`, or None if it has no such function."""
    entry, file = files.entry(op.operator, config), files.kernel_file(config, kernel)
    arguments = entry_arguments(op, entry, hides_shapes=False)
    # The function is asked before any format is chosen.
    for tensor in arguments[: len(_tensor_keys(entry, "input") + _tensor_keys(entry, "output"))]:
        for desc in tensor if isinstance(tensor, list) else filter(None, [tensor]):
            desc.update(shape=desc["ori_shape"], range=desc["ori_range"], format=desc["ori_format"])
    options: dict[str, Any] = {"op_mode": _op_mode(entry, kernel), "module": file.module}
    with files.running_python(file):
        table = sim.op_select_format(file.path, arguments, chip, file.search_path, **options)
    if table is None:
        return None
    inputs, outputs = (
        [_offered_cells(table, key, kernel) for key in _tensor_keys(entry, side)]
        for side in get_args(Direction)
    )
    widths = {len(cells) for cells in inputs + outputs}
    if len(widths) > 1:
        raise _bad_table(kernel, "lists of different lengths")
    return [
        Column(tuple(cells[at] for cells in inputs), tuple(cells[at] for cells in outputs))
        for at in range(max(widths, default=0))
    ]


def _tensor_keys(entry: InfoEntry, side: Direction) -> list[str]:
    return [f"{side}{index}" for index, _ in enumerate(tensor_groups(entry, side))]


def _offered_cells(table: dict[str, sim.TensorChoices], key: str, kernel: Kernel) -> list[Cell]:
    if key not in table:
        raise _bad_table(kernel, f"nothing for {key}")
    dtypes, formats = table[key].dtypes, table[key].formats
    if len(dtypes) != len(formats):
        raise _bad_table(kernel, f"{len(dtypes)} dtypes and {len(formats)} formats for {key}")
    try:
        return list(map(Cell, map(dtype_name, dtypes), map(format_name, formats)))
    except OperatorError as error:
        raise _bad_table(kernel, f"a bad list for {key}: {error.message}") from error


def _bad_table(kernel: Kernel, what: str) -> RunFailure:
    return RunFailure("bad-format-table", kernel.location, f"op_select_format gives {what}")


def _op_mode(entry: InfoEntry, kernel: Kernel) -> sim.OpMode:
    is_dynamic = flag(entry, "dynamicShapeSupport")
    # A tiled kernel is compiled once for all shapes, so it must not see any.
    if is_dynamic and kernel.tiling is not None:
        return "dynamic"
    # Where dynamic shapes have a file of their own, this one is written the older way.
    has_twin = f"dynamic/{os.path.basename(kernel.file)}" in helper_positions(kernel)
    is_dynamic_source = flag(entry, "dynamicCompileStatic") or (is_dynamic and not has_twin)
    return "static" if is_dynamic_source else "pre-static"


def entry_arguments(op: Instance, entry: InfoEntry, *, hides_shapes: bool) -> list[Any]:
    """Inputs, outputs and attributes, as far as the SoC's entry lists them."""
    prototype = op.declaration.prototype
    arguments: list[Any] = []
    side: Direction
    for side, declared, ports in (
        ("input", prototype.inputs, op.inputs),
        ("output", prototype.outputs, op.outputs),
    ):
        groups = list(tensor_groups(entry, side))
        for tensor, group in zip(declared, groups, strict=False):
            is_constant = "valueDepend" in group and not hides_shapes
            described = [
                _describe(desc, hides_shapes) | (_constant(desc) if is_constant else {})
                for desc in tensors_of(ports.get(tensor.name))
            ]
            arguments.append(as_port(tensor, described))
        # An entry may list tensors that only the graph engine's own passes supply.
        arguments += [None] * (len(groups) - len(declared))

    attrs = passed_attrs(op.operator, op.attrs)
    return arguments + [as_lists(attrs.get(name)) for name in attr_names(entry)]


def _describe(desc: TensorDesc, hides_shape: bool) -> dict[str, Any]:
    # CANN shows a scalar to a kernel as one element.
    stored, origin = desc.storage_shape or (1,), desc.max_shape or (1,)
    if hides_shape:
        # The block sizes at the end of a blocked format are never unknown.
        known = 0 if desc.format in PLAIN_FORMATS else 2 if "FRACTAL" in desc.format else 1
        stored = (-1,) * (len(stored) - known) + stored[len(stored) - known :]
        origin = (-1,) * len(origin)
    return {
        "dtype": desc.dtype,
        "format": desc.format,
        "shape": stored,
        "range": _ranges(stored),
        "ori_format": desc.origin_format,
        "ori_shape": origin,
        "ori_range": _ranges(origin),
    }


def _ranges(shape: tuple[int, ...]) -> tuple[tuple[int, int | None], ...]:
    return tuple((1, None) if dim < 0 else (dim, dim) for dim in shape)


def _constant(desc: TensorDesc) -> dict[str, Any]:
    return {"const_value": tuple(desc.value.ravel().tolist())}
