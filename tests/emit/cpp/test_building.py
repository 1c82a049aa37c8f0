"""Both ways of building the libraries, against a toolkit made of stand-in headers."""

import os
import platform
import subprocess
from functools import partial
from pathlib import Path

import pytest

from opbuild.emit.cpp import host_libraries
from opbuild.emit.cpp.building import build_libraries, package_path
from opbuild.native.cache import CompileCache
from opbuild.native.compile_errors import CompileError
from opbuild.native.compiler import find_compiler
from opbuild.native.host.stand_in import INCLUDE
from opbuild.registry import Registry, TensorDesc
from opbuild.spec import load_project
from tests.emit.cpp.specs import CHOOSER, CHOOSER_FILES
from tests.emit.cpp.twins import outcome, write_tree
from tests.expr.specs import instance, write_project

FAKE_ACL = Path(__file__).parent / "fake_acl"
TOOLKIT_LIBRARIES = "graph exe_graph register rt2_registry platform tiling_api ascendcl"
OWN_TILING = """
    op: Own
    inputs: {x: {dtype: float16}}
    outputs: {y: {dtype: float16, shape: x.shape}}
    host: {files: ["it's $(own).cpp"], provides: [tiling]}
"""
OWN_FILES = {"Own/it's $(own).cpp": '#include "../own.h"\n', "own.h": "int own = 1;\n"}
REGISTER = 'extern "C" int TbeLoadSoAndSaveToRegistry() { return 7; }'


def make_toolkit(folder, compile_command):
    """Returns a compiler that logs its arguments, and then runs `compile_command`."""
    (folder / "lib64").mkdir(parents=True)
    for name in TOOLKIT_LIBRARIES.split():
        (folder / "lib64" / f"lib{name}.a").write_text("!<arch>\n")
    shared = ["-shared", "-fPIC", "-x", "c++", "-", "-o", folder / "lib64" / "libregister.so"]
    subprocess.run([*find_compiler().command, *shared], input=REGISTER, text=True, check=True)
    (folder / "include").symlink_to(INCLUDE / "cann")
    compiler = folder.parent / "compiler"
    compiler.write_text(f'#!/bin/sh\necho "$@" >>"$0.log"\n{compile_command}\n')
    compiler.chmod(0o755)
    return compiler


def real_compiler():
    """The stand-in headers are C++17. Like Debian's g++, it drops libraries that seem unused."""
    command = " ".join(find_compiler().command)
    includes = f"-I {INCLUDE / 'common'} -I {FAKE_ACL}"
    return f'exec {command} -Wl,--as-needed "$@" -std=gnu++17 -O0 -w {includes}'


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("script")
    root = write_project(folder / "a project", [CHOOSER, OWN_TILING], CHOOSER_FILES | OWN_FILES)
    project = load_project(root)
    tree = write_tree(project, root).rename(folder / "moved tree")
    environment = os.environ | {"CXX": str(make_toolkit(folder / "tool kit", real_compiler()))}
    command = ["sh", str(tree / "build.sh"), "tool kit", "vendor's"]
    subprocess.run(command, cwd=folder, env=environment, check=True)
    return project, folder / "vendor's"


def test_the_script_writes_what_the_loader_expects(installed):
    project, vendor = installed
    arch, tiling = platform.machine(), "op_impl/ai_core/tbe/op_tiling"
    libraries = {
        f"op_proto/lib/linux/{arch}/libcust_op_proto.so",
        f"op_proto/lib/linux/{arch}/libcust_opsproto_rt2.0.so",
        f"{tiling}/lib/linux/{arch}/libcust_opmaster_rt2.0.so",
        "op_api/lib/libcust_selectors.so",
    }
    others = {f"{tiling}/liboptiling.so", "op_api/include/Chooser_selector.h"}
    others |= {"op_proto/inc/Chooser_proto.h", "op_proto/inc/Own_proto.h"}
    written = {str(path.relative_to(vendor)) for path in vendor.rglob("*") if path.is_file()}
    assert written == libraries | others
    planned = {package_path(each.path) for each in host_libraries(project) if each.packaged}
    assert planned == libraries


@pytest.mark.parametrize("name", ["liboptiling.so", "libcust_opsproto_rt2.0.so"])
def test_cann_finds_libregister_through_our_libraries(installed, name):
    _, vendor = installed
    [library] = vendor.rglob(name)
    needed = subprocess.run(["readelf", "-d", library], capture_output=True, text=True, check=True)
    assert "[libregister.so]" in needed.stdout


def test_the_selector_answers_as_the_registry_does(installed, tmp_path):
    project, vendor = installed
    application = tmp_path / "application"
    includes = ["-I", FAKE_ACL, "-I", vendor / "op_api" / "include"]
    sources = [FAKE_ACL / "application.cpp", vendor / "op_api" / "lib" / "libcust_selectors.so"]
    flags = ["-D_GLIBCXX_USE_CXX11_ABI=0", "-o", application]
    subprocess.run([*find_compiler().command, *includes, *sources, *flags], check=True)

    def expected(op, chip):
        launch = op.tile(chip)
        words = [f"{launch.kernel.entry}__kernel0", launch.block_dim, launch.data.data.hex()]
        return " ".join(map(str, [*words, *launch.workspace_bytes]))

    answers = set()
    for chip in ("Ascend910B3", "Ascend310P3", "Ascend310"):
        for n, count, shape in [(9, 2, [2, 3]), (4, 1, [2, 3]), (1, 3, [5]), (200, 1, [20, 20])]:
            inputs = {"xs": [TensorDesc(shape, "float16")] * count}
            op = instance(Registry(project), "Chooser", inputs, {"n": n})
            words = [application, chip, *map(str, [n, count, *shape])]
            finished = subprocess.run(words, capture_output=True, text=True)
            answer = finished.stderr.strip() if finished.returncode else finished.stdout
            assert answer == outcome(partial(expected, op, chip))
            answers.add(answer)
    assert len(answers) == 6


def run_script(folder, compile_command):
    """The status of build.sh, and the arguments of each call of the compiler."""
    root = write_project(folder / "project", [OWN_TILING], OWN_FILES)
    tree = write_tree(load_project(root), root)
    compiler = make_toolkit(folder / "toolkit", compile_command)
    command = ["sh", tree / "build.sh", folder / "toolkit", folder / "vendor"]
    finished = subprocess.run(command, env=os.environ | {"CXX": str(compiler)})
    return finished.returncode, Path(f"{compiler}.log").read_text().splitlines()


def test_a_precompiled_header_is_used_only_at_its_own_level(tmp_path):
    status, calls = run_script(tmp_path, "true")
    assert status == 0
    kinds = {(" -O2 " in call, " -include " in call) for call in calls if ".cpp" in call}
    assert kinds == {(True, False), (False, True)}


def test_the_script_fails_when_a_compiler_does(tmp_path):
    status, calls = run_script(tmp_path, 'case "$*" in *rules_0.cpp*) exit 1 ;; esac')
    assert status == 1
    assert not any("-shared" in call for call in calls)


def test_only_what_changed_is_compiled_again(tmp_path):
    root = write_project(tmp_path / "project", [OWN_TILING], OWN_FILES)
    compiler = make_toolkit(tmp_path / "toolkit", real_compiler())
    log = Path(f"{compiler}.log")

    def compiled():
        log.write_text("")
        project = load_project(root)
        # The other libraries take longer to compile, and are built in the same way.
        libraries = host_libraries(project)[-2:]
        cache = CompileCache(tmp_path / "cache", root, find_compiler(str(compiler)))
        tree = write_tree(project, root)
        built = build_libraries(libraries, tree, tmp_path / "toolkit", cache, (8, 1))
        assert all(path.read_bytes().startswith(b"\x7fELF") for path in built.values())
        lines = [line for line in log.read_text().splitlines() if " -c " in line]
        return {name for name in ("own).cpp", "op_def_0.cpp") for line in lines if name in line}

    assert compiled() == {"own).cpp", "op_def_0.cpp"}
    assert compiled() == set()
    (root / "operators" / "own.h").write_text("int own = 2;\n")
    assert compiled() == {"own).cpp"}
    write_project(root, [OWN_TILING.replace("float16", "float32")])
    assert compiled() == {"op_def_0.cpp"}

    (root / "operators" / "own.h").write_text("\nint own = ;\n")
    with pytest.raises(CompileError) as caught:
        compiled()
    assert [(each.file, each.line) for each in caught.value.findings] == [("operators/own.h", 2)]
