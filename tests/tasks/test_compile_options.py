"""`compile:` reaches the simulator, the package and an export, and a change reruns the tests."""

import os
import subprocess

import pytest

from opbuild.importers.export import ascendc_part, exported_files
from opbuild.native.cache import CompileCache
from opbuild.native.host import HostLibrary, build_host
from opbuild.package.archive import read_installer
from opbuild.spec import load_project
from opbuild.spec.project import read_project
from tests.projects import TESTS, Workspace, error_codes, write_files
from tests.tasks.cpp_operator import add_cpp_operator

SPEC = """\
op: Twice
inputs: {x: {dtype: float32}}
outputs: {y: {dtype: float32, shape: x.shape}}
kernel: {mode: ascendc, file: scale.cpp}
host: {files: [tiling.cpp], provides: [tiling]}
allow: [no-tiling-struct]
compile:
  defines: {SIDE: 0}
  kernel: {defines: {SIDE: 1}, flags: [--cce-auto-sync=off, -mllvm, -cce-aicore-jump-expand=true]}
  host: {flags: [-DSIDE=2]}
"""
SHARED = """\
compile:
  include: [../common]
  defines: {NAME: '"a, b"'}
  flags: [--oom]
"""
KERNEL = """\
#include "kernel_operator.h"
#include <factor.h>
static_assert(SIDE == 1 && sizeof(NAME) == 5, "");
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR work, GM_ADDR tiling) {
  AscendC::GlobalTensor<float> in, out;
  in.SetGlobalBuffer((__gm__ float *)x);
  out.SetGlobalBuffer((__gm__ float *)y);
  for (int i = 0; i < 15; ++i) out.SetValue(i, in.GetValue(i) * kFactor);
}
"""
TILING = """\
#include <blocks.h>
#include "register/op_impl_registry.h"
static_assert(SIDE == 2 && sizeof(NAME) == 5, "");
static ge::graphStatus Tile(gert::TilingContext *context) { return context->SetBlockDim(kBlocks); }
IMPL_OP(Twice).Tiling(Tile);
"""


@pytest.fixture
def project(tmp_path):
    project = Workspace(tmp_path / "project")
    project.append("opbuild.yaml", SHARED)
    headers = {
        "factor.h": '#include "detail/two.h"\nconstexpr float kFactor = kTwo;\n',
        "detail/two.h": "constexpr int kTwo = 2;\n",
        "blocks.h": "constexpr int kBlocks = 1;\n",
        "unused.h": "",
    }
    write_files(tmp_path / "common", headers)
    return project


@pytest.fixture
def scale(project):
    golden = "def golden(x):\n    return 2 * x\n"
    files = {"op.yaml": SPEC, "scale.cpp": KERNEL, "tiling.cpp": TILING, "golden.py": golden}
    write_files(project.root / "operators/scale", files | {"tests.yaml": TESTS})
    return project


def test_both_sides_run_from_the_sources_and_from_the_package(scale):
    scale.build()
    assert [case["status"] for case in scale.cases("st")] == ["passed"]
    files = read_installer(scale.root / "dist/acme-1.0.run")
    assert any(name.endswith("/common/detail/two.h") for name in files)
    assert not any(name.endswith("unused.h") for name in files)
    script = scale.read("build/host/build.sh")
    assert "-DSIDE=2" in script
    assert "--oom" not in script
    assert "kBlocks" in scale.read("build/host/project/_up1/common/blocks.h")

    scale.replace("../common/detail/two.h", "2", "3")
    scale.doit("st")
    assert error_codes(scale.cases("st")[0]) == ["mismatch"]


def test_a_new_header_that_is_found_first_reaches_the_host_tree(scale):
    scale.replace("opbuild.yaml", "[../common]", "[own, ../common]")
    scale.write("own/other.h", "")
    scale.build("host")
    scale.write("own/blocks.h", "// mine\n")
    scale.build("host")
    assert scale.read("build/host/project/own/blocks.h") == "// mine\n"


def test_an_ai_cpu_kernel_gets_them_here_and_from_the_installer(project, tmp_path):
    add_cpp_operator(project, "kFactor * ONE", '#include "factor.h"')
    project.append("operators/first/op.yaml", "compile: {defines: {ONE: 1}, flags: [-mcpu=tsv110]}")
    project.build("st")
    compiler = tmp_path / "hcc/bin/aarch64-target-linux-gnu-g++"
    write_files(tmp_path, {compiler: '#!/bin/sh\necho "$@"\nfor a; do :; done; touch "$a"\n'})
    compiler.chmod(0o755)
    folder = project.root / "build/installed/vendors/acme/op_impl/cpu/aicpu_kernel"
    write_files(tmp_path / "lib64", {"libaicpu_context.a": "", "libbase_ascend_protobuf.a": ""})
    environment = os.environ | {"TOOLCHAIN_DIR": str(tmp_path / "hcc")}
    said = subprocess.check_output(
        ["sh", folder / "build.sh", tmp_path], env=environment, text=True
    )
    assert '-Isrc/_up1/common -DNAME="a, b" -DONE=1 -mcpu=tsv110 -I ' in said
    assert (folder / "src/_up1/common/factor.h").is_file()

    project.replace("operators/first/op.yaml", "ONE: 1", "ONE: 2")
    project.doit("ut")
    assert error_codes(project.cases()[0]) == ["mismatch"]


def test_an_export_has_the_options_and_needs_no_include_path_for_its_host(scale, cache_folder):
    files = exported_files(ascendc_part(load_project(scale.root), ()), scale.root)
    [macros] = (name for name in files if "opbuild_macros" in name)
    assert b'#define NAME "a, b"\n' in files[macros]
    here = "${CMAKE_CURRENT_SOURCE_DIR}"
    assert (
        f'add_ops_compile_options(Twice OPTIONS "-I{here}/_up1/common" '
        f'"-include{macros.replace("op_kernel", here)}" "-DSIDE=1" "--oom" "-mllvm" '
        '"-cce-aicore-jump-expand=true" "--cce-auto-sync=off")'
    ) in files["op_kernel/CMakeLists.txt"].decode()
    folder = write_files(scale.root / "export", files)
    cache = CompileCache(cache_folder, folder)
    built = build_host(cache, sorted(folder.glob("op_host/*.cpp")), roles=["OP_TILING_LIB"])
    assert "tiling" in HostLibrary(cache, built).operators["Twice"].parts


def test_an_overlay_adds_to_the_kernel_of_its_soc(scale):
    scale.write(
        "operators/scale/soc/ascend310p.yaml", "compile: {include: [old], defines: {A: True}}"
    )
    scale.write("operators/scale/old/factor.h", "")
    [operator] = load_project(scale.root).operators
    old, new = (config.kernels[0] for config in operator.socs)
    assert old.compile.include == ("operators/scale/old", "../common")
    assert "operators/scale/old/factor.h" in set(old.helpers) - set(new.helpers)
    assert old.compile.defines == (*new.compile.defines, ("A", "true"))
    assert (old.auto_sync, new.auto_sync) == (False, False)
    assert operator.host.compile.include == ("../common",)


def test_an_export_names_the_chip_as_the_release_does(scale):
    scale.append("opbuild.yaml", "cann: 9.0\n")
    scale.write("operators/scale/soc/ascend910_95.yaml", "compile: {flags: [-O1]}")
    files = exported_files(ascendc_part(load_project(scale.root), ()), scale.root)
    assert b"COMPUTE_UNIT Ascend950PR_9599 " in files["op_kernel/CMakeLists.txt"]


def test_socs_whose_headers_lie_apart_share_one_exported_kernel(scale):
    scale.replace("opbuild.yaml", SHARED, "")
    scale.write("operators/scale/soc/ascend310p.yaml", "compile: {include: [../../../common]}")
    files = exported_files(ascendc_part(load_project(scale.root), ()), scale.root)
    assert files["op_kernel/scale.cpp"] == b'#include "operators/scale/scale.cpp"\n'
    options = files["op_kernel/CMakeLists.txt"].decode()
    assert 'COMPUTE_UNIT Ascend310P3 OPTIONS "-I' in options
    assert 'COMPUTE_UNIT Ascend910B1 OPTIONS "-DSIDE=1"' in options


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ("{include: [nowhere]}", "missing-file"),
        ("{include: [/usr/include]}", "file-outside"),
        ('{defines: {A: "1\\n#error"}}', "bad-value"),
        ("{defines: {A B: 1}}", "bad-name"),
        ("{flags: [-include, a.h]}", "bad-value"),
        ("{flags: [-O2 -g]}", "bad-value"),
        ("{host: {defines: {A: 1}}}", "unknown-key"),
    ],
)
def test_a_mistake_is_reported_at_its_line(scale, options, code):
    overlay = "operators/scale/soc/ascend310p.yaml"
    scale.write(overlay, f"# first\ncompile: {options}\n")
    _, [found] = read_project(scale.root)
    assert (found.code, found.location.file, found.location.line) == (code, overlay, 2)


def test_a_path_out_of_the_project_is_still_refused(scale):
    scale.replace("operators/scale/scale.cpp", "<factor.h>", '"../../../common/factor.h"')
    assert "scale.cpp:2" in scale.doit("validate").output


def test_a_project_folder_that_comes_and_goes(project):
    project.replace("opbuild.yaml", "../common", "later")
    assert "there is no folder 'later'" in project.doit("validate").output
    project.write("later/a.h", "")
    project.build("validate")
    (project.root / "later/a.h").unlink()
    assert project.doit("validate").status != 0


def test_one_host_file_cannot_be_built_in_two_ways(scale):
    other = SPEC.replace("Twice", "Other").replace("SIDE=2", "SIDE=3").replace("kernel: {m", "#")
    scale.write("operators/other/op.yaml", other.replace("[tiling.cpp", "[../scale/tiling.cpp"))
    assert "is compiled once for Other, Twice" in scale.doit("host").output
