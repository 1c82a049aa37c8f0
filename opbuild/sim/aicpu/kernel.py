"""Builds AI CPU sources into a Kernel."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opbuild.model.diagnostic import Finding, suggest
from opbuild.model.dtypes import DTYPES
from opbuild.native.cache import Built, CompileCache
from opbuild.native.compile_errors import CompileError
from opbuild.native.guard import DIVISION_FLAGS, LoadError
from opbuild.native.host.attributes import encode_attr, guess_type
from opbuild.native.host.stand_in import Loaded, StandIn, text
from opbuild.native.places import author_path
from opbuild.native.source_lines import Line
from opbuild.sim.aicpu.checks import Written, checked_run
from opbuild.sim.aicpu.launch import KernelRun, Stopped, Target
from opbuild.sim.kernel import Array, Flowtable, Kernel, KernelError, Result, Unsupported

# The AI CPU cores of an Ascend910B1.
DEFAULT_CPU_COUNT = 4
DEFAULT_CPU_SECONDS = 20.0

_FOLDER = Path(__file__).resolve().parent
AICPU = StandIn(
    include_dirs=(_FOLDER / "include",),
    sources=(_FOLDER / "aicpu_runtime.cpp",),
    # Eigen is no part of the toolkit's AI CPU headers, but its project template fetches it.
    fallback_dirs=(_FOLDER / "helpers", Path("/usr/include/eigen3")),
    flags=("-O1", *DIVISION_FLAGS),
)


@dataclass(frozen=True)
class AicpuResult(Result):
    # An output whose shape the kernel decides fills the start of its array: see `shaped`.
    output_shapes: tuple[tuple[int, ...], ...] = ()
    # None if the kernel did not finish.
    written_bytes: Written | None = None

    def shaped(self, outputs: Sequence[Array]) -> list[Array]:
        """The outputs, each cut to the shape that it ended with."""
        return [
            output.reshape(-1)[: math.prod(shape)].reshape(shape)
            for output, shape in zip(outputs, self.output_shapes, strict=True)
        ]


class AicpuKernel(Kernel):
    def __init__(
        self, built: Built, target: Target, attrs: dict[str, Any], splits_blocks: bool
    ) -> None:
        super().__init__()
        self.built = built
        self._target = target
        self._attrs = attrs
        self._splits_blocks = splits_blocks

    def run(
        self,
        inputs: Sequence[Array],
        outputs: Sequence[Array],
        flowtable: Flowtable | None = None,
        *,
        block_dim: int | None = None,
        tiling_key: int = 0,
        workspace_bytes: Sequence[int] = (),
        padding: Sequence[NDArray[np.bool_] | None] = (),
        prefilled: Collection[int] = (),
        in_place: Sequence[Array] = (),
    ) -> AicpuResult:
        """An AI CPU kernel has no tiling. A non-zero status is the finding `refused`."""
        for array in (*inputs, *outputs):
            if array.dtype.name not in DTYPES or not array.dtype.isnative:
                message = f"a tensor of {array.dtype} is not modelled"
                raise Unsupported(Finding("unsupported", "error", *self._target.line, message))
        if block_dim is not None and block_dim < 1:
            raise ValueError(f"block_dim must be at least 1, not {block_dim}")
        if block_dim is None and self._splits_blocks:
            block_dim = min([self._target.cpu_count, *(max(x.size, 1) for x in inputs[:1])])

        launch = KernelRun(
            self._target, inputs, outputs, self._attrs, block_dim, prefilled, in_place
        )
        outputs = [*outputs, *in_place]
        try:
            results, finished, written = checked_run(launch, padding)
        except Stopped:
            shapes, written = [output.shape for output in outputs], None
        else:
            shapes = finished.shapes
            for output, result in zip(outputs, results, strict=True):
                np.copyto(output, result)
        return AicpuResult(
            tuple(launch.findings),
            printed=launch.printed,
            halted=written is None,
            output_shapes=tuple(shapes),
            written_bytes=written,
        )


def build_aicpu_kernel(
    cache: CompileCache,
    sources: Sequence[Path | str],
    op_type: str,
    *,
    attrs: Mapping[str, Any] | None = None,
    attr_types: Mapping[str, str] | None = None,
    splits_blocks: bool = False,
    computed_outputs: Collection[int] = (),
    input_formats: Sequence[str] = (),
    output_formats: Sequence[str] = (),
    include_dirs: Sequence[Path | str] = (),
    flags: Sequence[str] = (),
    cpu_count: int = DEFAULT_CPU_COUNT,
    cpu_seconds: float = DEFAULT_CPU_SECONDS,
) -> AicpuKernel:
    """The kernel that `sources` register for `op_type`. Raises KernelError.

    An attribute that `attr_types` leaves out has the type of its Python value. `splits_blocks` is
    `opInfo.functionName=RunCpuKernelWithBlock`, and `computed_outputs` are the positions of the
    outputs whose shape the kernel decides.
    """
    try:
        built = AICPU.build(cache, sources, include_dirs, flags)
        loaded = Loaded(cache, built)
    except CompileError as error:
        raise KernelError(*error.findings) from None
    except LoadError as error:
        raise KernelError(error.finding) from None

    registered = {text(name): place for name, *place in loaded.ask({}).data["kernels"]}
    if op_type not in registered:
        message = f"no REGISTER_CPU_KERNEL names {op_type}: {suggest(op_type, registered)}"
        raise KernelError(Finding("not-registered", "error", built.main_file, 1, message))
    file, number = registered[op_type]
    line = Line(author_path(text(file)) or built.main_file, number)

    encoded = {}
    for name, value in (attrs or {}).items():
        attr_type = (attr_types or {}).get(name) or guess_type(value)
        if "tensor" in attr_type:
            raise Unsupported(
                Finding("unsupported", "error", *line, "a tensor attribute is not modelled")
            )
        if value is not None:
            encoded[name] = {"type": attr_type, "value": encode_attr(attr_type, value)}
    target = Target(
        loaded,
        op_type,
        line,
        cpu_count,
        cpu_seconds,
        computed_outputs,
        input_formats,
        output_formats,
    )
    return AicpuKernel(built, target, encoded, splits_blocks)
