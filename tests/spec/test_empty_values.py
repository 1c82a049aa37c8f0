"""What was emptied by mistake never reaches the information library."""

import pytest

from tests.spec.reading import INI, INI_TEXT, OP, diagnostics, entry, places

OVERLAY = "operators/scale/soc/ascend310p.yaml"
INFO_ONLY = "operators/other/soc/ascend310.ini"


@pytest.mark.parametrize(
    "text", ["", "\ufeff\r\n", "# variants: {T: [float32]}\n", "---\n", "null\n", "info:\n# a.b: 1"]
)
def test_an_emptied_overlay(project, text):
    project.write(OVERLAY, text)
    assert places(project) == ["ascend310p.yaml:1:1 empty-overlay"]


@pytest.mark.parametrize("variants", ["", "{}", "[]", "[{T: [float32]}, {}]", "{T: }", "{T: []}"])
def test_emptied_variants(project, variants):
    project.write(OVERLAY, f"info: {{heavyOp.flag: true}}\nvariants: {variants}\n")
    [mistake] = diagnostics(project)
    assert (mistake.severity, mistake.location.line) == ("error", 2)


def test_braces_say_that_op_yaml_is_right(project):
    project.write(OVERLAY, "# as op.yaml\n{}\n")
    assert entry(project, "ascend310p") == entry(project)


@pytest.mark.parametrize("file", [INI, INFO_ONLY])
@pytest.mark.parametrize(
    ("text", "code"), [("", "syntax"), ("# gone\n", "syntax"), ("[ScaleOp]\n", "empty-overlay")]
)
def test_an_emptied_ini(project, file, text, code):
    project.write(file, text)
    assert f"ascend310.ini:1:1 {code}" in places(project)


@pytest.mark.parametrize("line", range(2, 17))
def test_any_empty_value_of_an_ini(project, line):
    lines = INI_TEXT.replace("ScaleOp", "Other").splitlines()
    lines[line - 1] = lines[line - 1].partition("=")[0] + "=  # later"
    project.write(INFO_ONLY, "\n".join(lines))
    [mistake] = diagnostics(project)
    assert (mistake.severity, mistake.location.line) == ("error", line)


@pytest.mark.parametrize(
    "setting",
    ["input0.format=ND,", "input0.format=ND, ,ND", "input0.dtype=,float", "attr.list=factor,"],
)
def test_an_empty_item_of_an_ini(project, setting):
    key = setting.partition("=")[0]
    text = INI_TEXT.replace("ScaleOp", "Other").replace(f"{key}=", f"{setting} # ")
    project.write(INFO_ONLY, text)
    assert [each.message for each in diagnostics(project)] == [f"{key} has an empty item"]


@pytest.mark.parametrize("value", ['""', "[]", '" "', '"NC,"'])
def test_an_empty_value_under_info(project, value):
    project.append(OP, f"info: {{input0.reshapeType: {value}}}\n")
    assert places(project) == ["op.yaml:13:8 bad-value"]


def test_an_attribute_may_be_an_empty_text(project):
    project.replace(
        OP, "{type: float, default: 2.0}", '{type: string, default: "", values: ["", a]}'
    )
    assert entry(project)["attr_factor"] == {
        "type": "str",
        "value": "all",
        "paramType": "optional",
        "defaultValue": "",
    }
