"""OpUT files run unchanged in `doit ut`."""

import os

import numpy as np
import pytest

from opbuild.model.soc import ChipTable
from opbuild.testing.oput import frame
from opbuild.testing.oput.jobs import is_named
from tests.projects import KERNEL, Workspace, error_codes

HEADER = """\
import numpy as np
from op_test_frame.common import precision_info
from op_test_frame.ut import OpUT


def tensor(kind, shape=(4, 8), **more):
    fields = {"shape": shape, "ori_shape": shape, "format": "ND", "ori_format": "ND"}
    return {**fields, "dtype": "float16", "param_type": kind, **more}

"""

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
add("nan", lambda *_: np.ones((4, 8)), factor=float("nan"), precision_standard=Standard(1, 1))
add("own_output", lambda x, y, factor: y["value"])
add("no_golden", None)
add("golden_needs_module", lambda *_: __import__("absent_framework"))
add("endless", endless)
add("dies", lambda *_: os._exit(3))
add("second_generation", right, soc="Ascend910B")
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

REFUSAL = '    assert "used" not in globals()\n    globals()["used"] = 1\n'
REFUSAL += '    if x["shape"][0] == 13:\n        raise RuntimeError("unlucky")\n    data ='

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
    "no_golden": ("unchecked", []),
    "golden_needs_module": ("failed", ["missing-module"]),
    "endless": ("failed", ["timeout"]),
    "dies": ("failed", ["crash"]),
    "second_generation": ("skipped", []),
    "keywords": ("passed", []),
    "builds": ("unchecked", []),
    "refused": ("passed", []),
    "refused_anyhow": ("passed", []),
    "refused_otherwise": ("failed", ["not-refused", "refused"]),
    "refused_unexpectedly": ("failed", ["refused"]),
    "not_refused": ("failed", ["not-refused"]),
    "poses_as_other_chips": ("passed", []),
    "asserts": ("failed", ["test-function"]),
    "test_Double_auto_case_name_1": ("passed", []),
    "test_framework_impl": ("failed", ["missing-module"]),
    "no_kernel": ("failed", ["no-kernel"]),
}


def verdicts(project):
    return {case["name"]: (case["status"], error_codes(case)) for case in project.cases()}


def bare_project(root):
    project = Workspace(root)
    project.replace("opbuild.yaml", "ascend910b", "ascend910")
    return project


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Its one folder has no op.yaml."""
    project = bare_project(tmp_path_factory.mktemp("oput"))
    folder = "operators/double"
    project.write(
        f"{folder}/double.py", KERNEL.format(name="double").replace("    data =", REFUSAL)
    )
    project.write(f"{folder}/dynamic/double.py", DYNAMIC_KERNEL)
    project.write("impl/util/constants.py", "TWO = 2\n")
    project.write(f"{folder}/x.bin", np.arange(33, dtype="float16").tobytes())
    project.write(f"{folder}/test_double_impl.py", HEADER + CASES)
    project.write(f"{folder}/test_dynamic_impl.py", HEADER + DYNAMIC)
    project.write(f"{folder}/test_framework_impl.py", "import absent_framework\n")
    absent = (
        'OpUT("Absent").add_case("all", dict(params=[], expect="failed", case_name="no_kernel"))'
    )
    project.write(f"{folder}/test_absent_impl.py", HEADER + absent)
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


SCATTER = """\
from tbe import tik


def bump(var, var_out, kernel_name="bump"):
    instance = tik.Tik()
    memory = instance.Tensor("float16", (128,), name="var", scope=tik.scope_gm)
    unused = instance.Tensor("float16", (128,), name="var_out", scope=tik.scope_gm)
    buffer = instance.Tensor("float16", (128,), name="buffer", scope=tik.scope_ubuf)
    instance.data_move(buffer, memory, 0, 1, 1, 0, 0)
    instance.vec_adds(16, buffer, buffer, 1, 1, 8, 8)
    instance.data_move(memory, buffer, 0, 1, 1, 0, 0)
    instance.BuildCCE(kernel_name, [memory], [unused])
"""

SCATTER_CASE = """
ut_case = OpUT("Bump")
ut_case.add_precision_case("all", {
    "case_name": "NAME",
    "params": [tensor("input", (128,)), tensor("output", (128,))],
    "calc_expect_func": lambda var, out: var["value"] + (np.arange(128) < 16),
})
"""

SCATTER_SPEC = """\
op: {op}
inputs:
  var: {{dtype: float16}}
outputs:
  result: {{dtype: float16, shape: var.shape{alias}}}
"""

PADDED_KERNEL = """\
from tbe import tik


def pad(x, y, kernel_name="pad"):
    instance = tik.Tik()
    source, target = (instance.Tensor("float16", (256,), tik.scope_gm, name) for name in "xy")
    buffer = instance.Tensor("float16", (256,), tik.scope_ubuf, "buffer")
    instance.data_move(buffer, source, 0, 1, 3, 0, 0)
    instance.data_move(target, buffer, 0, 1, 3, 0, 0)
    instance.BuildCCE(kernel_name, [source], [target])
"""

PADDED_CASES = """
ut_case = OpUT("Pad")
for rows in (3, 4):
    blocked = dict(shape=(1, 1, 16, 16), format="FRACTAL_NZ", ori_shape=(rows, 16))
    ut_case.add_precision_case("all", {
        "case_name": f"rows_{rows}",
        "params": [tensor("input", **blocked), tensor("output", **blocked)],
        "calc_expect_func": lambda x, y: x["value"],
    })
"""

TILED_KERNEL = """\
from tbe import tik


def first(x, y, kernel_name="first"):
    instance = tik.Tik()
    source, target = (instance.Tensor("float16", (4096,), tik.scope_gm, name) for name in "xy")
    blocks = instance.InputScalar("int64", "blocks")
    buffer = instance.Tensor("float16", (4096,), tik.scope_ubuf, "buffer")
    instance.data_move(buffer, source, 0, 1, blocks, 0, 0)
    instance.data_move(target, buffer, 0, 1, blocks, 0, 0)
    instance.BuildCCE(kernel_name, [source], [target], flowtable=[blocks])
"""

TILED_SPEC = """\
op: TiledCopy
inputs:
  x: {dtype: float16}
outputs:
  y: {dtype: float16, shape: x.shape}
kernel: {mode: tik, file: first.py}
tiling:
  data:
    blocks: x.size // 16
"""

TILED_CASE = """
ut_case = OpUT("First", "impl.dynamic.first")
ut_case.add_precision_case("all", {
    "case_name": "NAME",
    "params": [tensor(kind, (-1,), run_shape=(48,)) for kind in ("input", "output")],
    "calc_expect_func": lambda x, y: x["value"],
})
"""


def test_memory_and_tiling_follow_from_the_case_and_op_yaml(tmp_path):
    project = bare_project(tmp_path)
    for name, kernel, spec in (
        ("namesake", SCATTER, None),
        ("stranger", SCATTER.replace("var, var_out", "var, result"), None),
        ("aliased", SCATTER, SCATTER_SPEC.format(op="Aliased", alias=", alias: var")),
        ("apart", SCATTER, SCATTER_SPEC.format(op="Apart", alias="")),
    ):
        project.write(f"operators/{name}/bump.py", kernel)
        test = HEADER + SCATTER_CASE.replace("NAME", name)
        project.write(f"operators/{name}/test_bump_impl.py", test)
        if spec:
            project.write(f"operators/{name}/op.yaml", spec)
    for name in ("tiled", "untiled"):
        project.write(f"operators/{name}/first.py", TILED_KERNEL)
        test = HEADER + TILED_CASE.replace("NAME", name)
        project.write(f"operators/{name}/test_first_impl.py", test)
    project.write("operators/tiled/op.yaml", TILED_SPEC)
    project.write("elsewhere/impl/pad.py", PADDED_KERNEL)
    project.write("operators/pad/test_pad_impl.py", HEADER + PADDED_CASES)

    build = project.doit("ut", env=os.environ | {"PYTHONPATH": str(tmp_path / "elsewhere")})
    not_in_place = ("failed", ["input-modified", "mismatch", "unwritten-output"])
    found = {name: (status, sorted(codes)) for name, (status, codes) in verdicts(project).items()}
    assert found == {
        "namesake": ("passed", []),
        "stranger": not_in_place,
        "aliased": ("passed", []),
        "apart": not_in_place,
        "tiled": ("passed", []),
        "untiled": ("unsupported", ["unsupported"]),
        "rows_3": ("passed", []),
        "rows_4": ("failed", ["mismatch", "unwritten-output"]),
    }, build.output


@pytest.mark.parametrize(
    ("name", "soc", "is_match"),
    [
        ("Ascend910", "ascend910", True),
        ("Ascend910A", "ascend910", True),
        ("Ascend910B", "ascend910b", False),
        ("Ascend910B", "ascend910", False),
        ("Ascend910B1", "ascend910b", True),
        ("Ascend910B2", "ascend910b", False),
        ("Ascend310P3", "ascend310", False),
        ("Ascend310P", "Ascend310P1", True),
    ],
)
def test_support_soc(name, soc, is_match):
    assert is_named(ChipTable(), [name], soc) == is_match


def shapes_of(suite):
    return [
        [list(p["shape"]) if isinstance(p, dict) else p for p in case.fields["params"]]
        for case in suite.cases
    ]


def test_the_subclasses_work_out_the_output():
    elementwise = frame.ElementwiseOpUT("Conv2DTik")
    elementwise.add_elewise_case_simple("all", ["float16", "int32"], (3,))
    assert shapes_of(elementwise) == [[[3], [3]]] * 2
    assert elementwise.op_module_name == "impl.conv2_d_tik"

    broadcast = frame.BroadcastOpUT("Add")
    broadcast.add_broadcast_case_simple("all", "float16", (2, 1, 4), (3, 1))
    assert shapes_of(broadcast) == [[[2, 1, 4], [3, 1], [2, 3, 4]]]

    reduce = frame.ReduceOpUT("Sum")
    reduce.add_reduce_case_simple("all", "float16", (2, 3, 4), -1)
    reduce.add_reduce_case_simple("all", "float16", (2, 3, 4), (0, 2), True)
    assert shapes_of(reduce) == [
        [[2, 3, 4], [2, 3], [-1], False],
        [[2, 3, 4], [1, 3, 1], (0, 2), True],
    ]
