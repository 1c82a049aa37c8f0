"""OpUT files run unchanged in `doit ut`."""

import numpy as np
import pytest

from tests.projects import KERNEL
from tests.testing.vendor_files import OPUT_HEADER, bare_project, verdicts

CASES = """
import os
import sys
from impl.util import constants

ut_case = OpUT("Double", None, None)


def add(name, golden, x=None, y=None, factor=constants.TWO, soc="all", **more):
    params = [x or tensor("input"), y or tensor("output"), factor]
    case = {"params": params, "case_name": name, "calc_expect_func": golden, **more}
    ut_case.add_precision_case(soc, case)


def right(x, y, factor):
    return x["value"] * np.float(factor)


def one_off(x, y, factor):
    expected = right(x, y, factor)
    expected.flat[3] *= 1.5
    return expected


def endless(*params):
    while True:
        pass


def poses_as_other_chips(soc):
    from te import platform
    assert platform.get_soc_spec("CORE_NUM") == 32 and soc == "Ascend910A"
    platform.te_set_version("Ascend310")
    assert platform.get_soc_spec("CORE_NUM") == 2


def asserts(soc):
    assert soc == "other"


Standard = precision_info.PrecisionStandard
add("plain", right)
add("plain", one_off)
add("ranged", lambda x, y, f: np.clip(x["value"], 5, 6) * f, tensor("input", value_range=[5, 6]))
add("valued", lambda *_: [np.full((4, 8), 6)], tensor("input", value=np.full((4, 8), 3.0)))
add("filed", lambda *_: np.arange(32) * 2, tensor("input", data_path="x.bin"))
add("short_file", right, tensor("input", (5, 8), data_path="x.bin"), tensor("output", (5, 8)))
add("share_excuses", one_off, precision_standard=Standard(0.05, 0.001))
add("share_exceeded", one_off, precision_standard=Standard(0.01, 0.001))
add("hard_bound", one_off, precision_standard=Standard(0.05, 0.001, 0.1))
add("nan", lambda *_: np.ones((4, 8)), factor=float("nan"), precision_standard=Standard(0.9, 0.9))
add("own_output", lambda x, y, factor: y["value"])
add("no_golden", None)
add("misspelt", None, calc_except_func=right)
add("golden_needs_module", lambda *_: __import__("absent_framework"))
add("endless", endless)
add("dies", lambda *_: os._exit(3))
add("second_generation", right, soc="Ascend910B")
add("misspelt_chip", right, soc=["Ascend310", "Ascebd910A"])
add("retired_chip", right, soc="Ascend710")
ut_case.add_precision_case("Ascend910", {
    "case_name": "keywords",
    "params": [tensor("input"), tensor("output")],
    "addition_params": {"factor": 3},
    "calc_expect_func": right,
})


def compile_only(name, shape, expect):
    params = [tensor("input", shape), tensor("output", shape), 2]
    ut_case.add_case(["Ascend910A"], {"params": params, "case_name": name, "expect": expect})


compile_only("builds", (2,), "success")
compile_only("refused", (13,), RuntimeError)
compile_only("refused_anyhow", (13,), "failed")
compile_only("refused_otherwise", (13,), ValueError)
compile_only("refused_unexpectedly", (13,), "success")
compile_only("not_refused", (2,), RuntimeError)
ut_case.add_cust_test_func(test_func=poses_as_other_chips)
ut_case.add_cust_test_func(test_func=asserts)
ut_case.add_cust_test_func(test_func=lambda soc: None)
ut_case.add_cust_test_func(test_func=lambda soc: 1 / 0)

ut_case.run("Ascend310")
if __name__ == "__main__":
    raise AssertionError
sys.exit(0)
"""

DYNAMIC = """
if __name__ == "__main__":
    ut_case = OpUT("Double", "impl.dynamic.double", "double")
    x, y = (tensor(kind, (-1,), range=[(1, None)], run_shape=(7,)) for kind in ("input", "output"))
    case = {"params": [x, y, 2], "calc_expect_func": lambda x, y, factor: x["value"] * factor}
    ut_case.add_precision_case("all", case)
    ut_case.run("Ascend910A")
"""

DYNAMIC_KERNEL = """\
from tbe import dsl, tvm
from tbe.common.context import get_context
from tbe.common.utils import shape_util


def double(x, y, factor, kernel_name="double"):
    assert get_context().get_op_mode() == "dynamic"
    for [each] in dsl.classify([x], "elewise"):
        with dsl.compute():
            [shape] = shape_util.variable_shape([each])
            data = tvm.placeholder(shape, name="x", dtype=x["dtype"])
            result = dsl.vmuls(data, factor)
    dsl.build([dsl.auto_schedule(result)], {"name": kernel_name, "tensor_list": [[data, result]]})
"""


ABSENT = """
OpUT("Absent").add_case("all", dict(params=[], expect="failed", case_name="no_kernel"))
"""

# The first two lines fail if one import of the kernel serves two cases.
REFUSAL = """\
    assert "used" not in globals()
    globals()["used"] = 1
    if x["shape"][0] == 13:
        raise RuntimeError("unlucky")
    data ="""

VERDICTS = {
    "plain": ("passed", []),
    "plain__1": ("failed", ["mismatch"]),
    "ranged": ("passed", []),
    "valued": ("passed", []),
    "filed": ("passed", []),
    "short_file": ("failed", ["bad-data"]),
    "share_excuses": ("passed", []),
    "share_exceeded": ("failed", ["mismatch"]),
    "hard_bound": ("failed", ["mismatch"]),
    "nan": ("failed", ["mismatch"]),
    "own_output": ("failed", ["mismatch"]),
    "misspelt": ("failed", ["bad-case"]),
    "no_golden": ("unchecked", []),
    "golden_needs_module": ("failed", ["missing-module"]),
    "endless": ("failed", ["timeout"]),
    "dies": ("failed", ["crash"]),
    "second_generation": ("skipped", []),
    "misspelt_chip": ("failed", ["bad-case"]),
    "retired_chip": ("skipped", []),
    "keywords": ("passed", []),
    "builds": ("unchecked", []),
    "refused": ("passed", []),
    "refused_anyhow": ("passed", []),
    "refused_otherwise": ("failed", ["not-refused", "refused"]),
    "refused_unexpectedly": ("failed", ["refused"]),
    "not_refused": ("failed", ["not-refused"]),
    "poses_as_other_chips": ("passed", []),
    "<lambda>": ("passed", []),
    "<lambda>__1": ("failed", ["test-function"]),
    "asserts": ("failed", ["test-function"]),
    "test_Double_auto_case_name_1": ("passed", []),
    "test_framework_impl": ("failed", ["missing-module"]),
    "no_kernel": ("failed", ["no-kernel"]),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Its one folder has no op.yaml."""
    project = bare_project(tmp_path_factory.mktemp("oput"))
    folder = "operators/double"
    project.write(f"{folder}/double.py", KERNEL.format(name="double"))
    project.replace(f"{folder}/double.py", "    data =", REFUSAL)
    project.write(f"{folder}/dynamic/double.py", DYNAMIC_KERNEL)
    project.write("impl/util/constants.py", "TWO = 2\n")
    project.write(f"{folder}/x.bin", np.arange(33, dtype="float16").tobytes())
    project.write(f"{folder}/test_double_impl.py", OPUT_HEADER + CASES)
    project.write(f"{folder}/test_dynamic_impl.py", OPUT_HEADER + DYNAMIC)
    project.write(f"{folder}/test_framework_impl.py", "import absent_framework\n")
    project.write(f"{folder}/test_absent_impl.py", OPUT_HEADER + ABSENT)
    project.full_run = project.doit("ut", "timeout=6")
    project.verdicts = verdicts(project)
    project.results = {case["name"]: case for case in project.cases()}
    return project


@pytest.mark.parametrize("name", VERDICTS)
def test_verdict(project, name):
    assert project.verdicts[name] == VERDICTS[name], project.full_run.output


def test_nothing_else_is_reported(project):
    assert project.verdicts.keys() == VERDICTS.keys()
    assert project.full_run.status != 0


def test_findings_point_at_the_authors_line(project):
    [finding] = project.results["asserts"]["findings"]
    line = project.read(finding["file"]).splitlines()[finding["line"] - 1]
    assert line.strip() == 'assert soc == "other"'


def test_the_rerun_line_repeats_a_failure_with_the_same_data(project):
    assert "rerun: doit ut:double soc=ascend910 case=hard_bound" in project.full_run.output
    project.doit("ut:double", "soc=ascend910", "case=hard_bound")
    assert project.cases() == [project.results["hard_bound"]]
