"""What the installer compiles on the user's machine, and what it does with compiled libraries."""

import ctypes
import os
import subprocess
from hashlib import sha256

import pytest

from opbuild.package import layout
from opbuild.package.manifest import decode_checksums, encode_checksums
from tests.package.projects import build, config, operator, project, run, snapshot, sourced, succeed
from tests.projects import write_files

HOST_BUILD = b"""set -e
mkdir -p "$2/op_api/lib"
printf '%s' "$1" >"$2/op_api/lib/libcust_opapi.so"
ln -s libcust_opapi.so "$2/op_api/lib/link.so"
"""
# An AI CPU header and the two archives, below the toolkit.
SUPPORT = "opp/built-in/op_impl/aicpu/aicpu_kernel"
OLD_LAYOUT = (
    f"{SUPPORT}/inc/cpu_kernel.h",
    f"{SUPPORT}/lib/Ascend/libascend_protobuf.a",
    f"{SUPPORT}/lib/libcpu_kernels_context.a",
)
NEW_LAYOUT = (
    "include/aicpu/cpu_kernel.h",
    "lib64/libbase_ascend_protobuf.a",
    "lib64/libaicpu_context.a",
)


@pytest.mark.parametrize("variable", ["ASCEND_HOME_PATH", "ASCEND_OPP_PATH"])
def test_host_libraries_are_compiled_and_listed(tmp_path, opp, variable):
    installer = build(tmp_path, host_sources={"build.sh": HOST_BUILD})
    variables = {variable: opp if variable == "ASCEND_OPP_PATH" else "toolkit"}
    succeed(installer, "--install-path=root", cwd=tmp_path, **variables)
    folder = tmp_path / "root/vendors/acme"
    assert (folder / "op_api/lib/link.so").read_text() == str(opp.parent)
    assert (folder / "version.info").read_text() == "custom_opp_compiler_version=7.6.0.1.220\n"
    assert sourced(folder, "LD_LIBRARY_PATH") == f"{folder}/op_api/lib"
    listed = decode_checksums((folder / layout.CHECKSUMS).read_bytes())
    assert {*listed, layout.CHECKSUMS} == set(snapshot(folder))
    succeed(installer, "--install-path=root", "--uninstall", cwd=tmp_path)
    assert os.listdir(folder.parent) == []


@pytest.mark.parametrize("cann", [(8, 0), (8, 1)])
def test_without_a_build_the_list_of_hashes_is_whole_too(tmp_path, opp, cann):
    installer = build(tmp_path, project(cann=cann), host_sources={"build.sh": HOST_BUILD})
    succeed(installer, "--no-host-build", ASCEND_OPP_PATH=opp)
    files = snapshot(opp / "vendors/acme")
    listed = files.pop(layout.CHECKSUMS)
    assert listed == encode_checksums({path: sha256(files[path]).hexdigest() for path in files})
    assert files["version.info"] == b"custom_opp_compiler_version=7.6.0.1.220\n"


def test_precompiled_libraries_keep_their_compilers_version(tmp_path, opp):
    succeed(build(tmp_path, generated={"op_proto/lib.so": b""}), ASCEND_OPP_PATH=opp)
    assert "7.7.0.1.238" in (opp / "vendors/acme/version.info").read_text()


def test_libraries_for_another_processor_are_refused(tmp_path, opp):
    foreign = build(tmp_path, generated={"op_proto/lib/linux/other/lib.so": b""})
    assert "not compiled for" in run(foreign, ASCEND_OPP_PATH=opp).stderr
    assert os.listdir(opp / "vendors") == []
    native = build(tmp_path, generated={f"op_proto/lib/linux/{os.uname().machine}/lib.so": b""})
    succeed(native, ASCEND_OPP_PATH=opp)


def test_sources_without_a_toolkit_are_refused(tmp_path):
    installer = build(tmp_path, host_sources={"build.sh": HOST_BUILD})
    finished = run(installer, f"--install-path={tmp_path}/root")
    assert finished.returncode == 1
    assert "--no-host-build" in finished.stderr
    assert not (tmp_path / "root").exists()


def test_a_failed_compile_shows_its_output_and_changes_nothing(tmp_path, installer, opp):
    succeed(installer, ASCEND_OPP_PATH=opp)
    before = snapshot(opp)
    script = b'echo half >"$2/lib.so"; echo tiling.cpp:3: no such type; exit 1\n'
    broken = build(tmp_path, project(version="2.0"), host_sources={"build.sh": script})
    finished = run(broken, "--quiet", ASCEND_OPP_PATH=opp)
    assert finished.returncode == 1
    assert "tiling.cpp:3: no such type" in finished.stderr
    assert snapshot(opp) == before


def test_ai_cpu_kernels_go_through_the_cross_compiler(tmp_path, opp):
    helpers = ["common/a b.cc", "common/util.h"]
    kernel = config("operators/add/add.cc", "aicpu", helpers, soc="aicpu")
    installer = build(tmp_path, project(operator(kernel)))
    assert "need the cross compiler" in run(installer, ASCEND_OPP_PATH=opp).stderr

    compiler = opp.parent / "toolkit/toolchain/hcc/bin/aarch64-target-linux-gnu-g++"
    script = 'for a; do [ ! -f "$a" ] || cat "$a"; done >out && mv out "$a"'
    write_files(compiler.parent, {compiler.name: f"#!/bin/sh\n{script}\n"})
    compiler.chmod(0o755)
    assert "  lib64/libaicpu_context.a\n" in run(installer, ASCEND_OPP_PATH=opp).stderr

    write_files(opp.parent, dict.fromkeys(NEW_LAYOUT[1:], ""))
    succeed(installer, ASCEND_OPP_PATH=opp)
    library = opp / "vendors/acme/op_impl/cpu/aicpu_kernel/impl/libcust_aicpu_kernels.so"
    assert library.read_text() == "# common/a b.cc 1.0\n# operators/add/add.cc 1.0\n"


@pytest.mark.parametrize(
    ("cann", "layout", "standard"),
    [((8, 1), OLD_LAYOUT, 201103), ((9, 0), NEW_LAYOUT, 201703), ((8, 1), NEW_LAYOUT, 201703)],
)
def test_ai_cpu_kernels_link_with_the_archives_of_the_toolkit(tmp_path, cann, layout, standard):
    toolkit = tmp_path / "a toolkit"
    compiler = "toolkit/toolchain/hcc/bin/aarch64-target-linux-gnu-g++"
    header, *archives = layout
    declarations = "long FromProtobuf(); long FromContext();"
    write_files(toolkit, {compiler: '#!/bin/sh\nexec g++ "$@"\n', header: declarations})
    (toolkit / compiler).chmod(0o755)
    for archive, function in zip(archives, ("FromProtobuf", "FromContext"), strict=True):
        write_files(tmp_path, {"part.cc": f"long {function}() {{ return 1; }}"})
        (toolkit / archive).parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["g++", "-fPIC", "-c", "part.cc"], cwd=tmp_path, check=True)
        subprocess.run(["ar", "rc", toolkit / archive, "part.o"], cwd=tmp_path, check=True)

    source = """\
        #include "cpu_kernel.h"
        extern "C" long Sum() { return __cplusplus + FromProtobuf() + FromContext(); }
    """
    kernel = config("operators/add/add.cc", "aicpu", soc="aicpu")
    built = project(operator(kernel), cann=cann)
    installer = build(tmp_path, built, {"operators/add/add.cc": source})
    succeed(installer, f"--install-path={tmp_path}", ASCEND_HOME_PATH=toolkit)
    library = tmp_path / "vendors/acme/op_impl/cpu/aicpu_kernel/impl/libcust_aicpu_kernels.so"
    assert ctypes.CDLL(str(library)).Sum() == standard + 2
