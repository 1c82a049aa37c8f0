"""An integer divided by zero is a finding, unless the kernel discards the result."""

import linecache

import numpy as np
import pytest

from opbuild.sim.tbe.dsl.expr import EvaluationError, Scope, Select, Var
from tests.sim.dsl.graphs import build, codes, evaluate

X = np.array([7, -7, 0, 9, 1, 2, 3, 4], "int64")
Y = np.array([2, 2, 5, 0, 1, 1, 1, 1], "int64")
CHIP = {"soc": "Ascend910B1", "op_mode": "static"}


def run(formula, y=Y, **options):
    kernel, [result] = build(formula, X, y, **CHIP)
    return kernel.run([X, y], [np.zeros(result.sizes, result.dtype)], **options)


DIVISIONS = {
    "vdiv": lambda dsl, tvm, x, y: dsl.vdiv(x, y),
    "vmod": lambda dsl, tvm, x, y: dsl.vmod(x, y),
    "tensors": lambda dsl, tvm, x, y: x / y,
    "floordiv": lambda dsl, tvm, x, y: tvm.compute([8], lambda i: x[i] // y[i]),
    "floormod": lambda dsl, tvm, x, y: tvm.compute([8], lambda i: x[i] % y[i]),
    "div": lambda dsl, tvm, x, y: tvm.compute([8], lambda i: tvm.div(x[i], y[i])),
    "truncmod": lambda dsl, tvm, x, y: tvm.compute([8], lambda i: tvm.truncmod(x[i], y[i])),
    "clamped": lambda dsl, tvm, x, y: dsl.vmax(dsl.vdiv(x, y), x + 1000),
    "summed": lambda dsl, tvm, x, y: dsl.reduce_sum(dsl.vdiv(x, y), 0),
    "index": lambda dsl, tvm, x, y: tvm.compute([8], lambda i: x[i % y[i]]),
    "selected": lambda dsl, tvm, x, y: dsl.vsel(dsl.vcmp(x, 0, "ne", "bit"), x / y, 0),
}


@pytest.mark.parametrize("name", DIVISIONS)
def test_a_result_that_is_used(name):
    [finding] = run(DIVISIONS[name]).errors
    assert finding.code == "bad-argument"
    assert "divided by zero" in finding.message
    assert f'"{name}"' in linecache.getline(finding.file, finding.line)
    assert codes(run(DIVISIONS[name], Y + 1)) == []


@pytest.mark.parametrize(
    "formula",
    [
        lambda dsl, tvm, x, y: tvm.compute([8], lambda i: tvm.select(y[i] == 0, -1, x[i] // y[i])),
        lambda dsl, tvm, x, y: tvm.compute([8], lambda i: tvm.select(y[i], dsl.vdiv(x, y)[i], -1)),
        lambda dsl, tvm, x, y: dsl.vsel(dsl.vcmp(y, 0, "ne", "bit"), dsl.vdiv(x, y), -1),
    ],
)
def test_a_result_that_a_select_discards(formula):
    assert evaluate(formula, X, Y, **CHIP).tolist() == [3, -4, 0, -1, 1, 2, 3, 4]


def test_padding_may_be_divided_by_zero():
    assert codes(run(DIVISIONS["vdiv"], padding=[Y == 0])) == []
    assert codes(run(DIVISIONS["vdiv"], padding=[Y != 0])) == ["bad-argument"]


def test_a_size():
    count = Var("count")
    scope = Scope({}, {count: 0})
    with np.errstate(all="ignore"):
        assert scope.size(Select(count > 0, 8 // count, 1)) == 1
        with pytest.raises(EvaluationError, match="a size is divided by zero"):
            scope.size(8 // count)
