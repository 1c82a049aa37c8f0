"""An operator's expressions, checked. The registry runs these, and the C++ is printed from them."""

from opbuild.expr.properties import VALUE_OF
from opbuild.expr.tree import Term
from opbuild.model.operator import Kernel
from opbuild.model.prototype import Output, Prototype
from opbuild.model.record import Record
from opbuild.model.tiling import Tiling


class HandleRules(Record, frozen=True):
    shape: Term
    dtype: Term


class OutputRules(Record, frozen=True):
    output: Output
    shape: Term | None
    max_shape: Term | None
    # None where the supported columns decide.
    dtype: Term | None
    # The origin format; None where it follows the inputs.
    format: Term | None
    count: Term | None
    handles: tuple[HandleRules, ...]

    def terms(self) -> list[Term]:
        own = (self.shape, self.max_shape, self.dtype, self.format, self.count)
        terms = list(filter(None, own))
        for handle in self.handles:
            terms += (handle.shape, handle.dtype)
        return terms


class Condition(Record, frozen=True):
    term: Term
    message: str


class KernelRules(Record, frozen=True):
    kernel: Kernel
    when: Term | None
    # An empty one for a kernel without tiling.
    tiling: Tiling
    lets: dict[str, Term]
    # One for each field of `tiling`.
    fields: tuple[Term, ...]
    block_dim: Term | None
    key: Term | None
    workspace_bytes: tuple[Term, ...]

    def terms(self) -> list[Term]:
        launch = filter(None, (self.when, self.block_dim, self.key))
        return [*launch, *self.fields, *self.workspace_bytes]


class ValueDependencies(Record, frozen=True):
    """Names of inputs, in prototype order."""

    # InputsDataDependency. Tiling gets these values too.
    infer: tuple[str, ...] = ()
    # TilingInputsDataDependency: those that only tiling reads.
    tiling: tuple[str, ...] = ()


class Rules(Record, frozen=True):
    prototype: Prototype
    lets: dict[str, Term]
    # By the input's position.
    equal_shapes: dict[int, Term]
    checks: tuple[Condition, ...]
    outputs: tuple[OutputRules, ...]
    marks: Term | None
    simplified_key: Term | None
    # By SoC, in the order in which they are tried.
    kernels: dict[str, tuple[KernelRules, ...]]

    def inference_terms(self) -> list[Term]:
        return [
            *self.equal_shapes.values(),
            *(check.term for check in self.checks),
            *(term for output in self.outputs for term in output.terms()),
            *filter(None, [self.marks]),
        ]

    def tiling_terms(self) -> list[Term]:
        kernels = (kernel for choices in self.kernels.values() for kernel in choices)
        terms = [term for kernel in kernels for term in kernel.terms()]
        return [*terms, *filter(None, [self.simplified_key])]

    def value_dependencies(self) -> ValueDependencies:
        def read_by(stage: str, terms: list[Term]) -> list[str]:
            reads = {read for term in terms for read in term.reads}
            return [
                tensor.name
                for tensor in self.prototype.inputs
                if tensor.value_read_by == stage or VALUE_OF + tensor.name in reads
            ]

        infer = read_by("infer", self.inference_terms())
        tiling = [name for name in read_by("tiling", self.tiling_terms()) if name not in infer]
        return ValueDependencies(tuple(infer), tuple(tiling))
