import math

import numpy as np
import pytest

from tests.networks.models import NetworkProject, nodes_of
from tests.projects import finding_codes, write_files
from tests.testing.updating_kernels import store_files

ERF_KERNEL = "operators/erf_custom/erf_custom.py"
JOIN = """\
op: JoinOp
inputs:
  parts: {dtype: float32, kind: dynamic}
attrs:
  axis: {type: int, values: [1]}
outputs:
  y: {dtype: float32, shape: ["parts[0].shape[0]", "sum([p.shape[1] for p in parts])"]}
plugins:
  onnx: {op: Concat, attrs: {axis: axis}}
"""
SCALED = """
scaled (float16[4] x) => (float16[4] y) {
  [scale] a = com.acme.Scale <factor = 3.0> (x)
  [negate] y = Neg(a)
}
"""


def test_a_model_runs_on_the_operators_with_inputs_from_a_file(project):
    x = np.linspace(-1, 1, 24).reshape(3, 8)
    np.save(project.root / "x.npy", x)
    saved = project.root / "out.npz"
    status, report = project.verify("--input", f"x={project.root}/x.npy", "--save", str(saved))

    assert (status, report["status"], report["dims"]) == (0, "passed", {"rows": 3})
    nodes = nodes_of(report)
    assert [name for name, node in nodes.items() if node["taken"]] == ["first", "erf", "last"]
    assert nodes["sine"]["reason"] == "no onnx plugin maps ai.onnx::Sin"
    expected = np.sin(np.vectorize(math.erf)(3 * x)) * x
    np.testing.assert_allclose(np.load(saved)["y"], expected, atol=1e-6)


def test_a_broken_kernel_is_the_first_divergence_and_later_nodes_only_inherit(project, capsys):
    project.replace(ERF_KERNEL, "SCALE = 0.3275911", "SCALE = 0.3375911")
    status, report = project.verify("--dim", "rows=5")

    assert status == 1
    first = report["runs"][0]["first_divergence"]
    assert (first["name"], first["operator"]) == ("erf", "ErfCustom")
    erf, last = nodes_of(report)["erf"], nodes_of(report)["last"]
    assert erf["own_error"] > 1e-4 and erf["inherited_error"] == 0
    assert (last["status"], last["own_error"]) == ("passed", 0)
    assert last["inherited_error"] > 1e-5
    assert "first divergence: erf (ErfCustom)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("statement", "code"), [("__import__('os').abort()", "crash"), ("while True: pass", "timeout")]
)
def test_a_kernel_that_dies_costs_only_its_node(project, statement, code):
    project.replace(ERF_KERNEL, "    data = tvm", f"    {statement}\n    data = tvm")
    project.model("net (float[4] x) => (float[4] y) { [erf] a = Erf(x) [sine] y = Sin(a) }")
    _, report = project.verify("--timeout", "1" if code == "timeout" else "60")

    [finding] = nodes_of(report)["erf"]["findings"]
    assert finding["code"] == code
    assert report["runs"][0]["first_divergence"]["name"] == "erf"
    assert nodes_of(report)["sine"]["status"] == "foreign"
    if code == "crash":
        assert finding["file"] == ERF_KERNEL


def test_small_errors_that_add_up_fail_at_the_outputs(project):
    status, report = project.verify("--dim", "rows=5", "--tolerance", "1e-12")
    assert status == 1
    assert "no node is at fault" in report["runs"][0]["first_divergence"]["reason"]


def test_declined_nodes_run_in_onnxruntime_and_fail_only_when_strict(project):
    project.model("""
        net (double[4] x) => (float[4] y) {
          [wide] a = Mul(x, x)
          b = Cast <to = 1> (a)
          [erf] y = Erf(b)
        }""")
    status, report = project.verify()
    wide = nodes_of(report)["wide"]
    assert (status, wide["status"], wide["taken"]) == (0, "declined", False)
    assert "float64" in wide["reason"]
    assert project.verify("--strict")[0] == 1


@pytest.mark.parametrize("shape", ["", "[0]", "[1]"])
def test_scalars_and_empty_tensors_are_taken_or_declined(project, shape):
    project.model(f"""
        net (float{shape} x, float[2] other) => (float{shape} y, float[2] z) {{
          a = Mul(x, x)
          b = Erf(a)
          y = Sin(b)
          z = Erf(other)
        }}""")
    _, report = project.verify()
    assert report["status"] == "passed", report
    assert nodes_of(report)["b"]["taken"] == (shape != "[0]")


def test_a_model_that_no_operator_matches_is_an_error(project):
    project.model("net (float[4] x) => (float[4] y) { y = Sin(x) }")
    status, report = project.verify()
    assert (status, report["runs"][0]["reason"]) == (1, "no operator takes any node")


def test_golden_stands_in_for_a_custom_domain(project):
    project.add_scale("{op: Scale, domain: com.acme, opsets: [1], attrs: {factor: factor}}")
    project.model(SCALED)
    assert project.verify()[1]["status"] == "passed"

    project.replace("operators/scale/golden.py", "x * factor", "x + factor")
    assert project.verify()[1]["runs"][0]["first_divergence"]["name"] == "scale"

    (project.root / "operators/scale/golden.py").unlink()
    status, report = project.verify()
    assert (status, report["status"]) == (0, "unchecked")


@pytest.mark.parametrize(
    ("plugin", "status"),
    [("{op: Scale, domain: com.acme, opsets: [2]}", "failed"), ("{op: Other}", "unsupported")],
)
def test_a_custom_node_that_nothing_runs_is_no_pass(project, plugin, status):
    project.add_scale(plugin)
    project.model(SCALED)
    exit_status, report = project.verify()
    assert (exit_status, report["status"]) == (1, status)
    assert [node["status"] for node in nodes_of(report).values()] == [status, "skipped"]


def test_a_wrong_shape_rule_is_found(project):
    project.replace("operators/erf_custom/op.yaml", "shape: x.shape", "shape: [x.size]")
    _, report = project.verify("--dim", "rows=2")
    reason = report["runs"][0]["first_divergence"]["reason"]
    assert reason == "b is float32[16], but the reference gives float32[2, 8]"


def test_cast_is_inserted_where_the_soc_lacks_the_dtype(project):
    project.write("operators/erf_custom/soc/ascend910b.yaml", "variants: {T: [float16]}\n")
    status, report = project.verify("--dim", "rows=4")
    erf = nodes_of(report)["erf"]
    assert status == 0
    assert erf["inserted"] == ["Cast x: float32 to float16", "Cast y: float16 to float32"]
    assert 1e-5 < erf["own_error"] < 1e-3


def test_what_a_cast_loses_is_not_blamed_on_the_kernel(project):
    project.write("operators/mul_custom/soc/ascend910b.yaml", "variants: {T: [float16]}\n")
    project.model("""
        net (float[8] x) => (float[8] y) <float tiny = {1e-8}, float large = {1000}> {
          a = Add(x, large)
          [underflow] y = Mul(a, tiny)
        }""")
    status, report = project.verify()
    node = nodes_of(report)["underflow"]
    assert (node["status"], node["findings"][0]["code"]) == ("passed", "precision-loss")
    assert (status, report["runs"][0]["first_divergence"]["name"]) == (1, "underflow")

    assert project.verify("--tolerance", "10")[0] == 0
    assert project.verify("--tolerance", "10", "--strict")[0] == 1


def test_the_ai_cpu_runs_an_operator_whose_kernel_decides_a_shape(tmp_path):
    project = NetworkProject(tmp_path, "unique_custom")
    plugin = "plugins:\n  onnx: {op: Unique, domain: com.acme}"
    project.replace("operators/unique_custom/op.yaml", "plugins:", plugin)
    project.model("""
        net (int32[30] x) => (int32[n] y, int32[30] where) {
          [unique] values, where = com.acme.Unique(x)
          y = Neg(values)
        }""")
    status, report = project.verify()
    assert (status, report["status"]) == (0, "passed")
    assert nodes_of(report)["unique"]["ran_on"] == "aicpu"


def test_a_node_may_change_an_input_and_have_a_prefilled_output(tmp_path):
    project = NetworkProject(write_files(tmp_path, store_files("tik")))
    project.append("operators/tik/op.yaml", "plugins: {onnx: {op: Store, domain: com.acme}}")
    project.replace("operators/tik/golden.py", "cache, y)", "cache, y, dtypes)")
    project.model("""
        net (float[8] x, float[24] cache) => (float[24] y) {
          [store] y = com.acme.Store(x, cache)
        }""")
    status, report = project.verify()
    assert (status, nodes_of(report)["store"]["status"]) == (0, "passed")
    assert finding_codes(nodes_of(report)["store"]) == ["not-compared"]


def test_dynamic_inputs_and_constants_reach_the_operator(project):
    project.write("operators/join/op.yaml", JOIN)
    project.model("""
        net (float[2, 3] x) => (float[2, 6] y) {
          a = Erf(x)
          [join] y = Concat <axis = 1> (a, x)
        }""")
    join = nodes_of(project.verify()[1])["join"]
    assert join["reason"] == "only inferred: the operator has no kernel"
    assert join["outputs"] == [{"name": "y", "dtype": "float32", "shape": [2, 6]}]

    project.add_scale("{op: Scale, domain: com.acme, inputs: [factor, x]}")
    project.model("""
        net (float16[1] x) => (float16[1] y) <float five = {5}> { y = com.acme.Scale(five, x) }""")
    np.save(project.root / "x.npy", [3])
    project.verify(f"--input=x={project.root}/x.npy", f"--save={project.root}/y.npz")
    assert np.load(project.root / "y.npz")["y"].tolist() == [15]


def test_trans_data_is_inserted_for_a_blocked_format(tmp_path):
    project = NetworkProject(tmp_path, "matmul_custom")
    project.model("net (float16[5,20] a, float16[20,3] b) => (float16[5,3] y) { y = MatMul(a, b) }")
    status, report = project.verify()
    assert status == 0
    assert nodes_of(report)["y"]["inserted"] == [
        "TransData a: ND to FRACTAL_NZ",
        "TransData b: ND to FRACTAL_NZ",
        "TransData c: FRACTAL_NZ to ND",
    ]


def test_subgraphs_sequences_functions_and_unsorted_nodes(project):
    project.model("""
        net (float[4] x, bool flag) => (float[4] y) {
          [last] y = com.acme.Twice(picked)
          [erf] a = Erf(x)
          list = SequenceConstruct(a, x)
          zero = Constant <value_int = 0> ()
          b = SequenceAt(list, zero)
          [choice] picked = If(flag) <
            then_branch = yes () => (float[4] r) { r = Mul(b, x) },
            else_branch = no () => (float[4] r) { r = Neg(b) }>
        }
        <domain: "com.acme", opset_import: ["": 17]>
        Twice (v) => (w) { w = Mul(v, v) }""")
    status, report = project.verify()
    assert status == 0
    taken = [node["type"] for node in report["runs"][0]["nodes"] if node["taken"]]
    assert taken == ["Erf", "Mul"]
    reason = nodes_of(report)["choice"]["reason"]
    assert "its subgraphs run in onnxruntime, with their Mul" in reason
