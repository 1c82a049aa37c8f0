"""Models, weights and arguments as they come: each is read, or its fault is explained."""

import sys

import numpy as np
import onnx
import pytest

from opbuild.cli.main import main


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--dim", "row=2"], "no dim 'row'; did you mean 'rows'?"),
        (["--input", "z=a.npy"], "no input 'z'"),
        (["--input", "x=missing.npy"], "cannot read"),
        (["--input", "x=a.npy", "--dim", "rows=3"], "[2, 8], but the model wants [rows=3, 8]"),
        (["--dim", "rows=99999999999"], "would have more than"),
        (["--soc", "ascend999"], "is not a SoC"),
    ],
)
def test_bad_arguments_are_explained(project, monkeypatch, arguments, reason):
    monkeypatch.chdir(project.root)
    np.save("a.npy", np.zeros((2, 8)))
    status, report = project.verify(*arguments)
    assert status == 1
    assert reason in report["reason"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "it has no outputs"),
        (b"\xff\xff\xff", "not a valid ONNX model"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_a_file_that_is_no_model_is_explained(project, content, reason):
    project.write("net.onnx", content)
    assert reason in project.verify()[1]["reason"]


@pytest.mark.parametrize("indices", [[1, 2], [[0, 1], [1, 0]]])
def test_sparse_weights_are_read(project, indices):
    project.model("net (float[2, 2] x) => (float[2, 2] y) { y = Mul(x, weights) }")
    model = onnx.load(project.root / "net.onnx")
    values = onnx.numpy_helper.from_array(np.float32([3, 5]), "weights")
    positions = onnx.numpy_helper.from_array(np.int64(indices))
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(values, positions, [2, 2]))
    onnx.save(model, project.root / "net.onnx")
    np.save(project.root / "x.npy", np.ones((2, 2)))
    project.verify(f"--input=x={project.root}/x.npy", f"--save={project.root}/y.npz")
    assert np.load(project.root / "y.npz")["y"].tolist() == [[0, 3], [5, 0]]


def test_names_in_an_error_cannot_steer_the_terminal(project, capsys):
    model = onnx.load(project.root / "net.onnx")
    model.graph.node[0].input[0] = "\x1b[2J"
    onnx.save(model, project.root / "net.onnx")
    project.verify()
    printed = capsys.readouterr()
    assert "reads the tensor '?[2J'" in printed.out + printed.err


def test_weights_beside_the_model_are_read(project):
    model = onnx.load(project.root / "net.onnx")
    model.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(np.float32(3), "three"))
    external = {"save_as_external_data": True, "location": "net.data", "size_threshold": 0}
    onnx.save(model, project.root / "net.onnx", **external)
    assert project.verify()[0] == 0
    (project.root / "net.data").unlink()
    assert "net.data" in project.verify()[1]["reason"]


def test_without_the_extra_the_install_command_is_given(project, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert main(["verify-network", "net.onnx", "--project", str(project.root)]) == 1
    assert "needs onnxruntime; run: pip install onnx onnxruntime" in capsys.readouterr().err
