"""ST fails an operator that reads a file which its package lacks."""

import os

import pytest

from tests.projects import Workspace, write_files
from tests.tasks.cpp_operator import add_cpp_operator

KERNEL = "operators/first/first.py"


def missing(project):
    findings = (finding for case in project.cases("st") for finding in case["findings"])
    errors = (each for each in findings if each["severity"] == "error")
    return {(each["code"], each["file"], each["message"].split()[0]) for each in errors}


@pytest.mark.parametrize(
    ("line", "file"),
    [
        ("import sys; sys.path.append('common'); import consts", "common/consts.py"),
        ("open('common/consts.py').close()", "common/consts.py"),
        ("import numpy, os; numpy.loadtxt(os.path.abspath('table.txt'))", "table.txt"),
    ],
)
def test_python_that_reaches_into_the_checkout(project, line, file):
    write_files(project.root, {"common/consts.py": "", "table.txt": "1"})
    project.append(KERNEL, line)
    assert project.doit("ut:first", "st:first").status != 0
    assert project.cases("ut")[0]["status"] == "passed"
    assert missing(project) == {("not-installed", KERNEL, file)}
    assert project.cases("st")[0]["findings"][0]["line"] == 8

    project.append("operators/first/op.yaml", "allow: [not-installed]\n")
    project.build("st:first")


def test_a_module_on_pythonpath_that_golden_imported_first(project):
    project.write("common/consts.py", "")
    project.replace("operators/first/op.yaml", ", shape: x.shape", "")
    for file in (KERNEL, "operators/first/golden.py"):
        project.append(file, "import consts\n")
    project.doit("st:first", env=os.environ | {"PYTHONPATH": "common"})
    assert missing(project) == {("not-installed", KERNEL, "common/consts.py")}


def test_what_the_target_has_and_what_golden_reads_are_no_faults(project, tmp_path):
    libraries = {"tbe/impl/util/util_x.py": "", "pip/theirs.py": "", "pip/theirs-1.dist-info/A": ""}
    write_files(tmp_path, libraries)
    project.write("operators/first/table.txt", "1")
    project.write("reference.txt", "1")
    project.replace("operators/first/op.yaml", "  mode:", "  helpers: [table.txt]\n  mode:")
    project.append("operators/first/golden.py", "open('reference.txt').close()\n")
    project.append(
        KERNEL,
        """
        import decimal, inspect, pathlib, jinja2, theirs
        from impl.util import util_x
        inspect.stack()
        pathlib.Path(__file__).resolve().with_name("table.txt").read_text()
        pathlib.Path("scratch.txt").write_text("1")
        pathlib.Path("scratch.txt").read_text()
        """,
    )
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}/tbe:{tmp_path}/pip"}
    project.build("st:first", env=environment)
    assert project.build("st:first", env=environment).ran == []


def test_cpp_that_reaches_into_the_checkout(tmp_path):
    project = Workspace(tmp_path / "a: b'c\"é,d=$e")
    add_cpp_operator(project, 'HEADER * ByStream("table.txt")', "#include <k.h>")
    write_files(project.root, {"common/k.h": "#define HEADER 2", "table.txt": "1"})
    project.doit("st", env=os.environ | {"CPATH": "common"})
    source = "operators/first/first.cpp"
    assert missing(project) == {("not-installed", source, f) for f in ("common/k.h", "table.txt")}

    add_cpp_operator(project, "HEADER", '#include "../../common/k.h"')
    project.build("st")
    assert project.cases("st")[0]["status"] == "passed"
