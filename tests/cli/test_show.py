import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from opbuild.cli.main import main
from tests.emit.cpp.specs import CHOOSER, EVERYTHING, FILES
from tests.expr.specs import documented_specs, write_project
from tests.projects import Workspace
from tests.spec.reading import INI_TEXT


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    specs = [EVERYTHING, CHOOSER, *documented_specs()]
    return write_project(tmp_path_factory.mktemp("project"), specs, FILES)


def shown(folder, capsys, *words, status=0):
    assert main(["show", *words, "--project", str(folder)]) == status
    return "".join(capsys.readouterr())


@pytest.fixture
def show(root, capsys):
    def run(*words, status=0):
        text = shown(root / "operators", capsys, *words, status=status)
        return [" ".join(line.split()) for line in text.splitlines()]

    return run


def test_the_list_of_operators(show):
    assert "Everything ascendc ascend310p, ascend910b" in show()
    assert show("--soc", "Ascend310")[1:] == ["Chooser tik ascend310, ascend310p, ascend910b"]


def test_one_operator(show):
    assert {
        "like_x optional T ND x.shape",
        "p_int int = 5 private",
        "i int required one of 0, 1, 2, 300",
        "TilingInputsDataDependency counts, scales",
        "HostInputs counts",
        "TilingParse: lanes, gain, on, tag, sizes",
        "placements: host, aicpu",
    } <= set(show("Everything"))
    assert "OutputShapeDependOnCompute y" in show("MyNonZero")


def test_a_list_of_kernels_says_how_it_deploys(show):
    note = "deploys through the AscendCL operator selector, not the graph engine"
    assert note in show("Chooser", "--soc", "ascend910b")
    assert note not in show("Chooser", "--soc", "ascend310")


def test_inferring_and_tiling_from_the_command_line(show):
    inputs = ["--input", "x=float[2,-1,4]", "--input", "axes=int64[2]=0,-1"]
    assert show("MyReduce", *inputs, "--attr", "keep_dims=true") == [
        "y: float32 [1, -1, 1] ND within [(1, 1), (0, -1), (1, 1)]"
    ]
    inputs = ["--input", "xs=half[2,3]"] * 2
    lines = show("Chooser", *inputs, "--attr", "n=4", "--soc", "ascend310p")
    wanted = {"kernel: other in operators/Chooser/kernel.py", "block_dim: 8", "b = 0.25"}
    assert wanted <= set(lines)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["Choser"], "did you mean 'Chooser'?"),
        (["MyAdd", "--input", "a=float32"], "write it like"),
        (["MyAdd", "--input", "a=flaot32[1]"], "did you mean 'float32'?"),
        (["MyAdd", "--input", "a=float32[1]"], "op.yaml:4:3: input b is required"),
        (["MySplit", "--attr", "sizes=[1"], "cannot read the value"),
        (["MySplit", "--attr", "sizes={a: 1}"], "must be list_int"),
        (["--attr", "n=1"], "need an operator"),
    ],
)
def test_mistakes(show, words, message):
    (line,) = show(*words, status=1)
    assert message in line


def test_outside_a_project(tmp_path, capsys):
    assert main(["show", "--project", str(tmp_path)]) == 1
    assert "no opbuild.yaml" in capsys.readouterr().err


@pytest.fixture
def pair(tmp_path):
    return Workspace(tmp_path, "scale", "other")


def test_one_operator_is_shown_while_another_has_a_mistake(pair, capsys):
    pair.replace("operators/other/op.yaml", "float16", "flaot16")
    assert "float16 ND" in shown(pair.root, capsys, "ScaleOp")
    assert "unknown-dtype" in shown(pair.root, capsys, "OtherOp", status=1)
    assert "unknown-dtype" in shown(pair.root, capsys, status=1)


@pytest.mark.parametrize(
    "line", ["op: ScaleOp", "op: 'ScaleOp' # a copy\r", '"op": ScaleOp', "op:\n  ScaleOp"]
)
def test_a_second_declaration_is_found_however_it_is_written(pair, capsys, line):
    pair.replace("operators/other/op.yaml", "op: OtherOp", line)
    assert "ScaleOp is declared twice" in shown(pair.root, capsys, "ScaleOp", status=1)


def test_a_second_declaration_is_found_in_an_ini(pair, capsys):
    pair.write("operators/legacy/soc/ascend310.ini", INI_TEXT)
    assert "ScaleOp is declared twice" in shown(pair.root, capsys, "ScaleOp", status=1)


def test_a_reader_that_stops_early_is_no_error(pair):
    read_end, write_end = os.pipe()
    os.close(read_end)
    command = [Path(sys.executable).with_name("opbuild"), "show"]
    done = subprocess.run(command, cwd=pair.root, stdout=write_end, stderr=subprocess.PIPE)
    os.close(write_end)
    assert (done.returncode, done.stderr) == (128 + signal.SIGPIPE, b"")
