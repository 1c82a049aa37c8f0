"""An operator in the registry and in its generated C++, asked the same questions."""

import json

import ml_dtypes
import numpy as np

from opbuild.emit.cpp import host_libraries, host_tree
from opbuild.emit.cpp.libraries import distinct_units
from opbuild.expr.values import INT64_MAX
from opbuild.native.host import HandleSpec, HostError, HostLibrary, Node, TensorSpec, build_host
from opbuild.native.host.records import tensors_of as specs_of
from opbuild.registry import OperatorError
from opbuild.registry.attributes import passed_attrs
from opbuild.registry.descriptions import tensors_of


def write_tree(project, root):
    tree = root / "build" / "host"
    for path, content in host_tree(project, root).items():
        (tree / path).parent.mkdir(parents=True, exist_ok=True)
        (tree / path).write_bytes(content)
    return tree


def load_generated(project, workplace, kinds=("proto", "infer", "tiling")):
    """One library of all that the package's libraries hold, on the stand-in headers."""
    tree = write_tree(project, workplace.root)
    wanted = [
        library
        for library in host_libraries(project)
        if any(unit.source.startswith(f"units/{kind}_") for unit in library.units for kind in kinds)
    ]
    units = distinct_units(wanted)
    sources = list(dict.fromkeys(tree / unit.source for unit in units))
    include_dirs = [tree, *(tree / folder for unit in units for folder in unit.include_dirs)]
    built = build_host(workplace.cache, sources, include_dirs=include_dirs, flags=["-O0"])
    return HostLibrary(workplace.cache, built)


def outcome(function):
    """The result, or the line that the generated code prints for the error."""
    try:
        return function()
    except OperatorError as error:
        return f"{error.location}: error[{error.code}]: {error.message}"
    except HostError as error:
        assert [finding.code for finding in error.findings] == ["refused"], error
        return error.printed.removesuffix("\n")


def _spec(desc, handles=()):
    dtype = ml_dtypes.bfloat16 if desc.dtype == "bfloat16" else desc.dtype
    is_static = min(desc.shape, default=0) >= 0
    return TensorSpec(
        desc.dtype,
        desc.shape,
        desc.format,
        desc.origin_format,
        desc.storage_shape if is_static else None,
        desc.ranges,
        None if desc.value is None else np.array(desc.value, dtype).tobytes(),
        tuple(HandleSpec(handle.shape, handle.dtype) for handle in handles),
    )


def _port(declared, specs):
    return tuple(specs) if declared.kind == "dynamic" else next(iter(specs), None)


def node_of(op, outputs=None):
    """Without `outputs`, the node has blank ones, as a graph does before inference."""
    prototype = op.declaration.prototype
    inputs = []
    for tensor in prototype.inputs:
        handles = op.context.input_handles.get(tensor.name, ())
        descs = tensors_of(op.inputs.get(tensor.name))
        inputs.append(_port(tensor, [_spec(desc, handles) for desc in descs]))
    ports = []
    for tensor in prototype.outputs:
        if outputs:
            specs = [_spec(desc) for desc in tensors_of(outputs[tensor.name])]
        else:
            stated = op.stated_outputs.get(tensor.name)
            specs = [TensorSpec()] * (stated.count if stated and stated.count is not None else 1)
        ports.append(_port(tensor, specs))
    attrs = json.loads(json.dumps(passed_attrs(op.operator, op.attrs)))
    return Node(op.type, tuple(inputs), tuple(ports), attrs, tuple(op.context.marks))


def _descs(op):
    return [desc for port in op.infer().values() for desc in tensors_of(port)]


def _specs(inferred):
    return [spec for port in inferred.node.outputs for spec in specs_of(port)]


def _full_ranges(desc):
    if desc.shape == (-2,):
        return ()
    return desc.ranges or tuple((dim, -1 if dim == INT64_MAX else dim) for dim in desc.shape)


class Twins:
    def __init__(self, library):
        self.library = library
        self.answered = 0
        self.refused = 0

    def agree(self, op, python, generated):
        expected, found = outcome(python), outcome(generated)
        assert found == expected, f"C++: {found}\nPython: {expected}\nfor {op.inputs}, {op.attrs}"
        self.refused += isinstance(expected, str)
        self.answered += not isinstance(expected, str)

    def infer(self, op):
        """Through REG_OP's functions, and through those of IMPL_OP."""
        library, node = self.library, node_of(op)

        def with_dtypes(inferred):
            return library.infer_dtype(inferred.node)

        self.agree(op, op.verify, lambda: library.verify(node) and None)
        self.agree(
            op,
            lambda: [(desc.dtype, desc.shape, desc.ranges) for desc in _descs(op)],
            lambda: [(s.dtype, s.shape, s.shape_range) for s in _specs(library.infer(node))],
        )
        self.agree(
            op,
            lambda: [_full_ranges(desc) for desc in _descs(op)],
            lambda: [spec.shape_range for spec in _specs(with_dtypes(library.infer_range(node)))],
        )
        if not any(desc.ranges for port in op.inputs.values() for desc in tensors_of(port)):
            self.agree(
                op,
                lambda: [(desc.dtype, desc.shape) for desc in _descs(op)],
                lambda: [
                    (s.dtype, s.shape) for s in _specs(with_dtypes(library.infer_shape(node)))
                ],
            )

    def tile(self, op, soc, compile_info=None):
        def decided(launch):
            return launch.data.data, launch.block_dim, launch.key, launch.workspace_bytes

        outputs = outcome(op.infer)
        if not isinstance(outputs, str):
            node, chip = node_of(op, outputs), op.chips.find(soc)
            self.agree(
                op,
                lambda: decided(op.tile(soc, compile_info)),
                lambda: decided(self.library.tile(node, chip, compile_info)),
            )
