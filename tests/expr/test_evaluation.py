import math
import random
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from opbuild.expr import rules_of
from opbuild.expr.evaluator import Evaluator
from opbuild.expr.values import UNKNOWN, ExpressionError, Span, bounds
from opbuild.model.diagnostic import Location
from opbuild.model.expression import Binding, Expression
from opbuild.registry import Registry, TensorDesc
from opbuild.registry.verification import verify
from tests.expr.random_expressions import DECLARATIONS, blurred, random_expression, random_facts
from tests.expr.specs import project_of

HERE = Location("op.yaml")


class Bench:
    def __init__(self, root):
        self.registry = Registry(project_of(root, f"op: Probe\n{DECLARATIONS}"))

    def facts(self, shapes, elements, attrs):
        """`shapes` has a (dims, ranges) pair for each tensor."""
        op = self.registry.create("probe", "Probe")
        for name, tensors in shapes.items():
            dtype, value = ("int64", elements) if name == "k" else ("float32", None)
            descs = [TensorDesc(dims, dtype, value=value, ranges=ends) for dims, ends in tensors]
            op.set_input(name, descs if name == "ts" else next(iter(descs), None))
        for name, value in attrs.items():
            op.set_attr(name, value)
        return verify(op).facts

    def evaluate(self, text, facts=None, **lets):
        operator = self.registry.operator("Probe")
        texts = {**lets, "result": text}
        bindings = tuple(Binding(name, Expression(t, HERE), HERE) for name, t in texts.items())
        prototype = replace(operator.prototype, lets=bindings)
        terms = rules_of(replace(operator, prototype=prototype)).lets
        return Evaluator(dict(facts or self.with_m([2, 3])), terms).evaluate(terms["result"])

    def with_m(self, dims, ranges=None):
        shapes = {"x": [([-2], None)], "m": [(dims, ranges)], "k": [([2], None)]}
        return self.facts(shapes, None, {})


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("probe"))


def exact(shapes):
    return {name: [(dims, None) for dims in tensors] for name, tensors in shapes.items()}


def checked_axis(position, rank):
    return range(rank)[position]


def python_names(shapes, elements, attrs):
    def tensor(dims):
        size = math.prod(dims)
        fixed = {"itemsize": 4, "dtype": "float32", "present": True, "value": elements}
        return SimpleNamespace(shape=dims, rank=len(dims), size=size, **fixed)

    tensors = {name: [tensor(dims) for dims in each] for name, each in shapes.items()}
    absent = SimpleNamespace(present=False)
    return {
        **{name: each[0] if each else absent for name, each in tensors.items()},
        **dict(zip("AB", shapes["m"][0], strict=True)),
        **attrs,
        "ts": tensors["ts"],
        "K": len(elements),
        **{name: getattr(math, name) for name in ("prod", "floor", "ceil", "sqrt")},
        "range": lambda *limits: list(range(*limits)),
        "reversed": lambda items: items[::-1],
        "zip": lambda *lists: zip(*lists, strict=True),
        "ceil_div": lambda a, b: -(-a // b),
        "align_up": lambda a, b: a + -a % b,
        "align_down": lambda a, b: a - a % b,
        "axis": checked_axis,
        "slice_len": lambda dim, *ends: len(range(dim)[slice(*ends)]),
        "index_of": list.index,
    }


def test_known_values_agree_with_python(bench):
    rng = random.Random(1)
    values = failures = 0
    for _ in range(1500):
        text = random_expression(rng, rng.choice("IIIFBLLS"), 3)
        if "broadcast" in text or "reshape" in text:
            continue  # NumPy is their judge, in test_shape_rules.py
        shapes, elements, attrs = random_facts(rng)
        try:
            expected = eval(text, python_names(shapes, elements, attrs))
        except (ArithmeticError, LookupError, ValueError, AttributeError):
            expected = ExpressionError
        try:
            found = bench.evaluate(text, bench.facts(exact(shapes), elements, attrs))
        except ExpressionError as fault:
            assert expected is ExpressionError or fault.code == "overflow", text
            failures += 1
        else:
            assert (list(found) if isinstance(found, tuple) else found) == expected, text
            values += 1
    assert values > 900 and failures > 100


def covers(vague, value):
    if vague is UNKNOWN:
        return True
    if isinstance(vague, tuple):
        return len(vague) == len(value) and all(map(covers, vague, value))
    if isinstance(vague, Span):
        return vague.low <= value <= vague.high
    return vague == value


def test_what_is_inferred_from_less_covers_the_real_value(bench):
    rng = random.Random(2)
    bounded = 0
    for _ in range(700):
        text = random_expression(rng, rng.choice("IIIIFBLLL"), 3)
        for _ in range(3):
            shapes, elements, attrs = random_facts(rng)
            try:
                value = bench.evaluate(text, bench.facts(exact(shapes), elements, attrs))
            except ExpressionError:
                continue
            less = {name: [blurred(rng, dims) for dims in each] for name, each in shapes.items()}
            vague = bench.evaluate(text, bench.facts(less, rng.choice([elements, None]), attrs))
            assert covers(vague, value), (text, less, shapes)
            bounded += isinstance(vague, Span)
    assert bounded > 100


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10 - A", (2, 8)),
        ("64 // A", (8, 32)),
        ("A % 4", (0, 3)),
        ("abs(A - 5)", (0, 3)),
        ("(A - 4) * (A - 4)", (-8, 16)),
        ("12 // (A - 3)", (-12, 12)),
        ("B // 2", (0, 2**63 - 1)),
        ("100 // B", (0, 100)),
        ("1 if A > 4 else 7", (1, 7)),
        ("broadcast([A], [B])[0]", (2, 8)),
        ("broadcast([B], [5])[0]", (5, 5)),
        ("len(k.value)", (2, 2)),
        ("x.rank", (0, 2**63 - 1)),
    ],
)
def test_ranges_of_expressions_that_are_not_monotonic(bench, text, expected):
    facts = bench.with_m([-1, -1], [(2, 8), (1, -1)])
    assert tuple(bounds(bench.evaluate(text, facts))) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-7 // 2", -4),
        ("ceil_div(-7, 2)", -3),
        ("int(10 * f)", 7),
        ("-9223372036854775808", -(2**63)),
        ("(-1) ** 9223372036854775807", -1),
        ("o.present and o.rank > 0", False),
        ("m.dtype in ['half', 'fp32'] and m.format == ND", True),
        ("f'{m.dtype}/{A}/{flag}'", "float32/2/False"),
        ("sum(d > 2 for d in m.shape)", 1),
        ("[1, 0.5]", (1.0, 0.5)),
        ("float16.itemsize", 2),
        ("[] + [d for d in []]", ()),
    ],
)
def test_values(bench, text, expected):
    # As text, since 1 == 1.0 == True.
    assert repr(bench.evaluate(text)) == repr(expected)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("9223372036854775807 + n", "overflow"),
        ("-9223372036854775808 // -1", "overflow"),
        ("2 ** 9223372036854775807", "overflow"),
        ("int(1e300)", "overflow"),
        ("A % (n - 1)", "division-by-zero"),
        ("m.shape[2]", "bad-index"),
        ("o.shape", "absent"),
        ("range(10 ** 18)", "work-limit"),
        ("[0] * 10 ** 18", "work-limit"),
        ("[a for a in range(1000) for b in range(1000) for c in range(1000)]", "work-limit"),
        ("len(range(10 ** 18)) if x.rank > 1 else 0", "work-limit"),
    ],
)
def test_faults(bench, text, code):
    with pytest.raises(ExpressionError) as caught:
        bench.evaluate(text)
    assert caught.value.code == code


def test_a_let_first_used_in_a_loop_leaves_its_variable_alone(bench):
    found = bench.evaluate("[total + d for d in [1, 2]]", total="sum(d for d in [10, 20])")
    assert found == (31, 32)


@pytest.mark.parametrize(
    ("first", "doubling", "message"),
    [("[1]", "{0} + {0}", "steps"), ("1 // 0", "{0} if x.rank > 1 else {0}", "division")],
)
def test_lets_cannot_multiply_the_work(bench, first, doubling, message):
    lets = {"v0": first} | {f"v{i + 1}": doubling.format(f"v{i}") for i in range(30)}
    with pytest.raises(ExpressionError, match=message):
        bench.evaluate("v30", **lets)
