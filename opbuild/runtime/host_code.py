"""Makes an operator verify, infer and tile through the author's own C++, where `host:` says so."""

import os.path
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from opbuild.model.diagnostic import Location
from opbuild.model.formats import PLAIN_FORMATS
from opbuild.model.operator import SOURCE_SUFFIXES, Operator
from opbuild.model.project import Project
from opbuild.model.prototype import Output, Tensor
from opbuild.native import host
from opbuild.native.cache import CompileCache, compile_cache
from opbuild.native.compile_errors import CompileError
from opbuild.registry import Instance, Launch, OperatorError, Registry, TensorDesc, infer_declared
from opbuild.registry.attributes import passed_attrs
from opbuild.registry.descriptions import Port, StatedOutput, tensors_of
from opbuild.registry.resolution import find_chip
from opbuild.registry.tiling import CompileInfo
from opbuild.runtime.ports import as_port
from opbuild.sim import KernelError
from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.testing.cases.golden import as_lists

# A plugin needs the parser's headers, and has no part in running an operator.
_PLUGIN_MARK = b"REGISTER_CUSTOM_OP"

# A worker loads each library once.
_loaded: dict[tuple[Path, str], "_AuthorsHost"] = {}


class HostLaunch(Launch, frozen=True):
    """What hand-written tiling also tells the build of an Ascend C kernel."""

    struct: host.TilingStruct | None = None
    template_arguments: tuple[tuple[str, int], ...] = ()
    # A kernel may name any struct that the library registers.
    structs: tuple[host.TilingStruct, ...] = ()


def registry_for(project: Project, root: Path) -> Registry:
    """Nothing is compiled until an operator is used."""
    registry = Registry(project, root)
    for operator in project.operators:
        if not {"infer", "tiling"} & set(operator.host.provides):
            continue
        code = _loaded.setdefault((root, operator.type), _AuthorsHost(project, root, operator))
        if "infer" in operator.host.provides:
            registry.register_verify(operator.type, code.verify)
            registry.register_infer_shape(operator.type, code.infer)
        if "tiling" in operator.host.provides:
            registry.register_tiling(operator.type, code.tile)
    return registry


class _AuthorsHost:
    def __init__(self, project: Project, root: Path, operator: Operator) -> None:
        self._project = project
        self._root = root
        self._operator = operator

    def verify(self, op: Instance) -> None:
        with _as_refusal():
            _show(self._library.verify(_node(op, self._blank_outputs(op))).printed)

    def infer(self, op: Instance) -> None:
        with _as_refusal():
            node = self._library.infer(_node(op, self._blank_outputs(op)))
        _show(node.printed)
        declared = op.declaration.prototype.outputs
        inferred = [host.records.tensors_of(port) for port in node.node.outputs]
        if any(output.max_shape for output in declared):
            # The kernel decides these shapes, and only op.yaml bounds them.
            infer_declared(op)
            return
        for output, specs in zip(declared, inferred, strict=False):
            descs = [_desc(op, output, spec) for spec in specs]
            op.outputs[output.name] = as_port(output, descs)

    def tile(self, op: Instance, soc: str, compile_info: CompileInfo) -> HostLaunch:
        kernel, chip = op.select_kernel(soc, compile_info), find_chip(op.chips, soc)
        if chip is None:
            raise OperatorError("no-kernel", "an AI CPU kernel has no tiling", kernel.location)
        ports = op.outputs or op.infer()
        outputs = [
            _port(output, ports.get(output.name)) for output in op.declaration.prototype.outputs
        ]
        with _as_refusal():
            launch = self._library.tile(_node(op, outputs), chip, compile_info)
        _show(launch.printed)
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
            self._library.operators[op.type].tiling_struct(launch.key),
            launch.template_arguments,
            tuple(self._library.tiling_classes.values()),
        )

    @cached_property
    def _library(self) -> host.HostLibrary:
        files, options = self._operator.host.files, self._operator.host.compile
        sources = [
            file
            for file in files
            if file.endswith(SOURCE_SUFFIXES)
            and _PLUGIN_MARK not in (self._root / file).read_bytes()
        ]
        cache = compile_cache(self._root)
        beside = dict.fromkeys(map(os.path.dirname, files))
        folders = [*options.include, *beside, *self._generated_headers(cache)]
        try:
            flags, release = cache.flags_for(options), self._project.settings.release
            built = host.build_host(
                cache, sources, include_dirs=folders, flags=flags, release=release
            )
            return host.HostLibrary(cache, built)
        except CompileError as error:
            raise KernelError(*error.findings) from None

    def _generated_headers(self, cache: CompileCache) -> Iterator[str]:
        """The folders of the generated headers that the author's code may include."""
        if {"opdef", "proto"} & set(self._operator.host.provides):
            return
        from opbuild.emit.cpp import operator_sources

        for path, text in operator_sources(self._operator, self._project.settings.cann).items():
            if os.path.basename(path) in ("proto.h", "tiling_data.h"):
                yield str(cache.generated(os.path.basename(path), text).parent)

    def _blank_outputs(self, op: Instance) -> list[host.Port]:
        ports: list[host.Port] = []
        for output in op.declaration.prototype.outputs:
            stated = op.stated_outputs.get(output.name, StatedOutput())
            spec = host.TensorSpec(stated.dtype)
            ports.append((spec,) * (stated.count or 1) if output.kind == "dynamic" else spec)
        return ports


def _node(op: Instance, outputs: list[host.Port]) -> host.Node:
    prototype = op.declaration.prototype
    inputs = tuple(_port(tensor, op.inputs.get(tensor.name)) for tensor in prototype.inputs)
    attrs = {name: as_lists(value) for name, value in passed_attrs(op.operator, op.attrs).items()}
    return host.Node(op.type, inputs, tuple(outputs), attrs, tuple(op.context.marks), op.name)


def _port(tensor: Tensor, port: Port) -> host.Port:
    specs = tuple(map(_spec, tensors_of(port)))
    return specs if tensor.kind == "dynamic" else next(iter(specs), None)


def _spec(desc: TensorDesc) -> host.TensorSpec:
    spec = host.TensorSpec(desc.dtype, tuple(desc.shape), desc.format, desc.origin_format)
    if min(desc.shape, default=0) < 0:
        return replace(spec, shape_range=tuple(desc.ranges) if desc.ranges else None)
    value = (
        None if desc.value is None else np.asarray(desc.value, numpy_dtype(desc.dtype)).tobytes()
    )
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
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except host.HostError as error:
        _show(error.printed)
        first = error.findings[0]
        if first.code != "refused":
            raise KernelError(*error.findings) from None
        # Host code gives its reason by logging it.
        message = "; ".join(
            [*(f.message for f in error.findings), *error.printed.splitlines()[-1:]]
        )
        raise OperatorError("refused", message, Location(first.file, first.line)) from None


def _show(printed: str) -> None:
    """A worker's output goes into the report."""
    print(printed, end="")
