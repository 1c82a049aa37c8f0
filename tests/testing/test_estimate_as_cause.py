"""A mismatch names an estimate as its cause only if exact values would pass."""

import json

from tests.projects import Workspace
from tests.testing.formulas import OneLine
from tests.testing.vendor_files import OPUT_HEADER, msopst_case

KERNEL = """
from tbe import dsl, tvm

def double(x, y, factor=2.0, kernel_name="double"):
    data = tvm.placeholder(x["shape"], name="x", dtype=x["dtype"])
    result = dsl.vrec(data)
    dsl.build(dsl.auto_schedule(result), {"name": kernel_name, "tensor_list": [data, result]})
"""
SCRIPT = """
def right(x, y, **attrs):
    return 1 / x["value"]
"""
OPUT_CASE = """
ut_case = OpUT("Double", "impl.double", "double")
params = [tensor("input", (64, 8), value_range=[0.1, 0.2]), tensor("output", (64, 8))]
ut_case.add_precision_case("all", {"params": params, "calc_expect_func": right})
"""
TESTS = "cases: {plain: {inputs: {a: {shape: [256], range: [1, 9]}}}}"
CAUSE = "the cause is the estimate at"
REFINED = "dsl.vmul(r := {0}, dsl.vadds(dsl.vmuls(dsl.vmul(a, r), -1.0), 2.0))"


def mismatches(project, formula):
    project.run(formula, "ut")
    [case] = project.cases("ut")
    return [each["message"] for each in case["findings"] if each["code"] == "mismatch"]


def test_only_the_real_cause_is_named(tmp_path):
    project = OneLine(tmp_path, "1 / a", tests=TESTS)
    [message] = mismatches(project, "dsl.vrec(a)")
    assert f"{CAUSE} one.py:8" in message and "high_precision" in message
    [message] = mismatches(project, "dsl.vrec(dsl.vadds(a, 0.01))")
    assert "estimate" not in message
    assert mismatches(project, REFINED.format(REFINED.format("dsl.vrec(a)"))) == []


def test_the_vendors_test_files_name_it_too(tmp_path):
    project, folder = Workspace(tmp_path, "double"), "operators/double"
    case = msopst_case(x={"value_range": [[0.1, 0.2]]}, both={"shape": [512]})
    project.write(f"{folder}/double.py", KERNEL)
    project.write(f"{folder}/script.py", SCRIPT)
    project.write(f"{folder}/cases.json", json.dumps([case]))
    project.write(f"{folder}/test_double_impl.py", OPUT_HEADER + SCRIPT + OPUT_CASE)
    for stage in ("ut", "st"):
        assert f"{CAUSE} double.py:6" in project.doit(stage).output
