"""An expect function is run again, so that a difference that cancels is no false error."""

import json

import numpy as np
import pytest

from opbuild.model.diagnostic import Location
from opbuild.testing.vendor.precision import check_output
from tests.projects import Workspace
from tests.testing.vendor_files import OPUT_HEADER, msopst_case

X = np.random.default_rng(0).uniform(20, 30, 64).astype("float16")

# x * factor - x, whose product is rounded to float16.
CANCELLING = """\
from tbe import dsl, tvm


def double(x, y, factor, kernel_name="double"):
    data = tvm.placeholder(x["shape"], name="x", dtype=x["dtype"])
    result = dsl.vsub(dsl.vmuls(data, factor), data)
    dsl.build(dsl.auto_schedule(result), {"name": kernel_name, "tensor_list": [data, result]})
"""

SCRIPT = """
def right(x, y, factor):
    x["value"] = x["value"].astype("float32")
    return x["value"] * factor - x["value"]


def wrong(x, y, factor):
    return right(x, y, factor) + 1
"""

OPUT_CASES = """
ut_case = OpUT("Double", "impl.double", "double")
for function in (right, wrong):
    params = [tensor("input", value_range=[20, 30]), tensor("output"), 1.0078125]
    case = {"case_name": function.__name__, "params": params, "calc_expect_func": function}
    ut_case.add_precision_case("all", case)
"""


def codes(actual, function, x=X, padding=None):
    def recompute(prepare):
        return function(prepare(x.astype("float64")))

    expected, at = function(x.astype("float64")), Location("cases.json")
    found = check_output("y", actual, expected, "float16", None, at, padding, recompute=recompute)
    return [finding.code for finding in found]


def cancelling(x):
    return x * 1.0078125 - x


def test_padding_is_left_out_of_the_terms():
    assert codes(cancelling(X), cancelling, padding=np.arange(64) % 4 == 0) == ["ill-conditioned"]


def test_a_large_value_hides_no_other_error():
    x = np.float16([60_000, *X / 30])
    actual = cancelling(x)
    assert "mismatch" not in codes(actual, cancelling, x)
    actual[5] += 0.05
    assert codes(actual, cancelling, x) == ["mismatch"]


def test_zeros_are_wrong_for_a_function_of_tiny_inputs():
    assert codes(np.zeros_like(X), np.tanh, X / 20_000) == ["mismatch"]


def test_a_function_that_varies_by_itself_excuses_nothing():
    random = np.random.default_rng(0)
    assert codes(X * 2, lambda x: x + random.random(64) / 1000) == ["mismatch"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Workspace(tmp_path_factory.mktemp("terms"), "double")
    more = {
        "x": {"value_range": [[20, 30]]},
        "both": {"shape": [64]},
        "attr": [{"name": "factor", "type": "float", "value": 1.0078125}],
    }
    cases = [msopst_case(name, name, **more) for name in ("right", "wrong")]
    cases.append(msopst_case("golden", None, **more))
    folder = "operators/double"
    project.write(f"{folder}/double.py", CANCELLING)
    project.write(f"{folder}/golden.py", "def golden(x, factor):\n    return x * factor - x\n")
    project.write(f"{folder}/script.py", SCRIPT)
    project.write(f"{folder}/cases.json", json.dumps(cases))
    project.write(f"{folder}/test_double_impl.py", OPUT_HEADER + SCRIPT + OPUT_CASES)
    project.doit("ut")
    project.doit("st")
    return project


@pytest.mark.parametrize(
    ("stage", "name", "status", "code"),
    [
        ("ut", "right", "passed", "ill-conditioned"),
        ("ut", "wrong", "failed", "mismatch"),
        ("st", "right", "passed", "ill-conditioned"),
        ("st", "wrong", "failed", "mismatch"),
        ("st", "golden", "passed", "ill-conditioned"),
    ],
)
def test_verdict(project, stage, name, status, code):
    [result] = (each for each in project.cases(stage) if each["name"].startswith(name))
    assert (result["status"], [each["code"] for each in result["findings"]]) == (status, [code])
