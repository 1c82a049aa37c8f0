"""msopst case files run unchanged in `doit st`."""

import json

import numpy as np
import pytest

from tests.projects import Workspace, error_codes
from tests.testing.vendor_files import msopst_case as case

SCRIPT = """
import random

import numpy as np


def right(x, y, factor=2.0):
    assert list(x["value"].shape) == x["shape"] == y["shape"]
    return [x["value"] * factor]


def DoubleOp(x, y):
    return np.clip(x["value"], 5, 6) * 2


def close(x, y):
    return x["value"] * 2.02


def moded(x, y, mode):
    from op_test_frame.common import precision_info
    return x["value"] * 2


def ones(x, y, factor):
    return np.ones(y["shape"])


def counted(x, y):
    return np.arange(6).reshape(2, 3) * 2


def fuzz_branch():
    shape = np.array([random.randint(1, 1000)])
    return {"input_desc": {"x": {"shape": shape}}, "output_desc": {"y": {"shape": shape}}}
"""


def factor(value):
    return [{"name": "factor", "type": "float", "value": value}]


BLOCKED = {"format": "NC1HWC0", "shape": [1, 1, 2, 2, 16]}
FUZZED = {"both": {"shape": "fuzz"}, "fuzz_case_num": 2}

CASES = [
    {"compile_flag": 1},
    case("plain", attr=factor(3)),
    case("cross", both={"shape": [[1], []]}),
    case("ranged", "", x={"value_range": [[5, 6]], "data_distribute": ["uniform"]}),
    case("valued", "counted", x={"value": [[0, 1, 2], [3, 4, 5]], "is_const": True}),
    case("filed", "counted", x={"value": "x.bin"}),
    case("short_value", x={"value": [1, 2]}),
    case("dynamic", both={"shape": [-1, 3], "typical_shape": [5, 3]}),
    case("blocked", both=BLOCKED | {"ori_format": "NHWC", "ori_shape": [1, 2, 2, 3]}),
    case("no_origin", both=BLOCKED),
    case("wrong_origin", both=BLOCKED | {"ori_format": "NCHW", "ori_shape": [1, 2, 2, 3]}),
    case("inexact", "close"),
    case("tolerated", "close", error_threshold=[0.02, 0.0]),
    case("nan", "ones", attr=factor(float("nan")), error_threshold=[0.9, 1.0]),
    case("other_shape", y={"shape": [3, 2]}),
    case("refused", both={"type": "int8"}, expect="failed"),
    case("not_refused", expect="failed"),
    case("broken_script", "absent", expect="failed"),
    case("golden", None),
    case("other_soc", both={"type": "int32"}),
    case("cast", both={"type": "float"}),
    case("stray_attr", "moded", attr=[{"name": "mode", "value": 1}]),
    case("other_op", op="Add"),
    case("fuzzed", fuzz_impl="script.py", **FUZZED),
    case("bad_fuzz", fuzz_impl="script.py:right", **FUZZED),
]

VERDICTS = {
    "plain_case_001_ND_float16": ("passed", []),
    "cross_sub_case_001_ND_float16": ("passed", []),
    "cross_sub_case_002_ND_float16": ("passed", []),
    "ranged_case_001_ND_float16": ("passed", []),
    "valued_case_001_ND_float16": ("passed", []),
    "filed_case_001_ND_float16": ("passed", []),
    "short_value_case_001_ND_float16": ("failed", ["bad-data"]),
    "dynamic_case_001_ND_float16": ("passed", []),
    "blocked_case_001_NC1HWC0_float16": ("passed", []),
    "no_origin_case_001_NC1HWC0_float16": ("passed", []),
    "wrong_origin_case_001_NC1HWC0_float16": ("failed", ["bad-case"]),
    "inexact_case_001_ND_float16": ("failed", ["mismatch"]),
    "tolerated_case_001_ND_float16": ("passed", []),
    "nan_case_001_ND_float16": ("failed", ["mismatch"]),
    "other_shape_case_001_ND_float16": ("failed", ["mismatch"]),
    "refused_case_001_ND_int8": ("passed", []),
    "not_refused_case_001_ND_float16": ("failed", ["not-refused"]),
    "broken_script_case_001_ND_float16": ("failed", ["not-refused", "bad-case"]),
    "golden_case_001_ND_float16": ("passed", []),
    "other_soc_case_001_ND_int32": ("skipped", []),
    "cast_case_001_ND_float": ("passed", []),
    "stray_attr_case_001_ND_float16": ("passed", []),
    "other_op": ("failed", ["bad-case"]),
    "fuzzed_fuzz_case_001_ND_float16": ("passed", []),
    "fuzzed_fuzz_case_002_ND_float16": ("passed", []),
    "bad_fuzz": ("failed", ["bad-case"]),
    "empty": ("skipped", []),
    "broken": ("failed", ["syntax"]),
}

SPEC = """\
op: DoubleOp
variants:
  T: [float16]
  F: [ND, NC1HWC0]
inputs:
  x: {dtype: T, format: F}
attrs:
  factor: {type: float, default: 2.0}
outputs:
  y: {dtype: T, format: F, shape: x.shape}
kernel: {mode: dsl, file: double.py}
socs:
  ascend910b: {}
  ascend910:
    variants: {T: [int32, float32], F: [ND]}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Workspace(tmp_path_factory.mktemp("msopst"), "double")
    folder = "operators/double"
    project.replace("opbuild.yaml", "ascend910b", "ascend910b, ascend910")
    project.write(f"{folder}/op.yaml", SPEC)
    project.write(f"{folder}/script.py", SCRIPT)
    project.write(f"{folder}/x.bin", np.arange(6, dtype="float16").tobytes())
    project.write(f"{folder}/cases.json", json.dumps(CASES, indent=1))
    project.write(f"{folder}/broken.json", json.dumps([case()])[:-1])
    project.write(f"{folder}/empty.json", "")
    project.write(f"{folder}/notes.json", "{not even JSON")
    project.doit("st", "soc=ascend910b")
    project.results = {each["name"]: each for each in project.cases("st")}
    return project


@pytest.mark.parametrize("name", VERDICTS)
def test_verdict(project, name):
    result = project.results[name]
    assert (result["status"], error_codes(result)) == VERDICTS[name], result


def test_nothing_else_is_reported(project):
    """Least of all notes.json, which is no case file."""
    assert project.results.keys() == {"small", *VERDICTS}


def test_a_cases_name_selects_its_sub_cases(project):
    project.build("st:double", "soc=ascend910b", "case=fuzzed", "variant=float16")
    names = [f"fuzzed_fuzz_case_00{number}_ND_float16" for number in (1, 2)]
    assert project.cases("st") == [project.results[name] for name in names]


BLOCKED_ONLY = """

def op_select_format(x, y, factor, kernel_name="double"):
    tensor = '{"name": "x", "dtype": "float16", "format": "NC1HWC0"}'
    return f'{{"input0": {tensor}, "output0": {tensor}}}'
"""


def test_op_select_format_decides_the_format_that_the_kernel_gets(tmp_path):
    project = Workspace(tmp_path, "double")
    kernel = "operators/double/double.py"
    project.replace(kernel, "    data =", '    assert x["format"] == "NC1HWC0"\n    data =')
    project.append(kernel, BLOCKED_ONLY)
    project.write("operators/double/script.py", SCRIPT)
    cases = [case(both={"format": "NHWC", "shape": [1, 2, 2, 3]}), case(expect="failed")]
    project.write("operators/double/cases.json", json.dumps(cases))
    project.build("st", "case=c")
    assert [each["status"] for each in project.cases("st")] == ["passed", "passed"]


PAIR_SPEC = """\
op: DoubleOp
inputs:
  x: {dtype: float16}
outputs:
  y: {dtype: float16, shape: x.shape}
  z: {dtype: float16, shape: x.shape}
kernel: {mode: dsl, file: double.py}
"""

PAIR_KERNEL = """\
from tbe import dsl, tvm


def double(x, y, z, kernel_name="double"):
    data = tvm.placeholder(x["shape"], name="x", dtype=x["dtype"])
    results = [dsl.vmuls(data, x.get("const_value", [1])[0]), dsl.vabs(data)]
    dsl.build(dsl.auto_schedule(results), {"name": kernel_name, "tensor_list": [data, *results]})
"""


def test_a_constant_reaches_the_kernel_and_an_output_without_a_result_is_named(tmp_path):
    cases = [case(str(flag), x={"value": [2] * 6, "is_const": flag}) for flag in (False, True)]
    for each in cases:
        each["output_desc"].append(each["output_desc"][0] | {"name": "z"})
    project = Workspace(tmp_path, "double")
    (tmp_path / "operators/double/golden.py").unlink()
    project.write("operators/double/op.yaml", PAIR_SPEC)
    project.write("operators/double/double.py", PAIR_KERNEL)
    project.write("operators/double/script.py", "def right(x, y, z):\n    return x['value'] * 2")
    project.write("operators/double/cases.json", json.dumps(cases))
    build = project.doit("st", "case=False,True")
    assert [each["status"] for each in project.cases("st")] == ["failed", "passed"]
    assert "warning[not-compared]: right gives no result for z" in build.output
