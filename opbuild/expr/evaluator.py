"""Evaluates checked expressions against what is known of one operator instance."""

from collections.abc import Mapping
from typing import assert_never

from opbuild.expr.primitives import GENERATING, LINEAR, PRIMITIVES
from opbuild.expr.sequences import too_much_work
from opbuild.expr.tree import Call, Choice, Comprehension, Constant, ListOf, Name, Node, Term
from opbuild.expr.values import MAX_STEPS, UNKNOWN, ExpressionError, Value, join

Facts = dict[tuple[str, str], Value]

_MISSING = {
    "attr": "attribute {} is not set",
    "dim": "{} is bound only by absent inputs",
    "compile_info": "the kernel's compile info has no {}",
}


class Evaluator:
    """`facts` holds each `Name`'s value by kind and name. A `let` is evaluated on first use."""

    def __init__(self, facts: Facts, lets: Mapping[str, Term]) -> None:
        self.facts = facts
        self._lets = lets
        self._let_values: dict[str, Value] = {}
        self._steps = 0

    def evaluate(self, term: Term) -> Value:
        self._steps = 0
        return self._term(term)

    def _term(self, term: Term) -> Value:
        try:
            return self._value(term.node)
        except ExpressionError as fault:
            fault.location = fault.location or term.location
            raise

    def _value(self, node: Node) -> Value:
        match node:
            case Call():
                return self._call(node)
            case Name():
                return self._name(node)
            case Constant():
                return node.value
            case ListOf():
                return tuple(map(self._value, node.items))
            case Choice():
                return self._choose(node)
            case Comprehension():
                return self._collect(node)
        assert_never(node)

    def _name(self, node: Name) -> Value:
        if node.kind == "let":
            return self._let(node.name)
        value = self.facts.get((node.kind, node.name))
        if value is None:
            raise ExpressionError("absent", _MISSING[node.kind].format(node.name))
        return value

    def _let(self, name: str) -> Value:
        """A fault is remembered too, since both branches of many conditions may meet it."""
        if name not in self._let_values:
            try:
                self._let_values[name] = self._term(self._lets[name])
            except ExpressionError as fault:
                self._let_values[name] = fault
        outcome = self._let_values[name]
        if isinstance(outcome, ExpressionError):
            raise outcome.with_traceback(None)
        return outcome

    def _call(self, node: Call) -> Value:
        arguments = tuple(map(self._value, node.arguments))
        if node.function in LINEAR:
            for argument in arguments:
                self._spend_on(argument)
        result = PRIMITIVES[node.function](*arguments)
        if node.function in GENERATING:
            self._spend_on(result)
        return result

    def _choose(self, node: Choice) -> Value:
        condition = self._value(node.condition)
        if condition is not UNKNOWN:
            return self._value(node.then if condition else node.otherwise)
        self._spend(1)
        # A branch that fails adds no value, so the result is the other's.
        outcomes, faults = [], []
        for branch in (node.then, node.otherwise):
            try:
                outcomes.append(self._value(branch))
            except ExpressionError as fault:
                if fault.code == "work-limit":
                    raise
                faults.append(fault)
        if not outcomes:
            raise faults[0]
        if faults:
            return outcomes[0]
        self._spend_on(outcomes[0])
        return join(*outcomes)

    def _collect(self, node: Comprehension) -> Value:
        source = self._value(node.source)
        if source is UNKNOWN:
            return UNKNOWN
        # A `let` that is first used inside a loop may have a variable of the same name.
        variable = ("local", node.variable)
        outer = self.facts.get(variable)
        try:
            return self._loop(node, source)
        finally:
            self.facts[variable] = outer

    def _loop(self, node: Comprehension, source: tuple[Value, ...]) -> Value:
        results = []
        for item in source:
            self._spend(1)
            self.facts["local", node.variable] = item
            keep = self._value(node.keep) if node.keep else True
            if keep is UNKNOWN:
                return UNKNOWN
            if keep:
                results.append(self._value(node.element))
        return tuple(results)

    def _spend_on(self, value: Value) -> None:
        if isinstance(value, str):
            self._spend(len(value.encode()))
        elif isinstance(value, tuple):
            self._spend(len(value))
            for item in value:
                self._spend_on(item)

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise too_much_work()
