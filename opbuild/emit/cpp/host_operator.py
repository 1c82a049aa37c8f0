"""What the templates need to know of one operator."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from opbuild.expr import ValueDependencies, rules_of
from opbuild.expr.rules import KernelRules
from opbuild.expr.tree import Call, Name, Term
from opbuild.model.operator import AICPU, Operator
from opbuild.model.prototype import Attr, Tensor
from opbuild.model.support import DtypeRow, dtype_rows
from opbuild.model.tiling_layout import Layout, lay_out
from opbuild.registry.attributes import declared_value, host_default
from opbuild.registry.verification import allowed_values


class HostOperator:
    def __init__(self, operator: Operator) -> None:
        self.operator = operator
        self.type = operator.type
        self.held = operator.held
        self.rules = rules_of(operator)
        self.prototype = self.rules.prototype
        self.dependencies: ValueDependencies = self.rules.value_dependencies()
        self.dtype_rows: list[DtypeRow] = dtype_rows(operator)
        self.public_attrs = [attr for attr in self.prototype.attrs if not attr.private]
        self.private_attrs = [attr for attr in self.prototype.attrs if attr.private]
        # The AI CPU has no tiling. SoCs that run the same kernel share one entry of `kernels`.
        by_soc = {soc: each for soc, each in self.rules.kernels.items() if each and soc != AICPU}
        shared = {rules.kernel: rules for each in by_soc.values() for rules in each}
        positions = {kernel: position for position, kernel in enumerate(shared)}
        self.kernels = list(shared.values())
        self.socs = {soc: tuple(positions[r.kernel] for r in each) for soc, each in by_soc.items()}

    def generates(self, part: str) -> bool:
        host = self.operator.host
        return part not in host.provides and not (host.builtin and part in ("proto", "infer"))

    @cached_property
    def has_tiling(self) -> bool:
        """Without one, CANN compiles for static shapes, or tiles a DSL kernel itself."""
        return self.generates("tiling") and any(
            kernel.mode == "ascendc" or (kernel.tiling and not config.needs_selector)
            for config in self.operator.socs
            for kernel in config.kernels
        )

    @cached_property
    def has_selector(self) -> bool:
        """A TIK flowtable may be InputScalars, which only a selector can fill."""
        has_choice = any(each.when for each in self.kernels)
        has_flowtable = any(each.kernel.mode == "tik" and each.fields for each in self.kernels)
        return self.generates("tiling") and (has_choice or has_flowtable)

    @property
    def selector_socs(self) -> list[str]:
        return [config.soc for config in self.operator.socs if config.needs_selector]

    @property
    def has_graph_rules(self) -> bool:
        return self.generates("proto") or self.generates("infer")

    @property
    def has_tiling_rules(self) -> bool:
        return self.has_tiling or self.rules.simplified_key is not None

    @property
    def has_rules(self) -> bool:
        """Whether any generated function evaluates the declaration."""
        return self.has_graph_rules or self.has_tiling_rules or self.has_selector

    @property
    def needs_soc(self) -> bool:
        terms = [*self.rules.tiling_terms(), *(check.term for check in self.rules.checks)]
        return len(set(self.socs.values())) > 1 or _reads(terms, "soc")

    @cached_property
    def infers_at_runtime(self) -> bool:
        """The runtime's contexts carry no handles and no marks."""
        terms = [*self.rules.equal_shapes.values(), *(check.term for check in self.rules.checks)]
        for output in self.rules.outputs:
            terms += filter(None, (output.count, output.dtype, output.shape, output.max_shape))
        return self.generates("infer") and not _reads(terms, "handles")

    @property
    def infers_format(self) -> bool:
        return self.generates("infer") and any(output.format for output in self.rules.outputs)

    @property
    def outputs_have_first_dtype(self) -> bool:
        def is_first_dtype(term: Term | None) -> bool:
            match term and term.node:
                case Call(function="dtype_of", arguments=[Name(kind="input", name=name)]):
                    first = self.prototype.inputs[0]
                    return (name, "required") == (first.name, first.kind)
            return False

        outputs = self.rules.outputs
        return bool(outputs) and all(is_first_dtype(output.dtype) for output in outputs)

    @property
    def max_tiling_bytes(self) -> int:
        return max(each.tiling.max_bytes for each in self.kernels)

    @property
    def placements(self) -> list[str]:
        listed = {place for each in self.kernels for place in each.tiling.placements}
        return [place for place in ("host", "aicpu") if place in listed] or ["host"]

    def input_positions(self, names: Iterable[str]) -> list[int]:
        order = [tensor.name for tensor in self.prototype.inputs]
        return [order.index(name) for name in names]

    @property
    def host_inputs(self) -> list[int]:
        return [index for index, tensor in enumerate(self.prototype.inputs) if tensor.on_host]

    @property
    def computed_outputs(self) -> list[int]:
        return [index for index, output in enumerate(self.prototype.outputs) if output.max_shape]

    def dtypes_at(self, position: int) -> list[str]:
        """The dtypes of a tensor, counting inputs and then outputs; none if it takes any."""
        dtypes = dict.fromkeys(row[position] for row in self.dtype_rows)
        return [] if None in dtypes else list(filter(None, dtypes))

    def dtype_attr(self, tensor: Tensor) -> str | None:
        attrs = self.prototype.attrs
        return next((a.name for a in attrs if (a.name, a.type) == (tensor.dtype, "type")), None)

    def runtime_index(self, attr: Attr) -> int:
        return [each.name for each in self.public_attrs + self.private_attrs].index(attr.name)

    def kernel_id(self, rules: KernelRules) -> str:
        """The symbol of the binary that TBE builds under the kernel name `<entry>`."""
        kernel = rules.kernel
        files = {each.kernel.file for each in self.kernels if each.kernel.entry == kernel.entry}
        suffix = f"_{sorted(files).index(kernel.file)}" if len(files) > 1 else ""
        return f"{kernel.entry}{suffix}__kernel0"

    @staticmethod
    def default(attr: Attr) -> Any:
        return host_default(attr)

    @staticmethod
    def allowed(attr: Attr) -> tuple[tuple[Any, ...], str]:
        element = attr.type.replace("list_", "")
        return tuple(declared_value(element, v) for v in attr.values), allowed_values(attr.values)

    @staticmethod
    def layout(rules: KernelRules) -> Layout:
        return lay_out(rules.tiling, rules.kernel.mode)


def _reads(terms: Iterable[Term], what: str) -> bool:
    return any(what in term.reads for term in terms)
