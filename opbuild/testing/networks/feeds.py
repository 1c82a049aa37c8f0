"""Makes the inputs of an ONNX model, from files, stated values or a seed."""

import math
from pathlib import Path

import onnx
from msgspec.structs import replace

from opbuild.model.cases import TensorData
from opbuild.model.diagnostic import UserError, suggest
from opbuild.model.dtypes import DTYPES
from opbuild.model.networks import Network
from opbuild.model.plugins import ONNX_DTYPES
from opbuild.sim.kernel import Array
from opbuild.spec.tensor_data import MAX_ELEMENTS
from opbuild.testing.cases.data import make_array, random_source
from opbuild.testing.failure import CaseFailure

# Integer inputs are mostly indices and masks, for which these are always valid.
_INTEGER_RANGE = (0, 1)

# A size, the name of a symbolic dim, or None for a dim that is left open.
_Dim = int | str | None


def make_feeds(
    root: Path, network: Network, graph: onnx.GraphProto, seed: int
) -> tuple[dict[str, Array], dict[str, int]]:
    """The inputs, and the size of each symbolic dim. One that nothing sets is 1."""
    declared = {each.name: each for each in graph.input}
    symbols = [dim for each in graph.input for dim in _dims(each) or () if isinstance(dim, str)]
    for kind, names, known in (("input", network.inputs, declared), ("dim", network.dims, symbols)):
        for name in names:
            if name not in known:
                hint = suggest(name, dict.fromkeys(known))
                raise UserError(f"the model has no {kind} '{name}'; {hint}")

    defaulted = {each.name for each in graph.initializer} - network.inputs.keys()
    sources = {
        name: network.inputs.get(name, TensorData(network.location))
        for name in declared
        if name not in defaulted
    }
    sizes, feeds = dict(network.dims), {}
    # Data that has a shape of its own settles the dims of the rest.
    for name in sorted(sources, key=lambda name: not _has_shape(sources[name])):
        source = sources[name]
        if not _has_shape(source):
            source = replace(source, shape=_shape_for(declared[name], sizes))
        feeds[name] = _make(root, declared[name], source, seed)
        _bind(declared[name], feeds[name].shape, sizes)
    return {name: feeds[name] for name in sources}, sizes


def _has_shape(source: TensorData) -> bool:
    """A single number fills whatever shape the model wants."""
    is_filler = source.value is not None and source.shape == ()
    return source.file is not None or (source.shape is not None and not is_filler)


def _dims(declared: onnx.ValueInfoProto) -> list[_Dim] | None:
    tensor = declared.type.tensor_type
    if not tensor.HasField("shape"):
        return None
    return [
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else dim.dim_param or None
        for dim in tensor.shape.dim
    ]


def _shape_for(declared: onnx.ValueInfoProto, sizes: dict[str, int]) -> tuple[int, ...]:
    dims = _dims(declared)
    if dims is None:
        raise UserError(f"the model gives input '{declared.name}' no tensor shape; give it data")
    shape = tuple(dim if isinstance(dim, int) else sizes.get(dim or "", 1) for dim in dims)
    if math.prod(filter(None, shape)) > MAX_ELEMENTS:
        raise UserError(f"input '{declared.name}' would have more than {MAX_ELEMENTS:,} elements")
    return shape


def _make(root: Path, declared: onnx.ValueInfoProto, source: TensorData, seed: int) -> Array:
    number = declared.type.tensor_type.elem_type
    if not 1 <= number <= len(ONNX_DTYPES):
        raise UserError(f"input '{declared.name}' is not a tensor of a dtype that CANN has")
    dtype = ONNX_DTYPES[number - 1]
    if DTYPES[dtype].kind in ("int", "uint"):
        source = replace(source, range=source.range or _INTEGER_RANGE)
    try:
        return make_array(root, source, dtype, random_source(seed, declared.name))
    except CaseFailure as failure:
        raise UserError(f"input '{declared.name}': {failure.finding.message}") from failure


def _bind(declared: onnx.ValueInfoProto, shape: tuple[int, ...], sizes: dict[str, int]) -> None:
    dims = _dims(declared)
    if dims is None:
        return
    wanted = []
    for dim, size in zip(dims, shape, strict=False):
        if isinstance(dim, str):
            wanted.append(sizes.setdefault(dim, size))
        else:
            wanted.append(size if dim is None else dim)
    if len(dims) != len(shape) or wanted != list(shape):
        shown = (f"{dim}={sizes[dim]}" if dim in sizes else str(dim or "?") for dim in dims)
        expected = f"the model wants [{', '.join(shown)}]"
        raise UserError(f"input '{declared.name}' has shape {list(shape)}, but {expected}")
