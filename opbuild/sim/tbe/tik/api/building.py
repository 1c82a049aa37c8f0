"""`BuildCCE`, which ends the trace and makes the kernel."""

from collections.abc import Mapping
from typing import Any

from opbuild.sim.source import refusal
from opbuild.sim.tbe.tik.arguments import Argument, Signature
from opbuild.sim.tbe.tik.debugger import Debugger
from opbuild.sim.tbe.tik.kernel import TikKernel
from opbuild.sim.tbe.tik.program import Allocation
from opbuild.sim.tbe.tik.scalars import InputScalar
from opbuild.sim.tbe.tik.tensor import Tensor
from opbuild.sim.tbe.tik.tracer import Family

MOST_INPUTS_WITH_FLOWTABLE = 64
MOST_ARGUMENTS = 192


class Building(Family):
    tikdb: Debugger

    def BuildCCE(
        self,
        kernel_name: str,
        inputs: Any,
        outputs: Any,
        output_files_path: str | None = None,
        enable_l2: bool = False,
        config: Mapping[str, object] | None = None,
        flowtable: Any = None,
        evaluates: object = None,
        extend_params: object = None,
    ) -> None:
        tracer = self._tracer
        given, table = _arguments(inputs, "inputs"), _arguments(flowtable, "flowtable")
        written = _arguments(outputs, "outputs")
        tensors = [argument for argument in written if isinstance(argument, Allocation)]
        if len(tensors) < len(written):
            raise refusal("bad-argument", "an InputScalar cannot be an output")
        listed = set(map(id, (*given, *tensors, *table)))
        unlisted = [tensor for tensor in tracer.global_tensors if id(tensor) not in listed]
        if table and len(given) + len(table) > MOST_INPUTS_WITH_FLOWTABLE:
            raise refusal(
                "bad-argument",
                f"{len(given)} inputs and {len(table)} flowtable entries are more than the "
                f"{MOST_INPUTS_WITH_FLOWTABLE} that are allowed together",
            )
        total = len(given) + len(tensors) + len(table) + sum(t.is_workspace for t in unlisted)
        if total > MOST_ARGUMENTS:
            message = f"the kernel has {total} arguments, and at most {MOST_ARGUMENTS} are allowed"
            raise refusal("bad-argument", message)
        free = tracer.chip.ub_bytes - tracer.used_bytes("UB")
        if free < tracer.reserved_ub_bytes:
            message = f"h_* calls need {tracer.reserved_ub_bytes} bytes of UB, but {free} are free"
            raise refusal("ub-overflow", message)
        kernel = TikKernel(tracer, Signature(tracer.site(), given, tensors, table, unlisted))
        kernel.compile_info = tracer.build.compile_info
        tracer.build.kernels.append(kernel)
        self.tikdb.kernel = kernel


def _arguments(value: Any, what: str) -> list[Argument]:
    items = value if isinstance(value, list | tuple) else [] if value is None else [value]
    arguments: list[Argument] = []
    for item in items:
        if isinstance(item, InputScalar):
            arguments.append(item)
        elif isinstance(item, Tensor) and item.allocation.space == "GM":
            arguments.append(item.allocation)
        else:
            raise refusal("bad-argument", f"{what} takes GM tensors and InputScalars, not {item!r}")
    return arguments
