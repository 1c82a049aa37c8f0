"""Makes an operator verify, infer and tile through the author's own C++, where `host:` says so."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from opbuild.model.diagnostic import Location
from opbuild.model.formats import PLAIN_FORMATS
from opbuild.model.operator import Kernel, Operator
from opbuild.model.project import Project
from opbuild.model.prototype import Output, Prototype, Tensor
from opbuild.native import host
from opbuild.native.host.callers import Caller
from opbuild.registry import Instance, Launch, OperatorError, Registry, TensorDesc, infer_declared
from opbuild.registry.attributes import as_lists, passed_attrs
from opbuild.registry.descriptions import Port, StatedOutput, tensors_of
from opbuild.registry.resolution import find_chip
from opbuild.registry.tiling import CompileInfo
from opbuild.runtime.errors import not_modelled
from opbuild.runtime.host_build import library_of
from opbuild.runtime.ports import as_port
from opbuild.sim import KernelError
from opbuild.sim.machine.numbers.conversion import numpy_dtype

# These take a ge::Operator, which shows the elements of every input.
_GRAPH_FUNCTIONS = {"verify", "infer_graph"}
# CANN sizes the buffer by the struct that an Ascend C kernel registers. That is known only after
# tiling has chosen the kernel, so the buffer has room for any likely one.
_PLAIN_STRUCT_BYTES = 64 << 10

# Takes what the author's host code has printed, also when it then fails.
Log = Callable[[str], object]


class HostLaunch(Launch, frozen=True):
    """What hand-written tiling also tells the build of an Ascend C kernel."""

    struct: host.TilingStruct | None = None
    template_arguments: tuple[tuple[str, int], ...] = ()
    # A kernel may name any struct that the library registers.
    structs: tuple[host.TilingStruct, ...] = ()


def registry_for(
    project: Project, root: Path, log: Log, soc: str | None = None, caller: Caller = "graph"
) -> Registry:
    """Nothing is compiled until an operator is used. `soc` is what inference sees as its chip."""
    registry = Registry(project, root)
    for operator in project.operators:
        if not _has_host_functions(operator):
            continue
        code = _AuthorsHost(project, root, operator, log, soc, caller)
        if "infer" in operator.host.provides:
            registry.register_verify(operator.type, code.verify)
            registry.register_infer_shape(operator.type, code.infer)
        if "tiling" in operator.host.provides:
            registry.register_tiling(operator.type, code.tile)
    return registry


def values_read_by_host(project: Project, root: Path, operator: Operator) -> set[str]:
    """The inputs whose elements the author's C++ can see."""
    if not _has_host_functions(operator):
        return set()
    return _AuthorsHost(project, root, operator, log=lambda text: None).values_read()


def _has_host_functions(operator: Operator) -> bool:
    return not {"infer", "tiling"}.isdisjoint(operator.host.provides)


class _AuthorsHost:
    def __init__(
        self,
        project: Project,
        root: Path,
        operator: Operator,
        log: Log,
        soc: str | None = None,
        caller: Caller = "graph",
    ) -> None:
        self._caller = caller
        self._chip = project.settings.chip_table().find(soc) if soc else None
        self._log = log
        self._project = project
        self._root = root
        self._operator = operator

    def values_read(self) -> set[str]:
        prototype = self._operator.prototype or Prototype()
        names = [tensor.name for tensor in prototype.inputs]
        registered = self._library.operators.get(self._operator.type)
        if registered is None or not _GRAPH_FUNCTIONS.isdisjoint(registered.parts):
            return set(names)
        positions = {*registered.infer_values, *registered.tiling_values}
        return {name for position, name in enumerate(names) if position in positions}

    def verify(self, op: Instance) -> None:
        with _as_refusal(self._log):
            self._log(self._library.verify(self._node(op, self._blank_outputs(op))).printed)

    def infer(self, op: Instance) -> None:
        with _as_refusal(self._log):
            node = self._library.infer(self._node(op, self._blank_outputs(op)), self._chip)
        self._log(node.printed)
        declared = op.declaration.prototype.outputs
        inferred = [host.records.tensors_of(port) for port in node.node.outputs]
        if any(output.max_shape for output in declared):
            # The kernel decides these shapes, and only op.yaml bounds them.
            infer_declared(op)
            return
        if self._operator.home is not None:
            _require_bounds(op, self._library)
        for output, specs in zip(declared, inferred, strict=False):
            descs = [_desc(op, output, spec) for spec in specs]
            op.outputs[output.name] = as_port(output, descs)

    def tile(self, op: Instance, soc: str, compile_info: CompileInfo) -> HostLaunch:
        kernel, chip = op.select_kernel(soc, compile_info), find_chip(op.chips, soc)
        if chip is None:
            raise OperatorError("no-kernel", "an AI CPU kernel has no tiling", kernel.location)
        ports = op.outputs if self._caller == "aclnn" else op.outputs or op.infer()
        outputs = [
            _port(output, ports.get(output.name)) for output in op.declaration.prototype.outputs
        ]
        with _as_refusal(self._log):
            library = library_of(self._project, self._root, self._operator, chip.family)
            if kernel.mode == "ascendc":
                _require_bounds(op, library)
            node, capacity = self._node(op, outputs), self._capacity_bytes(library, kernel)
            launch = library.tile(
                node, chip, compile_info, capacity_bytes=capacity, caller=self._caller
            )
        self._log(launch.printed)
        values = {}
        for field in launch.data.layout:
            dtype = numpy_dtype(field.dtype)
            stored = np.frombuffer(launch.data.data, dtype, field.count, field.offset_bytes)
            values[field.name] = stored.item() if field.count == 1 else stored.tolist()
        return HostLaunch(
            kernel,
            launch.data,
            values,
            launch.block_dim,
            launch.key,
            launch.workspace_bytes,
            launch.schedule_mode,
            library.operators[op.type].tiling_struct(launch.key),
            launch.template_arguments,
            tuple(library.tiling_classes.values()),
        )

    def _capacity_bytes(self, library: host.HostLibrary, kernel: Kernel) -> int | None:
        """None where the host library knows the size of the tiling buffer."""
        registered = library.operators.get(self._operator.type)
        if kernel.mode != "ascendc" or registered is None or registered.tiling_structs:
            return None
        return max(registered.max_tiling_bytes, _PLAIN_STRUCT_BYTES)

    @property
    def _library(self) -> host.HostLibrary:
        family = self._chip.family if self._chip else None
        return library_of(self._project, self._root, self._operator, family)

    def _node(self, op: Instance, outputs: list[host.Port]) -> host.Node:
        with_values = self.values_read()
        inputs = tuple(
            _port(tensor, op.inputs.get(tensor.name), with_values=tensor.name in with_values)
            for tensor in op.declaration.prototype.inputs
        )
        passed = passed_attrs(op.operator, op.attrs)
        attrs = {name: as_lists(value) for name, value in passed.items()}
        node = host.Node(op.type, inputs, tuple(outputs), attrs, tuple(op.context.marks), op.name)
        return replace(node, is_deterministic=op.is_deterministic)

    def _blank_outputs(self, op: Instance) -> list[host.Port]:
        ports: list[host.Port] = []
        for output in op.declaration.prototype.outputs:
            stated = op.stated_outputs.get(output.name, StatedOutput())
            spec = host.TensorSpec(stated.dtype)
            ports.append((spec,) * (stated.count or 1) if output.kind == "dynamic" else spec)
        return ports


def _port(tensor: Tensor, port: Port, *, with_values: bool = False) -> host.Port:
    specs = tuple(_spec(desc, with_values) for desc in tensors_of(port))
    return specs if tensor.kind == "dynamic" else next(iter(specs), None)


def _spec(desc: TensorDesc, with_value: bool) -> host.TensorSpec:
    spec = host.TensorSpec(desc.dtype, tuple(desc.shape), desc.format, desc.origin_format)
    if min(desc.shape, default=0) < 0:
        return replace(spec, shape_range=tuple(desc.ranges) if desc.ranges else None)
    value = None
    if with_value and desc.value is not None:
        value = np.asarray(desc.value, numpy_dtype(desc.dtype)).tobytes()
    return replace(spec, storage_shape=desc.storage_shape, value=value)


def _desc(op: Instance, output: Output, spec: host.TensorSpec) -> TensorDesc:
    """What the function leaves open comes from the caller, as it does from the aclnn interface."""
    stated = op.stated_outputs.get(output.name, StatedOutput())
    dtype = stated.dtype or spec.dtype
    if dtype is None:
        raise OperatorError(
            "no-rule", f"the dtype of {output.name} is not inferred", output.location
        )
    is_open = min(spec.shape, default=0) < 0
    shape = stated.shape if is_open and stated.shape is not None else spec.shape
    origins = (d.origin_format for port in op.inputs.values() for d in tensors_of(port))
    stored = stated.format or "ND"
    inherited = next((origin for origin in origins if origin != "ND"), "")
    origin = output.origin_format or ("" if stored in PLAIN_FORMATS else inherited)
    ranges = spec.shape_range if is_open and stated.shape is None else None
    return TensorDesc(shape, dtype, stored, origin, ranges=ranges)


@contextmanager
def _as_refusal(log: Log) -> Iterator[None]:
    try:
        yield
    except host.HostError as error:
        log(error.printed)
        first = error.findings[0]
        if first.code != "refused":
            raise KernelError(*error.findings) from None
        # Host code gives its reason by logging it.
        message = "; ".join(
            [*(f.message for f in error.findings), *error.printed.splitlines()[-1:]]
        )
        raise OperatorError("refused", message, Location(first.file, first.line)) from None


def _require_bounds(op: Instance, library: host.HostLibrary) -> None:
    """An OpDef says that the kernel decides a shape, but not how large that can be."""
    registered = library.operators.get(op.type)
    for position in registered.computed_outputs if registered else ():
        output = op.declaration.prototype.outputs[position]
        if not output.max_shape:
            message = f"the kernel decides the shape of {output.name}; give op.yaml its max_shape"
            raise not_modelled(output.location, message)
