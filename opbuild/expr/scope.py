"""The names that expressions can use, and what each kind of rule is allowed to read."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable

from opbuild.expr.checker import CONSTANTS, Symbol, check
from opbuild.expr.parser import Mistake, locate, parse
from opbuild.expr.soc_names import with_soc_names
from opbuild.expr.tree import Constant, Name, Term, inputs_behind
from opbuild.expr.types import NOTHING, Type
from opbuild.model.diagnostic import Diagnostic, Location, closest, suggest
from opbuild.model.expression import Binding, Expression
from opbuild.model.names import python_name
from opbuild.model.record import Record

# What an expression with a mistake stands for, so that its users report nothing more.
_BROKEN_NODE = Constant(NOTHING, 0)
_BROKEN = Symbol(_BROKEN_NODE)

_READS = {
    "soc": "the SoC",
    "storage_shape": "a storage shape",
    "shape": "a shape or a value",
    "format": "a format",
    "handles": "handles or marks",
}


class Stage(Record, frozen=True):
    """When CANN evaluates a rule, and so what the rule cannot read."""

    rule: str
    hidden: frozenset[str]
    reason: str


ANYWHERE = Stage("", frozenset(), "")
INFERENCE = Stage(
    "an inference rule",
    frozenset({"soc", "storage_shape"}),
    "inference runs before a chip and a storage format are chosen; tiling and checks see both",
)
DTYPE_INFERENCE = Stage(
    "a dtype rule", frozenset(_READS) - {"handles"}, "dtypes follow from dtypes and attributes"
)
FORMAT_INFERENCE = Stage(
    "a format rule", frozenset(_READS) - {"format"}, "CANN infers formats before shapes"
)
TILING = Stage("tiling", frozenset({"handles"}), "only inference has an inference context")


class Scope:
    def __init__(
        self, float_inputs: Callable[[], frozenset[str]], lost_names: Collection[str] = ()
    ) -> None:
        self._float_inputs = float_inputs
        self._lost_names = {python_name(name) for name in lost_names}
        self._symbols: dict[str, Symbol] = {}
        self._declared: dict[str, tuple[str, Location]] = {}
        # Why a name that exists elsewhere cannot be used here.
        self.hints: dict[str, str] = {}
        # The SoCs' names in other releases, each with its name in this one.
        self.soc_names: dict[str, str] = {}
        self.diagnostics: dict[Diagnostic, None] = {}

    def nested(self) -> Scope:
        inner = Scope(self._float_inputs, self._lost_names)
        inner._symbols = dict(self._symbols)
        inner._declared = dict(self._declared)
        inner.hints = self.hints
        inner.soc_names = self.soc_names
        inner.diagnostics = self.diagnostics
        return inner

    def report(self, code: str, location: Location, message: str, hint: str) -> None:
        self.diagnostics[Diagnostic(code, location, message, hint)] = None

    def offer(self, name: str, symbol: Symbol) -> None:
        """Adds a name that yields to the author's own."""
        self._symbols.setdefault(python_name(name), symbol)

    def declare(self, name: str, what: str, location: Location, symbol: Symbol | None) -> None:
        name = python_name(name)
        if name in self._declared:
            other, where = self._declared[name]
            message = f"{what} '{name}' has the name of the {other} at {where}"
            self.report("name-clash", location, message, "rename one of them")
            return
        self._declared[name] = (what, location)
        if symbol:
            self._symbols[name] = symbol

    def bind(self, bindings: Iterable[Binding]) -> dict[str, Term]:
        lets = {}
        for binding in bindings:
            self.hints[binding.name] = "a `let` name can be used only below its definition"
            term, depth = self._check(binding.value, None, ANYWHERE)
            name = python_name(binding.name)
            node = Name(term.node.type, "let", name, inputs_behind(term.node))
            symbol = _BROKEN if term.node is _BROKEN_NODE else Symbol(node, (), term.reads, depth)
            self.declare(name, "let", binding.location, symbol)
            lets[name] = term
        return lets

    def term(self, expression: Expression, wanted: Type, stage: Stage) -> Term:
        return self._check(expression, wanted, stage)[0]

    def _check(self, expression: Expression, wanted: Type | None, stage: Stage) -> tuple[Term, int]:
        text, location = expression.text, expression.location
        try:
            parsed = parse(text)
            symbols = tuple(map(self._symbols.get, parsed.names))
            if any(symbol is _BROKEN for symbol in symbols):
                return Term(_BROKEN_NODE, text, location), 0
            float_inputs = self._float_inputs() if parsed.reads_values else frozenset()
            node, reads, depth = check(text, wanted, symbols, float_inputs)
        except Mistake as mistake:
            if mistake.unknown_name not in self._lost_names:
                hint = mistake.hint or self._name_hint(mistake.unknown_name)
                at = locate(expression, mistake.position)
                self.report(mistake.code, at, mistake.message, hint)
            return Term(_BROKEN_NODE, text, location), 0
        if hidden := stage.hidden.intersection(reads):
            read = min(hidden)
            message = f"{stage.rule} cannot read {_READS[read]}"
            self.report("not-available", locate(expression, reads[read]), message, stage.reason)
        if self.soc_names and "soc" in reads:
            node = with_soc_names(node, self.soc_names)
        return Term(node, text, location, frozenset(reads)), depth

    def _name_hint(self, name: str) -> str:
        if name in self.hints:
            return self.hints[name]
        if not closest(name, self._symbols) and closest(name, CONSTANTS):
            return suggest(name, CONSTANTS)
        return suggest(name, self._symbols)
