"""What public operators compute, by the name of their type, for ascendc_projects.py.

A formula reads the inputs in order as a, b, c and d, and attributes by name.
"""

import re
from dataclasses import dataclass, field
from typing import Any

ELEMENTWISE_SHAPES = ([128, 128], [10007])
POSITIVE = {"range": [1, 4]}
UNIT = {"range": [-0.9, 0.9]}
ONE = {"shape": [1], "range": [1, 3]}


@dataclass(frozen=True)
class Maths:
    formula: str
    # What each input has beyond the case's shape, by position.
    inputs: dict[int, dict[str, Any]] = field(default_factory=dict)
    shapes: tuple[list[int], ...] = ELEMENTWISE_SHAPES
    # "size" stands for the number of elements.
    attrs: dict[str, Any] = field(default_factory=dict)
    # Some projects leave the output's shape to the caller, and have an InferShape that is wrong.
    trusts_inference: bool = True

    @property
    def is_approximated(self) -> bool:
        """Kernels use polynomials for these, whose error is their authors' choice."""
        return bool(re.search(r"np\.(arc|sin|cos|tan|exp|log(?!ical))|sigmoid|erf", self.formula))


_DIVIDE = Maths("np.trunc(a / b) if a.dtype.kind in 'iu' else a / b", {1: POSITIVE})
_ROWS = ([16, 64], [13, 100])
_FACTORS = {1: {"shape": [256, 640]}, 2: {"shape": [640]}}

MATHS = {
    **{
        name: Maths(f"np.{name}(a)") for name in ("abs", "ceil", "floor", "trunc", "sign", "square")
    },
    **{name: Maths(f"np.{name}(a)") for name in ("cos", "sin", "cosh", "sinh", "tanh", "exp")},
    **{name: Maths(f"np.{name}(a)", {0: POSITIVE}) for name in ("sqrt", "log", "log1p", "log2")},
    **{name: Maths(f"np.arc{name[1:]}(a)", {0: UNIT}) for name in ("acos", "asin", "atanh")},
    "asinh": Maths("np.arcsinh(a)"),
    "atan": Maths("np.arctan(a)"),
    "tan": Maths("np.tan(a)", {0: UNIT}),
    "neg": Maths("-a"),
    "reciprocal": Maths("1 / a", {0: POSITIVE}),
    "inv": Maths("1 / a", {0: POSITIVE}),
    "rsqrt": Maths("1 / np.sqrt(a)", {0: POSITIVE}),
    "erf": Maths("np.vectorize(math.erf)(a)"),
    "add": Maths("a + b"),
    "addexample": Maths("a + b", shapes=([32, 4, 4, 4], [3, 5, 7, 9])),
    "unalignadd": Maths("a + b"),
    "sub": Maths("a - b"),
    "subv2": Maths("a - b", trusts_inference=False),
    "mul": Maths("a * b"),
    "div": _DIVIDE,
    "realdiv": _DIVIDE,
    "maximum": Maths("np.maximum(a, b)"),
    "minimum": Maths("np.minimum(a, b)"),
    "greater": Maths("a > b"),
    "greaterequal": Maths("a >= b"),
    "less": Maths("a < b"),
    "lessequal": Maths("a <= b"),
    "equal": Maths("a == b"),
    "notequal": Maths("a != b"),
    "logicaland": Maths("np.logical_and(a, b)"),
    "logicalor": Maths("np.logical_or(a, b)"),
    "logicalnot": Maths("np.logical_not(a)"),
    "bitwiseand": Maths("a & b"),
    "bitwisenot": Maths("~a"),
    "logaddexp": Maths("np.logaddexp(a, b)"),
    "xlogy": Maths("a * np.log(b)", {1: POSITIVE}),
    "lerp": Maths("a + c * (b - a)"),
    "addcdiv": Maths("a + b / c * d", {2: POSITIVE, 3: ONE}),
    "addcmul": Maths("a + b * c * d", {3: ONE}),
    "clipbyvalue": Maths(
        "np.clip(a, b, c)", {1: {"shape": [1], "value": [0]}, 2: {"shape": [1], "value": [1]}}
    ),
    "maskedfill": Maths("np.where(b, c, a)", {2: ONE}),
    "nantonum": Maths("a", attrs={"nan": 0.0, "posinf": 9.0, "neginf": -9.0}),
    "sigmoid": Maths("sigmoid(a)"),
    "swish": Maths("a * sigmoid(a)"),
    "fastgelu": Maths("a * sigmoid(1.702 * a)"),
    "fastgelugrad": Maths("a * sigmoid(1.702 * b) * (1 + 1.702 * b * sigmoid(-1.702 * b))"),
    "asinhgrad": Maths("b / np.cosh(a)"),
    "atangrad": Maths("b / (1 + a * a)"),
    "sqrtgrad": Maths("0.5 * b / a", {0: POSITIVE}),
    "rsqrtgrad": Maths("-0.5 * b * a**3"),
    "mseloss": Maths("np.mean((a - b) ** 2).reshape(1)", trusts_inference=False),
    "snrm2": Maths("np.sqrt(np.sum(a * a)).reshape(1)", attrs={"n": "size"}),
    "sasum": Maths("np.abs(a).sum().reshape(1)", attrs={"n": "size"}),
    # It works in place and declares no output.
    "sscal": Maths("()", attrs={"n": "size", "alpha": 2.5}),
    "cumsum": Maths("np.cumsum(a, b.item())", {1: {"shape": [1], "value": [0]}}, _ROWS),
    "globalavgpool": Maths("a.mean((2, 3), keepdims=True)", shapes=([2, 8, 8, 8], [3, 5, 7, 9])),
    "wholereducesum": Maths("a.sum(1)", shapes=_ROWS, trusts_inference=False),
    "reducemax": Maths("a.max(axes)", shapes=_ROWS),
    "reducesum": Maths("a.sum(axes)", shapes=_ROWS),
    "trace": Maths("np.trace(a).reshape(1)", shapes=([64, 64], [37, 37])),
    "matmul": Maths("a @ b + c", _FACTORS, shapes=([1024, 256],)),
    "matmulleakyrelu": Maths("np.maximum(t := a @ b + c, 0.001 * t)", _FACTORS, ([1024, 256],)),
    "softmax": Maths("np.exp(a) / np.exp(a).sum(dim, keepdims=True)", shapes=_ROWS),
}
