import pytest

from opbuild.package import layout
from opbuild.package.problems import project_problems
from tests.package.projects import config, operator, project
from tests.projects import write_files

IMPL = "op_impl/ai_core/tbe/acme_impl"
TRUE = {"flag": "true"}


def shipped(soc):
    files = layout.shipped_files("acme", operator(soc))
    assert files[layout.installed_kernel("acme", soc, soc.kernels[0])] == soc.kernels[0].file
    return sorted(path.removeprefix(f"{IMPL}/") for path in files)


def codes(built, root):
    return [problem.code for problem in project_problems(built, root)]


def test_helpers_keep_their_place_beside_a_static_kernel():
    helpers = ["operators/add/impl/util/__init__.py", "operators/add/impl/tiles.py"]
    soc = config("operators/add/impl/add.py", helpers=helpers)
    assert shipped(soc) == ["add.py", "tiles.py", "util/__init__.py"]


@pytest.mark.parametrize("flag", ["dynamicShapeSupport", "dynamicCompileStatic"])
def test_dynamic_kernels_ship_in_both_folders(flag):
    soc = config(helpers=["operators/add/tiles.py"], **{flag: TRUE})
    assert shipped(soc) == ["add.py", "dynamic/add.py", "dynamic/tiles.py", "tiles.py"]


def test_a_kernel_that_is_always_dynamic_may_import_from_above(tmp_path):
    files = ("operators/add/dynamic/add.py", "tik", ["operators/add/tiles.py"])
    always = config(*files, dynamicCompileStatic=TRUE)
    assert shipped(always) == ["dynamic/add.py", "tiles.py"]
    assert codes(project(operator(always)), tmp_path) == []
    assert codes(project(operator(config(*files))), tmp_path) == ["file-outside"]


def test_a_kernel_is_installed_under_the_name_that_cann_imports():
    assert shipped(config(opFile={"value": "add_v2"})) == ["add_v2.py"]
    assert shipped(config(opFile={"value": "Null"})) == ["add.py"]


def test_ascend_c_sources_keep_includes_from_above_working():
    file = "operators/add/add.cpp"
    assert shipped(config(file, "ascendc")) == ["dynamic/add.cpp"]
    assert shipped(config(file, "ascendc", ["operators/common/tile.h"])) == [
        "dynamic/ascendc/add/add/add.cpp",
        "dynamic/ascendc/add/common/tile.h",
    ]


@pytest.mark.parametrize(
    "soc",
    [
        config("operators/add/dynamic.py"),
        config("operators/add/__init__.py"),
        config("operators/add/add.v2.py"),
        config(opFile={"value": "../add"}),
        config(opFile={"value": "x" * 253}),
        config("operators/add/add.cpp", "ascendc", opFile={"value": "a/b"}),
        config(helpers=["operators/add/a\nb.py"]),
        config(helpers=["operators/add/a\\b.py"]),
        config(helpers=["operators/add/\udcff.py"]),
    ],
)
def test_bad_file_names(tmp_path, soc):
    assert codes(project(operator(soc)), tmp_path) == ["bad-name"]


def test_helpers_of_one_name_clash_unless_they_are_identical(tmp_path):
    add = operator(config(helpers=["operators/add/util.py"], dynamicShapeSupport=TRUE))
    sub = config(
        "operators/sub/sub.py", helpers=["operators/sub/util.py"], dynamicShapeSupport=TRUE
    )
    both = project(add, operator(sub, type="Sub"))
    write_files(tmp_path, {"operators/add/util.py": "A = 1", "operators/sub/util.py": "A = 1"})
    assert project_problems(both, tmp_path) == []
    write_files(tmp_path, {"operators/sub/util.py": "A = 2"})
    assert [str(problem) for problem in project_problems(both, tmp_path)] == [
        "operators/sub/op.yaml:1:1: error[file-clash]: operators/sub/util.py and "
        f"operators/add/util.py would both be installed as {IMPL}/util.py"
    ]


def test_a_module_clashes_with_a_package_of_its_name(tmp_path):
    add = operator(config(helpers=["operators/add/util.py"]))
    sub = config("operators/sub/sub.py", helpers=["operators/sub/util/tiles.py"])
    (problem,) = project_problems(project(add, operator(sub, type="Sub")), tmp_path)
    assert problem.message.endswith(f"would both be imported as {IMPL}/util")


def test_kernels_of_one_operator_can_clash(tmp_path):
    both = operator(config(), config("operators/add/old/add.py", soc="ascend310"))
    assert codes(project(both), tmp_path) == ["file-clash"]


def test_a_wrapper_can_clash_with_a_kernel(tmp_path):
    ascendc = config("operators/add/add.cpp", "ascendc", soc="ascend310p")
    both = operator(config(dynamicShapeSupport=TRUE), ascendc)
    assert codes(project(both), tmp_path) == ["file-clash"]
