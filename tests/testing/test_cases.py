"""What each key of a case in tests.yaml does to its verdict."""

import numpy as np
import pytest

from tests.projects import Workspace, finding_codes

CASES = """
cases:
  value: {inputs: {x: {value: [[1, .inf], [.nan, -2]]}}}
  scalar: {inputs: {x: {value: 3}}}
  file: {inputs: {x: {file: x.npy}}}
  broken_file: {inputs: {x: {file: golden.py}}}
  refused: {inputs: {x: {shape: [101]}}, error: too long}
  refused_otherwise: {inputs: {x: {shape: [101]}}, error: too short}
  refused_unexpectedly: {inputs: {x: {shape: [101]}}}
  not_refused: {inputs: {x: {shape: [3]}}, error: too long}
  refused_by_kernel: {inputs: {x: {shape: [13]}}, error: unlucky}
  refused_by_query: {inputs: {x: {shape: [14]}}, error: not fourteen}
  crash_is_no_refusal: {inputs: {x: {shape: [15]}}, error: division}
  other_shape: {inputs: {x: {shape: [3]}}, outputs: {y: [4]}}
  other_tiling: {inputs: {x: {shape: [3]}}, tiling: {block_dim: 2}}
  inexact: {inputs: {x: {shape: [16]}}}
  tolerated: {inputs: {x: {shape: [16]}}, tolerance: 0.1}
  golden_raises: {inputs: {x: {shape: [17]}}}
  golden_has_other_shape: {inputs: {x: {shape: [18]}}}
  not_modelled: {inputs: {x: {shape: [19]}}}
  endless: {inputs: {x: {shape: [20]}}}
"""

SPECIAL_SIZES = """\
    size = x["shape"][0]
    assert size != 13, "unlucky"
    size == 15 and 1 / 0
    size == 19 and dsl.conv3d_backprop_input()
    while size == 20:
        pass
    data ="""

GOLDEN = """
def golden(x, factor):
    assert x.dtype == "float64" and x.size != 17
    return {16: x * factor * 1.05, 18: x[:1]}.get(x.size, x * factor) if x.ndim else x * factor
"""

VERDICTS = {
    "value": ("passed", []),
    "scalar": ("passed", []),
    "file": ("passed", []),
    "broken_file": ("failed", ["bad-data"]),
    "refused": ("passed", []),
    "refused_otherwise": ("failed", ["not-refused", "check-failed"]),
    "refused_unexpectedly": ("failed", ["check-failed"]),
    "not_refused": ("failed", ["not-refused"]),
    "refused_by_kernel": ("passed", []),
    "refused_by_query": ("passed", []),
    "crash_is_no_refusal": ("failed", ["not-refused", "crash"]),
    "other_shape": ("failed", ["mismatch"]),
    "other_tiling": ("failed", ["mismatch"]),
    "inexact": ("failed", ["mismatch"]),
    "tolerated": ("passed", []),
    "golden_raises": ("failed", ["golden"]),
    "golden_has_other_shape": ("failed", ["mismatch"]),
    "not_modelled": ("unsupported", ["unsupported"]),
    "endless": ("failed", ["timeout"]),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    project = Workspace(tmp_path_factory.mktemp("cases"), "scale")
    project.write("operators/scale/tests.yaml", CASES)
    project.write("operators/scale/golden.py", GOLDEN)
    project.append("operators/scale/op.yaml", "verify: [{check: x.size <= 100, message: too long}]")
    project.replace("operators/scale/scale.py", "    data =", SPECIAL_SIZES)
    project.append(
        "operators/scale/scale.py",
        "def check_supported(x, *rest):\n    return x['shape'][0] != 14, 'not fourteen'\n",
    )
    np.save(project.root / "operators/scale/x.npy", np.arange(6).reshape(2, 3))
    project.doit("ut", "timeout=5")
    return {case["name"]: case for case in project.cases()}


@pytest.mark.parametrize("name", VERDICTS)
def test_verdict(results, name):
    assert (results[name]["status"], finding_codes(results[name])) == VERDICTS[name]


def test_findings_point_at_the_author_s_line(results):
    def place(name):
        finding = results[name]["findings"][0]
        return finding["file"], finding["line"]

    assert place("golden_raises") == ("operators/scale/golden.py", 3)
    assert place("endless") in [("operators/scale/scale.py", line) for line in (9, 10)]


def test_bfloat16_in_a_worker_that_has_not_loaded_it(tmp_path):
    project = Workspace(tmp_path, "scale")
    project.replace("operators/scale/op.yaml", "[float16]", "[float32, bfloat16]")
    widened = 'dsl.vmuls(dsl.cast_to(data, "float32"), factor)'
    narrowed = f'dsl.cast_to(dsl.round({widened}, "bfloat16"), x["dtype"])'
    project.replace("operators/scale/scale.py", "dsl.vmuls(data, factor)", narrowed)
    project.replace("operators/scale/tests.yaml", "    inputs:", "    tolerance: 0.01\n    inputs:")
    project.build("ut")
    assert [case["status"] for case in project.cases()] == ["passed", "passed"]
