"""Which SoCs an operator has, and what each one's entry says."""

from opbuild.model.variants import variant_of
from tests.spec.reading import INI, INI_TEXT, KERNEL, OP, TESTS, entry, operator, places

OVERLAY = "operators/scale/soc/ascend310p.yaml"


def test_op_yaml_becomes_an_entry(project):
    tensor = {"dtype": "float16", "format": "ND", "paramType": "required", "shape": "all"}
    assert entry(project) == {
        "input0": {"name": "x", **tensor},
        "output0": {"name": "y", **tensor},
        "attr": {"list": "factor"},
        "attr_factor": {
            "type": "float",
            "value": "all",
            "paramType": "optional",
            "defaultValue": "2.0",
        },
        "opFile": {"value": "scale"},
        "opInterface": {"value": "scale"},
    }


def test_a_mapping_multiplies_out_and_a_list_is_a_union(project):
    project.replace(
        OP, "  T: [float16]", "  - {T: [half, fp32], F: [ND, NCHW]}\n  - {T: int8, F: ND}"
    )
    project.replace(OP, "dtype: T", "dtype: T, format: F")
    assert entry(project)["input0"]["dtype"] == "float16,float16,float32,float32,int8"
    assert entry(project)["output0"]["format"] == "ND,NCHW,ND,NCHW,ND"


def test_a_soc_keeps_the_variants_that_it_does_not_restate(project):
    project.replace(OP, "  T: [float16]", "  - {T: half, F: NHWC}\n  - {T: float, F: NCHW}")
    project.replace(OP, "dtype: T", "dtype: T, format: F")
    project.write(OVERLAY, "variants: {T: [float32]}")
    assert entry(project, "ascend310p")["input0"]["format"] == "NCHW"


def test_a_type_attribute_takes_its_dtypes_from_its_values(project):
    project.replace(OP, "{type: float, default: 2.0}", "{type: type, values: [int8, int32]}")
    project.replace(OP, "y: {dtype: T", "y: {dtype: factor")
    [config] = operator(project).socs
    assert [variant_of(operator(project).prototype, column) for column in config.columns()] == [
        {"T": "float16", "factor": "int8"},
        {"T": "float16", "factor": "int32"},
    ]


def test_an_overlay_adds_a_soc_and_sets_or_removes_any_key(project):
    project.append(OP, "info: {heavyOp.flag: true, partial.flag: True}\n")
    project.write(OVERLAY, "info: {heavyOp.flag: null, input0.reshapeType: NC}")
    assert [config.soc for config in operator(project).socs] == ["ascend310p", "ascend910b"]
    added = entry(project, "ascend310p")
    assert ("heavyOp" in added, added["partial"]) == (False, {"flag": "true"})
    assert added["input0"]["reshapeType"] == "NC"
    assert entry(project)["heavyOp"] == {"flag": "true"}


def test_socs_replaces_an_overlay_whole(project):
    project.write(OVERLAY, "variants: {T: [int32]}\ninfo: {heavyOp.flag: true}")
    project.append(OP, "socs:\n  Ascend310P: {info: {partial.flag: true}}\n")
    assert places(project) == ["ascend310p.yaml:1:1 overlay-shadowed"]
    winner = entry(project, "ascend310p")
    assert (winner["input0"]["dtype"], "heavyOp" in winner) == ("float16", False)
    assert operator(project).config_for("ascend910b") is None


def test_an_overlay_for_a_project_soc_is_not_shadowed(project):
    project.write("operators/scale/soc/ascend910b.yaml", "variants: {T: [int32]}")
    assert places(project) == []
    assert entry(project)["input0"]["dtype"] == "int32"


def test_two_overlays_for_one_family(project):
    project.write(OVERLAY, "{}")
    project.write("operators/scale/soc/Ascend310P3.yml", "{}")
    assert places(project) == ["ascend310p.yaml:1:1 duplicate-soc"]


def test_an_ini_is_kept_as_it_is(project):
    project.write(INI, INI_TEXT)
    assert entry(project, "ascend310")["input0"] == {
        "name": "x",
        "dtype": "float16,float",
        "format": "ND,ND",
        "paramType": "required",
    }


def test_the_kernel_is_checked_against_an_ini_that_omits_an_attribute(project):
    lines = [line for line in INI_TEXT.splitlines() if not line.startswith("attr")]
    project.write(INI, "\n".join(lines))
    assert places(project) == ["scale.py:4:1 kernel-signature"]

    project.replace(INI, "opInterface.value=scale", "opInterface.value=doubled")
    project.append(KERNEL, "\ndef doubled(x, y, kernel_name):\n    scale(x, y, 2.0, kernel_name)\n")
    assert operator(project).config_for("ascend310").kernels[0].entry == "doubled"


def test_a_folder_of_inis_needs_no_op_yaml(project):
    for file in (project.root / "operators/scale").iterdir():
        file.unlink()
    project.write(INI, INI_TEXT)
    assert (operator(project).type, operator(project).prototype) == ("ScaleOp", None)


def test_full_chip_names_share_their_family_library(project):
    project.replace("opbuild.yaml", "ascend910b", "ascend910b3, Ascend910B4")
    [config] = operator(project).socs
    assert (config.soc, config.chips) == ("ascend910b", ("Ascend910B3", "Ascend910B4"))


def test_a_project_can_add_a_chip(project):
    project.replace("opbuild.yaml", "ascend910b", "ascend950")
    project.append("opbuild.yaml", "chips:\n  Ascend950X: {like: Ascend910B1, family: Ascend950}\n")
    assert [config.soc for config in operator(project).socs] == ["ascend950"]


def test_helpers_are_found_through_imports(project):
    project.write("operators/scale/maths/__init__.py", "from . import tables")
    project.write("operators/scale/maths/tables.py", "import os")
    project.write("operators/scale/unused.py", "")
    project.append(KERNEL, "import maths\n")
    assert operator(project).socs[0].kernels[0].helpers == (
        "operators/scale/maths/__init__.py",
        "operators/scale/maths/tables.py",
    )


def test_check_supported_is_announced_to_cann(project):
    project.append(KERNEL, "def check_supported(*arguments):\n    return True\n")
    assert entry(project)["needCheckSupport"] == {"flag": "true"}


def test_a_case_may_name_the_chip_that_a_short_name_simulates(project):
    project.replace(TESTS, "    inputs:", "    socs: [Ascend910B1]\n    inputs:")
    assert places(project) == []
    project.replace(TESTS, "910B1", "910B2")
    assert places(project) == ["tests.yaml:4:11 empty-case"]
