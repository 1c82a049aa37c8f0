import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from opbuild.cli.main import main
from opbuild.pytorch.gaps import function_name
from tests.programs.running import SOURCES as PROGRAMS
from tests.projects import REPOSITORY, Workspace

pytest.importorskip("torch")

SOURCES = Path(__file__).parent / "sources"
BINDING = """
sources: [{path: csrc}]
torch_binding:
  files: [build/torch/binding.cpp, csrc/own.cpp, csrc/left_*.cpp]
  stands_for: [acme_c, libacme.so]
"""


def run_pytest(folder, *words):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-n0", *map(str, words)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """By the name of each scenario: passed, failure or skipped, and the message."""
    root = tmp_path_factory.mktemp("a project")
    for folder in (PROGRAMS / "project", SOURCES):
        shutil.copytree(folder, root, dirs_exist_ok=True)
    assert main(["torch-binding", "--project", str(root)]) == 0
    with (root / "opbuild.yaml").open("a") as settings:
        settings.write(BINDING)
    run = run_pytest(root, "--opbuild=.", "--junitxml=report.xml", "-rp", "scenarios.py")
    assert run.returncode == 1, run.stdout + run.stderr
    # The XML has the outcome of a subtest in place of its test's.
    assert "PASSED scenarios.py::Cases::test_gap" not in run.stdout
    found = {}
    for case in ElementTree.parse(root / "report.xml").iter("testcase"):
        ends = ((each.tag, each.get("message")) for each in case)
        found[case.get("name").removeprefix("test_")] = next(ends, ("passed", ""))
    return found


def test_the_example():
    run = run_pytest(REPOSITORY, "--opbuild=.", "examples/pytest")
    assert run.returncode == 0, run.stdout + run.stderr
    assert " 5 passed in " in run.stdout


def test_right_tests_pass(outcomes):
    right = [outcome for name, outcome in outcomes.items() if name.startswith("right_")]
    assert right == [("passed", "")] * 6


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("aclnn_fault", ["affine.cpp:", "error[out-of-bounds]", "// load"]),
        ("fault_that_the_test_catches", ["shift.cpp:11", "argument 1", "launch at csrc/own.cpp"]),
        ("fault_in_a_subtest", ["shift.cpp:11", "error[out-of-bounds]"]),
        ("tensor_of_the_host", ["csrc/own.cpp:16", "gets memory of the host"]),
        ("copy_past_the_end", ["csrc/own.cpp:25", "error[out-of-bounds]"]),
        ("own_assertion", ["assert 2 == 3"]),
    ],
)
def test_failures(outcomes, name, parts):
    outcome, message = outcomes[name]
    assert outcome == "failure"
    assert [part for part in parts if part not in message] == [], message


@pytest.mark.parametrize(
    ("name", "missing"),
    [
        ("vendors_operator", "torch_npu.npu_rms_norm"),
        ("vendors_function", "torch.npu.Event"),
        ("built_in_aclnn", "aclnnMatmul"),
        ("gap_in_a_subtest", "torch_npu.npu_swiglu"),
        ("file_left_out", "hccl/hccl.h"),
    ],
)
def test_skips(outcomes, name, missing):
    outcome, message = outcomes[name]
    assert outcome == "skipped"
    assert message.endswith(f"{missing} is not modelled")


def test_a_binding_file_that_is_missing(tmp_path):
    Workspace(tmp_path).append("opbuild.yaml", "torch_binding:\n  files: [absent.cpp]\n")
    run = run_pytest(tmp_path, "--opbuild=.")
    assert run.returncode == pytest.ExitCode.USAGE_ERROR
    assert "opbuild.yaml:5: error[missing-file]: there is no file absent.cpp" in run.stderr


@pytest.mark.parametrize(
    ("symbol", "name"),
    [("plain", "plain"), ("_Z4fill6Tensor", "fill"), ("_ZN2ns5inner3runERKN2at6TensorE", "run")],
)
def test_function_name(symbol, name):
    assert function_name(symbol) == name
