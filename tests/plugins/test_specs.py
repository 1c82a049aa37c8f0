import pytest

from opbuild.spec.project import read_project
from tests.plugins.specs import BLEND, JOIN, write
from tests.projects import Workspace, finding_codes

PLUGIN_LINE = BLEND.count("\n") + 2


@pytest.mark.parametrize(
    ("plugin", "code", "words"),
    [
        ("onnx: {op: B}", "unmapped-attr", "'weight'"),
        ("caffe: {op: B, attrs: {keep: k}}", "unmapped-attr", "'weight'"),
        ("tensorflow: {op: B, attrs: {keep: k}}", "unmapped-attr", "'weight'"),
        ("tensorflow: {inputs: [x]}", "unmapped-input", "'y'"),
        ("tensorflow: {inputs: [x, y, maks]}", "unknown-name", "'maks'"),
        ("tensorflow: {inputs: [x, y, x]}", "bad-value", "listed twice"),
        ("tensorflow: {inputs: [x, y, mode]}", "attr-type", "a constant input"),
        ("tensorflow: {counts: {x: N}}", "unknown-name", "no dynamic input"),
        ("tensorflow: {op: [B, B]}", "duplicate-origin", "tensorflow type B"),
        ("onnx: {attrs: {weight: w, wieght: w}}", "unknown-name", "'wieght'"),
        ("onnx: {attrs: {weight: x.rank}}", "expression-type", "has no .rank"),
        ("onnx: {attrs: {weight: {value: high}}}", "attr-type", "'high'"),
        ("onnx: {attrs: {weight: w}, when: level > 1}", "unknown-name", "level"),
        ("onnx: {attrs: {weight: w}, opsets: {from: 5, to: 4}}", "bad-value", "no opset"),
        ("onnx: {attrs: {weight: w}, opset: 13}", "unknown-key", "'opset'"),
        ("caffe: {inputs: [x, y, weight]}", "bad-plugin", "Caffe"),
        ("caffe: {attrs: {weight: message_size}}", "bad-name", "message_size"),
        ("pytorch: {op: B}", "unknown-key", "'pytorch'"),
    ],
)
def test_a_mistake_is_reported_at_its_line(tmp_path, plugin, code, words):
    write(tmp_path, blend=f"{BLEND}plugins:\n  {plugin}\n")
    [found] = read_project(tmp_path)[1]
    assert (found.code, found.location.line) == (code, PLUGIN_LINE)
    assert words in found.message


def test_tensorflow_maps_every_attribute_by_name(tmp_path):
    write(tmp_path, blend=f"{BLEND}plugins:\n  tensorflow: {{op: B}}\n")
    project, diagnostics = read_project(tmp_path)
    assert diagnostics == []
    assert project.operators[0].plugins[0].attrs[0].name == "weight"


def test_validate_fails_once_where_two_operators_claim_a_type(tmp_path):
    rival = f"{BLEND}plugins:\n  onnx: {{op: Concat, attrs: {{weight: w}}}}\n"
    build = write(tmp_path, blend=rival, join=JOIN).doit("validate")
    assert build.status != 0
    assert build.output.count("error[duplicate-origin]") == 1
    assert f"also claimed at operators/blend/op.yaml:{PLUGIN_LINE}" in build.output


def test_nodes_of_each_framework_run_in_ut(tmp_path):
    project = Workspace(tmp_path, "scale")
    project.append(
        "operators/scale/op.yaml",
        """\
        plugins:
          onnx: {op: Scale, domain: com.acme, attrs: {factor: 1 / divisor}}
          tensorflow: {op: Scale, inputs: [x, factor]}
          caffe: {op: Scale}
        """,
    )
    project.write(
        "operators/scale/tests.yaml",
        """\
        nodes:
          computed:
            framework: onnx
            inputs: [{shape: [4]}]
            attrs: {divisor: 4.0}
            gives: {factor: 0.25}
          endless:
            framework: onnx
            inputs: [{shape: [4]}]
            attrs: {divisor: .inf}
            gives: {factor: 0}
          constant: {framework: tensorflow, inputs: [{shape: [4]}, {value: 3}], gives: {factor: 3}}
          wrong: {framework: caffe, inputs: [{shape: [4]}], gives: {factor: 3}}
          declined: {framework: onnx, opset: 2, inputs: [{shape: [4]}]}
          expected: {framework: onnx, opset: 2, inputs: [{shape: [4]}], error: opsets 1}
          not_refused: {framework: onnx, inputs: [{shape: [4]}], error: opsets 1}
        """,
    )
    assert project.doit("ut").status != 0
    assert {case["name"]: finding_codes(case) for case in project.cases()} == {
        "computed": [],
        "endless": [],
        "constant": [],
        "wrong": ["mismatch"],
        "declined": ["unsupported-opset"],
        "expected": [],
        "not_refused": ["not-refused"],
    }
