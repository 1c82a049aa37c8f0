"""What `cann:` changes in the meaning of a spec."""

import pytest

from opbuild.expr import check_operator
from opbuild.registry import Registry, TensorDesc
from opbuild.spec import load_project
from tests.spec.reading import INI, INI_TEXT, OP, diagnostics, entry, operator, places


def choose(project, cann, soc="ascend910b"):
    project.replace("opbuild.yaml", "ascend910b", soc)
    if cann:
        project.append("opbuild.yaml", f"cann: {cann}\n")


@pytest.mark.parametrize(
    ("cann", "written", "family", "chip"),
    [
        (None, "ascend910_95", "ascend910_95", "ascend910_95"),
        ("8.3.RC1", "ascend910_95", "ascend910_95", "ascend910_95"),
        ("8.5", "ascend950", "ascend910_95", "ascend910_95"),
        ("8.5.0", "ascend950dt_95a1", "ascend910_95", "Ascend910_95A1"),
        ("9.0", "ascend910_95", "ascend950", "ascend950"),
        ("9.0", "Ascend910_9599", "ascend950", "Ascend950PR_9599"),
        ("9.1", "Ascend910_9363", "ascend910_93", "Ascend910_9363"),
        ("10.0", "Ascend350", "ascend350", "ascend350"),
    ],
)
def test_a_soc_gets_the_name_that_the_release_knows(project, cann, written, family, chip):
    choose(project, cann, written)
    [config] = operator(project).socs
    assert (config.soc, config.chips) == (family, (chip,))


def test_an_overlay_may_have_the_former_name(project):
    choose(project, "9.0")
    project.write("operators/scale/soc/ascend910_95.yaml", "variants: {T: [float32]}")
    assert entry(project, "ascend950")["input0"]["dtype"] == "float32"
    project.write("operators/scale/soc/ascend950.yaml", "{}")
    assert places(project) == ["ascend950.yaml:1:1 duplicate-soc"]


@pytest.mark.parametrize(
    ("cann", "soc", "first"),
    [(None, "ascend950", "9.0"), (None, "kirinx90", "8.5"), ("9.0", "Ascend910_9363", "9.1")],
)
def test_a_soc_of_a_later_release_names_that_release(project, cann, soc, first):
    choose(project, cann, soc)
    [error] = diagnostics(project)
    assert (error.code, error.location.line) == ("unknown-soc", 3)
    assert error.message == f"CANN {cann or 8.1} has no SoC '{soc}'"
    assert f"`cann: {first}`" in error.hint


def test_a_projects_own_chip_stands_for_a_family_that_is_not_simulated(project):
    choose(project, "9.0", "ascend950")
    project.append("opbuild.yaml", "chips:\n  Ascend950X: {like: Ascend910B1, family: Ascend950}\n")
    chips = load_project(project.root).settings.chip_table()
    assert chips.find("ascend950").name == "Ascend950X"


@pytest.mark.parametrize(("cann", "text"), [("9.0", "ascend910_95"), ("8.5", "ascend950")])
def test_soc_name_equals_the_name_of_another_release(project, cann, text):
    choose(project, cann, f"ascend910b, {text}")
    project.append(OP, f"tiling:\n  data:\n    new: \"1 if soc.name in ['{text}'] else 0\"\n")
    assert check_operator(operator(project)) == []
    op = Registry(load_project(project.root), project.root).create("node", "ScaleOp")
    op.set_input("x", TensorDesc((4,), "float16"))
    assert [op.tile(soc).values["new"] for soc in ("ascend910b", text)] == [0, 1]


@pytest.mark.parametrize(
    ("old", "new", "lacking", "first"),
    [
        ("T: [float16]", "T: [float16, hifloat4]", "8.5", "9.0"),
        ("x: {dtype: T}", "x: {dtype: T, format: FRACTAL_NZ_C0_16}", "8.1", "8.5"),
        ("attrs:", "attrs:\n  to: {type: type, default: DT_HIFLOAT4}", "8.1", "9.0"),
    ],
)
def test_a_later_dtype_or_format_needs_its_release(project, old, new, lacking, first):
    project.replace(OP, old, new)
    project.replace("operators/scale/scale.py", "factor,", "*attrs,")
    (project.root / "operators/scale/golden.py").unlink()
    choose(project, lacking)
    [error] = diagnostics(project)
    assert (error.code, error.location.file) == ("not-in-release", OP)
    assert f"`cann: {first}`" in error.hint
    project.replace("opbuild.yaml", lacking, first)
    assert places(project) == []


def test_an_ini_is_checked_against_the_release_too(project):
    project.write(INI, INI_TEXT.replace("input0.format=ND,", "input0.format=FRACTAL_NZ_C0_2,"))
    assert "ascend310.ini:4:15 not-in-release" in places(project)


def test_every_release_has_the_narrow_floats(project):
    project.replace(OP, "[float16]", "[DT_FLOAT4_E2M1, float6_e3m2, hifloat8]")
    assert entry(project)["input0"]["dtype"] == "float4_e2m1,float6_e3m2,hifloat8"


@pytest.mark.parametrize(
    ("cann", "op_type", "severity", "start"),
    [
        ("8.5", "LightningIndexer", "error", "CANN has a built-in"),
        (None, "LightningIndexer", "error", "CANN 8.5 and later have a built-in"),
        ("9.0", "MegaMoe", "error", "CANN 9.1 and later have a built-in"),
        ("9.1", "CausalConv1d", "warning", "the vendor is adding a built-in"),
    ],
)
def test_a_name_clashes_with_later_releases(project, cann, op_type, severity, start):
    choose(project, cann)
    project.replace(OP, "ScaleOp", op_type)
    [clash] = diagnostics(project)
    assert (clash.code, clash.severity) == ("builtin-clash", severity)
    assert clash.message.startswith(start)


def test_the_vendors_examples_are_not_built_in(project):
    project.replace(OP, "ScaleOp", "AddExample")
    assert places(project) == []


def test_a_kept_prototype_must_be_in_the_chosen_release(project):
    project.replace(OP, "ScaleOp", "LightningIndexer")
    project.append(OP, "host: {builtin: true}\nallow: [builtin-clash]\n")
    assert places(project) == ["op.yaml:1:5 not-builtin"]
    choose(project, "8.5")
    assert places(project) == []
