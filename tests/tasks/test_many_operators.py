"""Projects that are large enough for their work to be spread over several processes."""

from opbuild import Registry
from opbuild.spec import load_project, read_project
from tests.projects import Workspace, read_files

SPEC = """\
op: Op{number}
inputs:
  x: {{dtype: T}}
outputs:
  y: {{dtype: T, shape: x.shape}}
variants:
  T: [float16]
socs:
  ascend310p: {{}}
  ascend910: {{variants: {{T: [int32, {dtype}]}}}}
  ascend910b: {{}}
"""


def large_project(root):
    project = Workspace(root)
    for number in range(70):
        spec = SPEC.format(number=number, dtype=("int8", "int16", "int64")[number % 3])
        project.write(f"operators/op{number}/op.yaml", spec)
    return project


def outputs(project):
    files = read_files(project.root / "build") | read_files(project.root / "dist")
    local = ("state/", "installed/")
    return {path: content for path, content in files.items() if not path.startswith(local)}


def test_the_outputs_do_not_depend_on_the_number_of_jobs(tmp_path):
    alone, together = large_project(tmp_path / "alone"), large_project(tmp_path / "together")
    alone.build("jobs=1")
    together.build("jobs=3")
    assert {"registry.json", "reports/index.html", "acme-1.0.run"} <= outputs(alone).keys()
    assert outputs(together) == outputs(alone)
    assert together.ops_info("ascend910")["Op68"]["input0"]["dtype"] == "int32,int64"


def test_mistakes_come_in_file_order_from_any_number_of_jobs(tmp_path):
    project = large_project(tmp_path)
    for number in (3, 42, 69):
        project.replace(f"operators/op{number}/op.yaml", "x.shape", "z.shape")
    read = read_project(tmp_path, jobs=3)
    assert read == read_project(tmp_path)
    assert [each.location.file.split("/")[1] for each in read[1]] == ["op3", "op42", "op69"]


def test_the_stored_registry_gives_each_soc_its_own_entry_back(tmp_path):
    large_project(tmp_path).build("registry")
    stored = Registry.load(tmp_path / "build/registry.json").project
    assert stored == load_project(tmp_path)
    groups = [[each.soc for each in group] for group in stored.operators[0].configs_by_entry()]
    assert groups == [["ascend310p", "ascend910b"], ["ascend910"]]
