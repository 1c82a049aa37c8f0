"""Files as people save them give the same result as clean ones, or name the cause."""

import pytest

from opbuild.spec import load_project
from opbuild.spec.folder import read_folder
from opbuild.spec.project import read_context
from tests.projects import Workspace
from tests.spec.reading import (
    INI,
    INI_TEXT,
    KERNEL,
    OP,
    TESTS,
    diagnostics,
    entry,
    operator,
    places,
)


def entries(project):
    return {config.soc: config.entry for config in operator(project).socs}


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.rstrip("\n"),
        lambda text: text.replace("\n", "  \n\n"),
        lambda text: "# 注释: a=b\n" + text,
    ],
    ids=["bom", "crlf", "no final newline", "blanks", "comment"],
)
def test_every_file_resaved(project, resave):
    project.write(INI, INI_TEXT)
    clean = entries(project)
    for file in ("opbuild.yaml", OP, KERNEL, TESTS, INI):
        project.write(file, resave(project.read(file)).encode())
    assert entries(project) == clean


@pytest.mark.parametrize(
    ("old", "new"),
    [("=", " = "), (",", " , "), ("\nout", "\n; a=b\n  out"), ("ND,ND", "ND,ND  # x=y")],
)
def test_ini_habits(project, old, new):
    project.write(INI, INI_TEXT)
    clean = entries(project)
    project.replace(INI, old, new)
    assert entries(project) == clean


@pytest.mark.parametrize(
    ("colon", "cause"), [(":\N{NO-BREAK SPACE}", "no-break"), ("\N{FULLWIDTH COLON}", "full-width")]
)
def test_a_look_alike_character_is_named(project, colon, cause):
    project.replace(OP, "mode: ", f"mode{colon}")
    [diagnostic] = diagnostics(project)
    assert diagnostic.code == "syntax" and cause in diagnostic.hint


def test_an_ini_value_left_empty(project):
    project.write(INI, INI_TEXT + "coreType.value=\n")
    assert places(project) == ["ascend310.ini:17:1 bad-value"]


@pytest.mark.parametrize("spelling", ["float", "fp32", "DT_FLOAT", "Float32"])
def test_dtype_spellings(project, spelling):
    project.replace(OP, "float16", spelling)
    assert entry(project)["input0"]["dtype"] == "float32"


def test_scalars_that_yaml_1_1_would_change(project):
    project.replace("opbuild.yaml", "1.0", "1.10")
    for file in (OP, KERNEL, "operators/scale/golden.py"):
        project.replace(file, "factor", "on")
    project.replace(OP, "2.0", "1e-5")
    project.replace(OP, "  y:", "  no:")
    assert load_project(project.root).settings.version == "1.10"
    assert entry(project)["attr_on"]["defaultValue"] == "1e-05"
    assert entry(project)["output0"]["name"] == "no"


def test_anchors_merges_and_yml(project):
    clean = entries(project)
    project.replace(OP, "x: {", "x: &tensor {")
    project.replace(OP, "y: {dtype: T,", "y: {<<: *tensor,")
    (project.root / OP).rename(project.root / "operators/scale/op.yml")
    assert entries(project) == clean


def test_a_path_with_blanks_and_chinese(tmp_path):
    project = Workspace(tmp_path / "我的 project", "scale")
    project.append(OP, "doc: 按系数缩放\n")
    project.build()
    assert [case["status"] for case in project.cases("st")] == ["passed"]


@pytest.mark.parametrize(("encoding", "place"), [("gbk", "13:6"), ("utf-16", "1:1")])
def test_other_encodings_name_the_cause(project, encoding, place):
    project.write(OP, (project.read(OP) + "doc: 按系数缩放\n").encode(encoding))
    assert places(project) == [f"op.yaml:{place} encoding"]


def test_an_integer_may_be_written_with_an_exponent(project):
    project.append("opbuild.yaml", "chips: {Mine: {like: ascend910b, ub_bytes: 2e5}}\n")
    project.replace("operators/scale/tests.yaml", "{count: 0}", "{count: 2.0, elements: 1e5}")
    context, _ = read_context(project.root)
    generation = read_folder(project.root, context, "operators/scale").suite.generation
    figures = (context.chips.find("Mine").ub_bytes, generation.count, generation.elements)
    assert repr(figures) == "(200000, 2, 100000)"
