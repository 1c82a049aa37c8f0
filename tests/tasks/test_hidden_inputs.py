"""Inputs that no spec names. A change to each must rerun the tests, and nothing else may."""

import os
import shutil
import subprocess
import sys
import sysconfig
from functools import partial
from pathlib import Path

import pytest

from tests.projects import Workspace, read_files, write_files
from tests.tasks.cpp_operator import add_cpp_operator

GOLDEN = "operators/first/golden.py"
PREAMBLE = """\
import ctypes, os, subprocess, sys
from pathlib import Path
outside = Path(__file__).parents[3] / "outside"
"""


def use_factor(project, expression, setup=""):
    project.write(GOLDEN, f"{PREAMBLE}{setup}\ndef golden(x):\n    return x * ({expression})\n")


def compile_library(file, source, *flags):
    file.parent.mkdir(parents=True, exist_ok=True)
    command = ["g++", "-shared", "-fPIC", "-o", file, "-xc++", "-", *flags]
    subprocess.run(command, input=f"#include <stdlib.h>\n{source}", text=True, check=True)


def assert_noticed(project, change, **variables):
    """`change` makes the test fail. It may give new values for the variables."""
    environment = os.environ | variables
    project.build("ut:first", env=environment)
    assert project.build("ut:first", env=environment | {"UNRELATED": "1"}).ran == []
    changed = change()
    build = project.doit("ut:first", env=environment | (changed if type(changed) is dict else {}))
    assert "error[mismatch]" in build.output


@pytest.mark.parametrize(
    ("expression", "file"),
    [
        ("2 + (outside / 'flag').exists()", "flag"),
        ("1 + len(list(outside.glob('*.txt')))", "new.txt"),
        ("int(open(outside / 'k.txt', 'r+').read())", "k.txt"),
    ],
)
def test_a_file_that_golden_looks_for(project, tmp_path, expression, file):
    write_files(tmp_path, {"outside/k.txt": "2"})
    use_factor(project, expression)
    assert_noticed(project, lambda: write_files(tmp_path / "outside", {file: "3"}))


def test_a_link_that_leads_elsewhere(project, tmp_path):
    write_files(tmp_path, {"two/k": "2", "three/k": "3"})
    link = tmp_path / "outside"
    link.symlink_to("two")
    use_factor(project, "int((outside.resolve() / 'k').read_text())")
    assert_noticed(project, lambda: link.unlink() or link.symlink_to("three"))


def test_a_file_beside_a_linked_operator_folder(project, tmp_path):
    write_files(tmp_path, {"library/k": "2"})
    use_factor(project, "int((Path(__file__).parent / '../k').read_text())")
    folder = project.root / "operators/first"
    folder.symlink_to(folder.rename(tmp_path / "library/first"))
    assert_noticed(project, lambda: write_files(tmp_path, {"library/k": "3"}))


def test_a_module_that_takes_the_place_of_another(project, tmp_path):
    write_files(tmp_path, {"outside/factors.py": "K = 2"})
    use_factor(project, "K", "sys.path.append(str(outside))\nfrom factors import K")
    assert_noticed(project, lambda: project.write("factors.py", "K = 3"))


def test_a_module_on_pythonpath_that_has_bytecode(project, tmp_path):
    write_files(tmp_path, {"outside/factors.py": "K = 2"})
    subprocess.run([sys.executable, "-m", "compileall", "-q", tmp_path / "outside"], check=True)
    use_factor(project, "K", "from factors import K")
    edit = partial(write_files, tmp_path, {"outside/factors.py": "K = 3.0"})
    assert_noticed(project, edit, PYTHONPATH=str(tmp_path / "outside"))


def test_an_installed_module(project, tmp_path):
    folder = Path(sysconfig.get_path("purelib", "posix_user", {"userbase": str(tmp_path)}))
    write_files(folder, {"factors/__init__.py": "from .k import K", "factors/k.py": "K = 2"})
    use_factor(project, "K", "from factors import K")
    edit = partial(write_files, folder, {"factors/k.py": "K = 3.0"})
    assert_noticed(project, edit, PYTHONUSERBASE=str(tmp_path), PYTHONPATH=str(folder))


def test_a_variable_that_python_reads_and_its_secrecy(project, tmp_path):
    use_factor(project, "len(os.getenv('TOKEN')) / 4")
    assert_noticed(project, lambda: {"TOKEN": "hunter2hunter2"}, TOKEN="hunter2!")
    assert not any(b"hunter2" in text for text in read_files(project.root / "build").values())


@pytest.mark.parametrize(
    "expression",
    [
        "int(dict(os.environ).get('FACTOR', 2))",
        "ctypes.CDLL(str(outside / 'libk.so')).k()",
        "int(subprocess.check_output('echo ${FACTOR:-2}', shell=True))",
    ],
)
def test_a_variable_whose_name_cannot_be_seen(project, tmp_path, expression):
    source = 'extern "C" int k() { return getenv("FACTOR") ? 3 : 2; }'
    compile_library(tmp_path / "outside/libk.so", source)
    use_factor(project, expression)
    project.build("ut:first")
    assert project.doit("ut:first", env=os.environ | {"FACTOR": "3"}).status != 0


def test_a_library_that_a_loaded_one_links(project):
    folder = project.root / "build/lib"
    compile_library(folder / "libinner.so", "int inner() { return 2; }")
    outer = 'int inner(); extern "C" int k() { return inner(); }'
    compile_library(folder / "libk.so", outer, f"-L{folder}", "-linner", "-Wl,-rpath,$ORIGIN")
    use_factor(project, "ctypes.CDLL('build/lib/libk.so').k()")
    edit = partial(compile_library, folder / "libinner.so", "int inner() { return 3; }")
    assert_noticed(project, edit)


def test_what_cpp_reads(tmp_path):
    project = Workspace(tmp_path / "project")
    factor = 'HEADER * from_variable * ByStream("stream.txt") * ByFopen("../fopen.txt")'
    setup = '#include <k.h>\nstatic int from_variable = atoi(getenv("FACTOR"));'
    add_cpp_operator(project, factor, setup)
    write_files(tmp_path, {"good/k.h": "#define HEADER 2", "bad/k.h": "#define HEADER 3"})
    write_files(tmp_path, {"fopen.txt": "1", "project/stream.txt": "1"})
    variables = {"CPATH": f"{tmp_path}/first:{tmp_path}/good", "FACTOR": "1"}

    assert_noticed(project, lambda: {"CPATH": f"{tmp_path}/bad"}, **variables)
    assert_noticed(project, lambda: {"FACTOR": "2"}, **variables)
    for file in ("fopen.txt", "project/stream.txt"):
        assert_noticed(project, partial(write_files, tmp_path, {file: "2"}), **variables)
        write_files(tmp_path, {file: "1"})
    assert_noticed(
        project, lambda: shutil.copytree(tmp_path / "bad", tmp_path / "first"), **variables
    )


def test_each_clone_has_its_own_files_outside_the_project(tmp_path):
    builds = []
    for clone, factor in (("a", 2), ("b", 3), ("c", 2)):
        project = Workspace(tmp_path / clone / "project", "first")
        write_files(tmp_path / clone, {"outside/factors.py": f"K = {factor}"})
        use_factor(project, "K", "sys.path.append(str(outside))\nfrom factors import K")
        builds.append(project.doit("ut:first", f"cache={tmp_path / 'cache'}"))
    assert [(build.status, len(build.subtasks_run)) for build in builds] == [(0, 1), (1, 1), (0, 0)]
