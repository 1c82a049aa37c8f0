"""Generated cases, on a TIK copy kernel whose faults show only at some sizes."""

import numpy as np
import pytest
import yaml

from opbuild.spec import read_project
from tests.projects import Workspace, finding_codes, write_files

SPEC = """
op: Pick
inputs:
  x: {dtype: float16, shape: [N]}
  index: {dtype: int32, shape: [1]}
  extra: {dtype: float16, shape: [N], kind: optional}
outputs:
  y: {dtype: float16, shape: [N]}
verify:
  - check: N <= 3000
kernel:
  - {mode: tik, file: pick.py, when: N < 700}
  - {mode: tik, file: pick.py, entry: pick_long}
"""

KERNEL = """
from tbe import tik

def pick(x, index, extra, y, kernel_name):
    t = tik.Tik()
    [size] = x["shape"]
    inputs = [
        t.Tensor(desc["dtype"], desc["shape"], name=f"in{number}", scope=tik.scope_gm)
        for number, desc in enumerate((x, index, extra))
        if desc
    ]
    result = t.Tensor("float16", (size,), name="y", scope=tik.scope_gm)
    buffer = t.Tensor("float16", (4096,), name="buffer", scope=tik.scope_ubuf)
    blocks = (size + 15) // 16
    t.data_move(buffer, inputs[0], 0, 1, blocks, 0, 0)
    t.data_move(result, buffer, 0, 1, blocks, 0, 0)
    t.BuildCCE(kernel_name, inputs=inputs, outputs=[result])

def pick_long(x, index, extra, y, kernel_name):
    pick(x, index, extra, y, kernel_name)
"""

# Logs what it is given, and takes only an index that lies inside x.
GOLDEN = """
def golden(x, index, extra):
    with open("seen", "a") as log:
        print(len(x), index[0], extra is None, x.min(initial=9), file=log)
    assert 0 <= index[0] < max(len(x), 1)
    return x
"""

TESTS = "operators/pick/tests.yaml"


@pytest.fixture
def project(tmp_path):
    project = Workspace(tmp_path)
    files = {"op.yaml": SPEC, "pick.py": KERNEL, "golden.py": GOLDEN}
    write_files(tmp_path / "operators/pick", files)
    project.write(TESTS, "generate:\n  ranges: {index: [0, N - 1]}\n")
    return project


def seen(project):
    rows = [line.split() for line in project.read("seen").splitlines()]
    return [(int(size), int(index), absent == "True", low) for size, index, absent, low in rows]


def test_cases_sit_on_the_boundaries_and_repeat(project):
    project.build("st")
    assert {case["status"] for case in project.cases("st")} == {"passed"}
    first = seen(project)
    assert {1, 15, 16, 17, 127, 128, 129, 699, 700, 3000} <= {size for size, *_ in first}
    assert all(0 <= index < size <= 3000 for size, index, *_ in first)
    assert {absent for _, _, absent, _ in first} == {True, False}

    for arguments, is_same in ((["-a", "st"], True), (["st", "seed=1"], False)):
        (project.root / "seen").unlink()
        project.build(*arguments)
        assert (sorted(seen(project)) == sorted(first)) == is_same


def test_bounds_and_opt_ins(project):
    bounds = "dims: {N: [20, 30]}, ranges: {index: [0, 0], x: [5, 6]}"
    project.write(TESTS, f"generate: {{count: 8, {bounds}}}")
    project.build("st")
    assert len(project.cases("st")) == 8
    assert all(20 <= size <= 30 and float(low) >= 5 for size, _, _, low in seen(project))

    project.write(TESTS, "generate: {empty: true, special: true, ranges: {index: [0, 0]}}")
    project.doit("st")
    assert any(size == 0 for size, *_ in seen(project))
    assert "nan" in project.read("seen")


def test_a_failure_is_shrunk_to_an_entry_that_repeats_it(project):
    project.replace("operators/pick/pick.py", "(size + 15) // 16", "min(size + 15, 640) // 16")
    output = project.doit("st").output
    failed = [case for case in project.cases("st") if case["status"] == "failed"]
    entry = failed[0]["shrunk"]["entry"]
    assert entry in output
    assert f"case={failed[0]['name']}" in output
    [case] = yaml.safe_load(entry).values()
    assert 640 < case["inputs"]["x"]["shape"][0] <= 650

    project.write(TESTS, f"cases:\n{entry}\n".encode())
    assert project.doit("ut").status != 0
    repeated, shrunk = (
        [finding["message"] for finding in result["findings"]]
        for result in (project.cases()[0], failed[0]["shrunk"])
    )
    assert repeated == shrunk


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        ("raise ValueError('not today')", ("skipped", [])),
        ("dsl.vadd(tvm.placeholder([2]), tvm.placeholder([1]))", ("failed", ["bad-argument"])),
    ],
)
def test_a_misused_call_is_not_taken_for_a_refusal(tmp_path, statement, verdict):
    project = Workspace(tmp_path, "scale")
    header = "from tbe import dsl, tvm\ndef scale(x, y, factor, kernel_name):"
    project.write("operators/scale/scale.py", f"{header}\n    {statement}\n")
    project.write("operators/scale/tests.yaml", "generate: {count: 2}")
    project.doit("st")
    case = project.cases("st")[0]
    assert (case["status"], finding_codes(case)) == verdict


def test_a_kernel_that_was_stopped_gets_no_mismatch(project):
    project.replace("operators/pick/pick.py", "inputs[0], 0, 1, blocks", "inputs[1], 0, 1, 100")
    project.write(TESTS, "generate: {count: 1, ranges: {index: [0, N - 1]}}")
    project.doit("st")
    case = project.cases("st")[0]
    assert finding_codes(case) == ["out-of-bounds"]


def test_data_is_drawn_again_until_golden_takes_it(project):
    project.write(TESTS, "generate: {count: 6}")
    project.build("st")
    assert [case["status"] for case in project.cases("st")] == ["passed"] * 6

    project.write("operators/pick/golden.py", "def golden(x):\n    return x / 0\n")
    assert "no generated data was usable" in project.doit("st").output
    assert [case["status"] for case in project.cases("st")] == ["failed"]


def test_a_golden_that_does_not_load_is_not_blamed_on_the_data(project):
    project.write(TESTS, "generate: {count: 1}")
    project.write("operators/pick/golden.py", "import not_installed\ndef golden(x): pass\n")
    output = project.doit("st").output
    assert "No module named 'not_installed'" in output and "bound it" not in output


def test_inference_that_mistakes_an_unknown_dim_for_a_number(project):
    project.append("operators/pick/op.yaml", "hooks: hooks.py\n")
    project.write(
        "operators/pick/hooks.py",
        """
        from opbuild.registry import TensorDesc

        def infer_shape(op):
            op.outputs["y"] = TensorDesc([abs(op.inputs["x"].shape[0])], "float16")
        """,
    )
    assert "error[bad-inference]: for inputs {'x': [[-1]]" in project.doit("st").output


def test_mistakes_in_bounds(project):
    project.write(TESTS, "generate:\n  dims: {M: [1, 2]}\n  ranges: {index: [0, K - 1]}\n")
    _, diagnostics = read_project(project.root)
    assert [(item.location.line, item.code) for item in diagnostics] == [
        (2, "unknown-name"),
        (3, "unknown-name"),
    ]


SCALE_SPEC = """
op: ScaleBy
inputs: {x: {dtype: float32}}
attrs: {gain: {type: float, default: 2.0}, epsilon: {type: float, default: 1.0e-5}}
outputs: {y: {dtype: float32, shape: x.shape}}
kernel: {mode: dsl, file: scale.py}
"""

SCALE_KERNEL = """
import math
from tbe import dsl, tvm

def scale(x, y, gain, epsilon, kernel_name):
    data = tvm.placeholder([math.prod(x["shape"])], "float32", "x")
    result = dsl.vmuls(data, gain)
    with tvm.target.cce():
        schedule = dsl.auto_schedule(result)
    dsl.build(schedule, {"name": kernel_name, "tensor_list": [data, result]})
"""

SCALE_GOLDEN = """
def golden(x, gain, epsilon):
    with open("seen", "a") as log:
        print(x.ndim, x.size, x.min(), x.max(), gain, epsilon, file=log)
    return x * gain
"""


@pytest.mark.parametrize(
    ("rules", "wanted_ranks"),
    [("", {0, 1, 2, 3, 4, 5}), ("verify: [{check: x.rank <= 7}]", {0, 1, 2, 3, 4, 5, 7})],
)
def test_ranks_values_and_signs_vary(tmp_path, rules, wanted_ranks):
    project = Workspace(tmp_path)
    files = {"op.yaml": SCALE_SPEC + rules, "scale.py": SCALE_KERNEL, "golden.py": SCALE_GOLDEN}
    write_files(tmp_path / "operators/scale", files)
    project.write("operators/scale/tests.yaml", "generate: {special: false, empty: false}")
    project.build("st")
    ranks, sizes, lows, highs, gains, epsilons = np.loadtxt(project.root / "seen").T
    assert set(ranks) == wanted_ranks
    assert -5 <= lows.min() < -4
    assert 4 < highs.max() <= 5
    assert highs[sizes > 100].min() < 0
    assert gains.min() < 0 < epsilons.min()
