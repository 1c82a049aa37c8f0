import os

from opbuild.spec.project import read_project
from tests.networks.models import CHAIN


def test_each_network_reruns_only_when_something_it_reads_changes(project):
    project.model(CHAIN, name="other")
    listed = "networks:\n  net: {model: net.onnx, dims: {rows: 2}, inputs: {x: {range: [0, 2]}}}\n"
    project.append("opbuild.yaml", f"{listed}  other: other.onnx\n")
    assert "networks" in project.build("networks").ran
    assert project.report()["inputs"] == [{"name": "x", "dtype": "float32", "shape": [2, 8]}]

    idle, imported = project.traced_build("networks")
    assert idle.ran == []
    assert not imported & {"numpy", "onnx"}

    project.model(CHAIN.replace("3.0", "2.0"), name="other")
    output = project.build("networks").output
    assert "other (rows=1) on ascend910b: passed" in output
    assert "net (rows=2)" not in output

    project.replace("operators/erf_custom/erf_custom.py", "SERIES_BELOW = 0.5", "SERIES_BELOW = 5")
    project.replace("opbuild.yaml", "  other: other.onnx\n", "")
    broken = project.doit("networks")
    assert broken.status != 0
    assert "first divergence: erf" in broken.output
    assert os.listdir(project.root / "build/reports/networks") == ["net.json"]
    assert "dist/ was left as it was" in project.doit("package", "networks").output
    assert not (project.root / "dist").exists()

    project.append("opbuild.yaml", "bogus: 1\n")
    project.doit("networks")
    assert os.listdir(project.root / "build/reports/networks") == []


def test_a_missing_model_is_reported_at_its_line(project):
    project.append("opbuild.yaml", "networks: [models/absent.onnx]\n")
    build = project.doit("networks")
    assert build.status != 0
    assert "opbuild.yaml:4:12: absent: error: cannot read models/absent.onnx" in build.output


def test_mistakes_in_the_list_are_found_without_running(project):
    listed = "networks:\n- a/net.onnx\n- b/net.onnx\n- {model: c.onnx, dim: {}, socs: [ascend91]}\n"
    project.append("opbuild.yaml", listed)
    found = {(each.code, each.location.line) for each in read_project(project.root)[1]}
    assert found == {("duplicate-key", 6), ("unknown-key", 7), ("unknown-soc", 7)}
