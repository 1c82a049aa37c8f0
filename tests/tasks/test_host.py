"""`doit host` with a toolkit, for which a compiler that only keeps count stands in."""

import json
import os
import shutil
import subprocess

import pytest

from opbuild.package.archive import read_installer
from tests.projects import Workspace

COMPILER = """#!/bin/sh
case "$*" in *--version*|*-dump*) exec g++ "$@";; esac
echo "$*" >>"$0.log"
while [ $# -gt 0 ]; do
    case $1 in
        -o) output=$2;;
        -MF) depfile=$2;;
        *.cpp|*.h) source=$1;;
    esac
    shift
done
[ -z "${depfile:-}" ] || echo "$output: $source" >"$depfile"
echo compiled >"$output"
"""

BUILT_IN = """\
op: Abs
inputs: {x: {dtype: float16}}
outputs: {y: {dtype: float16, shape: x.shape}}
host: {builtin: true}
allow: [builtin-clash]
"""


@pytest.fixture
def environment(project):
    project.write("toolkit/include/graph/types.h", "")
    project.write("toolkit/compiler/version.info", "Version=7.6.0.1\n")
    project.write("compiler", COMPILER)
    (project.root / "compiler").chmod(0o755)
    toolkit, compiler = (str(project.root / name) for name in ("toolkit", "compiler"))
    cache = {"OPBUILD_COMPILE_CACHE": str(project.root / "build/compiled")}
    return os.environ | {"ASCEND_HOME_PATH": toolkit, "CXX": compiler} | cache


def test_libraries_are_packaged_only_while_there_is_a_toolkit(project, environment):
    project.build("package", env=environment)
    files = read_installer(project.root / "dist/acme-1.0.run")
    assert any(name.endswith("libcust_op_proto.so") for name in files)
    assert files["version.info"] == b"custom_opp_compiler_version=7.6.0.1\n"
    assert project.build("package", env=environment).ran == []

    assert project.build("package").ran == ["host", "package"]
    files = read_installer(project.root / "dist/acme-1.0.run")
    assert not any(name.endswith(".so") for name in files)


def test_a_toolkit_of_another_release_builds_nothing(project, environment):
    project.write("toolkit/compiler/version.info", "Version=9.0.0\nversion_dir=cann\n")
    project.append("opbuild.yaml", "cann: 9.0\n")
    project.build("host", env=environment)
    # The generated sources stay the same.
    project.replace("opbuild.yaml", "9.0", "9.1")
    build = project.doit("package", env=environment)
    assert build.status != 0
    assert "made for CANN 9.1" in build.output
    assert "`cann: 9.0`" in build.output
    assert not (project.root / "dist").exists()


def test_another_release_stops_only_what_the_toolkit_would_compile(project, environment):
    project.write("toolkit/compiler/version.info", "Version=8.5.0\n")
    project.build("ut", "registry", "overlays", env=environment)
    output = project.doit("package", env=environment).output
    assert "CANN 8.1 (the default of `cann:`)" in output
    assert "Write `cann: 8.5` in opbuild.yaml" in output

    shutil.rmtree(project.root / "operators")
    project.write("operators/abs/op.yaml", BUILT_IN)
    project.build("package", env=environment)


def test_a_toolkit_that_is_none(project, environment):
    build = project.doit("host", env=environment | {"ASCEND_HOME_PATH": str(project.root)})
    assert build.status != 0
    assert "has no include folder" in build.output


def test_op_defs_are_compiled_by_a_whole_build_and_not_for_a_package(project, environment):
    log = project.root / "compiler.log"
    project.build("package", env=environment)
    assert "op_def_0.cpp" not in log.read_text()
    project.doit(env=environment)
    assert "op_def_0.cpp" in log.read_text()


def test_a_package_that_keeps_built_in_prototypes_needs_no_toolkit(tmp_path):
    project = Workspace(tmp_path / "project")
    project.write("operators/abs/op.yaml", BUILT_IN)
    project.build("package")
    assert not list(project.root.glob("build/host/operators/Abs/proto.*"))
    installer = project.root / "dist/acme-1.0.run"
    subprocess.run(["sh", installer, f"--install-path={tmp_path / 'opp'}"], check=True)
    [library] = tmp_path.glob("opp/vendors/acme/op_impl/ai_core/tbe/config/*/*.json")
    assert "Abs" in json.loads(library.read_text())
