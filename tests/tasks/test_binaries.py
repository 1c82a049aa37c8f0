"""With a toolkit, the package has device binaries and the aclnn API."""

import re

import pytest

from opbuild.package.archive import read_installer
from opbuild.package.checkup import checkup
from opbuild.package.installed import install
from tests.projects import Workspace
from tests.tasks.fake_toolkit import fake_toolkit

SPEC = """\
# The second line declares it.
op: {op}
inputs: {{x: {{dtype: float32}}}}
outputs: {{y: {{dtype: float32, shape: x.shape}}}}
kernel: {{mode: ascendc, file: {name}.cpp}}
tiling: {{data: {{size: x.size}}, block_dim: 1}}
"""
KERNEL = "void {name}(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {{}}\n"
KERNELS = "op_impl/ai_core/tbe/kernel"
INSTALLER = "dist/acme-1.0.run"
LACK = "no device binaries or op_api/, so aclnn cannot call it"


def add_operator(project, name, op=None):
    project.write(f"operators/{name}/op.yaml", SPEC.format(op=op or name.title() + "Op", name=name))
    project.write(f"operators/{name}/{name}.cpp", KERNEL.format(name=name))


@pytest.fixture
def project(tmp_path):
    project = Workspace(tmp_path / "my project", "dsl")
    project.replace("opbuild.yaml", "[ascend910b]", "[ascend910b, ascend310p]\ncann: 9.0")
    add_operator(project, "pan")
    add_operator(project, "zoom")
    return project


@pytest.fixture
def environment(tmp_path):
    return fake_toolkit(tmp_path / "toolkit", (9, 0))


def compiled(build):
    return sorted(re.findall(r"compiled (\w+) for ascend(\w+)", build.output))


def device_files(project):
    files = read_installer(project.root / INSTALLER)
    return {name: files[name].decode() for name in files if name.startswith((KERNELS, "op_api"))}


@pytest.mark.parametrize("release", [(8, 1), (9, 0)])
def test_the_package_has_what_aclnn_looks_for(project, tmp_path, release):
    project.replace("opbuild.yaml", "9.0", "{}.{}".format(*release))
    build = project.build("package", env=fake_toolkit(tmp_path / "toolkit", release))
    files = device_files(project)
    assert "void pan(" in files[f"{KERNELS}/ascend310p/pan/PanOp_0.o"]
    assert files[f"{KERNELS}/ascend910b/zoom/ZoomOp_0.json"] == "keyed"
    assert files[f"{KERNELS}/config/ascend910b/binary_info_config.json"] == "pan zoom"
    assert files["op_api/lib/libcust_opapi.so"].count("GetWorkspaceSize") == 2
    assert "op_api/include/aclnn_panop.h" in files
    assert len(files) == 13
    assert "note:" not in build.output
    assert LACK not in "\n".join(checkup({}, [project.root / INSTALLER])[0])


def test_only_what_changed_is_compiled_again(project, environment):
    def rebuilt():
        return compiled(project.build("package", env=environment))

    assert len(rebuilt()) == 4
    assert project.build("package", env=environment).ran == []
    project.append("operators/pan/pan.cpp", "// edited\n")
    assert rebuilt() == [("PanOp", "310p"), ("PanOp", "910b")]
    assert "// edited" in device_files(project)[f"{KERNELS}/ascend910b/pan/PanOp_0.o"]

    project.write("operators/zoom/inc/tile.h", "// one\n")
    project.append("operators/zoom/zoom.cpp", "#include <tile.h>\n")
    overlay = "compile: {include: [inc], flags: [-DOLD, --cce-auto-sync=off]}"
    project.append(
        "operators/zoom/op.yaml", f"socs: {{ascend910b: {{}}, ascend310p: {{{overlay}}}}}"
    )
    rebuilt()
    project.write("operators/zoom/inc/tile.h", "// two\n")
    assert rebuilt() == [("ZoomOp", "310p")]
    binary = device_files(project)[f"{KERNELS}/ascend310p/zoom/ZoomOp_0.o"]
    assert binary.endswith("// two\n-DOLD=1 --cce-auto-sync=off")

    project.replace("operators/pan/op.yaml", "block_dim: 1", "block_dim: 2")
    assert rebuilt() == []
    project.replace("operators/pan/op.yaml", "size: x.size", "count: x.size")
    assert rebuilt() == [("PanOp", "310p"), ("PanOp", "910b")]


def test_a_removed_operator_and_a_clean_leave_no_binaries(project, environment):
    project.build("package", env=environment)
    (project.root / "operators/pan").rename(project.root / "pan")
    assert compiled(project.build("package", env=environment)) == []
    assert not any("pan" in name + text for name, text in device_files(project).items())
    assert not list(project.root.glob("build/**/PanOp_0.o"))
    project.build("clean", env=environment)
    assert not list(project.root.glob("build/**/ZoomOp_0.o"))


def test_one_line_says_what_a_package_without_them_lacks(project, environment, tmp_path):
    project.build("package", env=environment)
    build = project.build("package", "binaries=0", env=environment)
    assert (device_files(project), build.output.count(LACK)) == ({}, 1)
    assert compiled(project.build("package", env=environment)) == []

    (tmp_path / "toolkit/tools/opbuild/op_build").unlink()
    assert "lacks op_build" in project.build("package", env=environment).output
    assert project.build("package").output.count(LACK) == 1
    installed = install(project.root / INSTALLER, tmp_path / "opp", "acme")
    lines, _ = checkup({"ASCEND_CUSTOM_OPP_PATH": str(installed)}, [project.root / INSTALLER])
    assert sum(LACK in line for line in lines) == 2


def test_a_package_without_ascend_c_lacks_nothing(tmp_path):
    assert "note:" not in Workspace(tmp_path, "dsl").build("package").output


def test_a_failed_op_build_ships_nothing(project, environment):
    project.replace("operators/pan/op.yaml", "float32", "int8")
    build = project.doit("package", env=environment)
    assert (
        "pan/op.yaml:2: error[op-build]: the toolkit's op_build failed\n  int8 is" in build.output
    )
    assert build.status != 0
    assert not (project.root / INSTALLER).exists()
    assert not list(project.root.glob("build/**/aclnn_panop.*"))

    project.replace("operators/pan/op.yaml", "int8", "float32")
    build = project.build("package", env=environment)
    assert compiled(build) == [("PanOp", "310p"), ("PanOp", "910b")]


def test_compile_errors_are_at_the_authors_lines(project, environment):
    project.write("operators/zoom/inc/tile.h", "\n\n#error too large\n")
    project.append("operators/zoom/zoom.cpp", "#include <tile.h>\n")
    project.append("operators/zoom/op.yaml", "compile: {include: [inc]}")
    project.append("operators/pan/pan.cpp", "// no compiler\n")
    output = project.doit("package", env=environment).output
    assert output.count("\noperators/zoom/inc/tile.h:3: error[compile-error]: too large") == 1
    assert "operators/pan/op.yaml:5: error[compile-error]" in output
    assert "opc: command not found" in output
    assert "Traceback" not in output


def test_the_authors_op_def_is_the_one_that_op_build_reads(project, environment):
    project.write("operators/pan/def.cpp", 'AddConfig("ascend910b"); OP_ADD(PanOp); OP_ADD(Else)')
    project.append("operators/pan/op.yaml", "host: {files: [def.cpp], provides: [opdef]}")
    assert "no config for ascend310p" in project.doit("package", env=environment).output
    project.append("operators/pan/def.cpp", 'AddConfig("ascend310p")')
    project.build("package", env=environment)
    assert "op_api/include/aclnn_else.h" not in device_files(project)


def test_an_operator_that_the_scripts_cannot_build_is_named(project, environment):
    add_operator(project, "tilt", "Tilt_Op")
    output = project.build("package", env=environment).output
    assert "note: aclnn cannot call Tilt_Op on ascend910b: the vendor's build cuts" in output
    assert not any("tilt" in name for name in device_files(project))


def test_an_operator_that_only_graphs_use_is_kept_from_op_build(project, environment):
    # This op_build refuses int8.
    project.replace("operators/pan/op.yaml", "float32", "int8")
    project.replace("operators/pan/op.yaml", "x.size", '"x.value[0]"')
    assert "error[aclnn-limit]" in project.doit("package", env=environment).output
    project.append("operators/pan/op.yaml", "allow: [aclnn-limit]")
    build = project.build("package", env=environment)
    assert "aclnn cannot call PanOp on ascend910b: the host reads the data of x" in build.output
    assert compiled(build) == [("ZoomOp", "310p"), ("ZoomOp", "910b")]
