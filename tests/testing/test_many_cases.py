"""The work for one case does not grow with the number of cases."""

import json
import pickle

import pytest

from opbuild.spec.context import ProjectContext
from opbuild.spec.folder import read_folder
from opbuild.spec.project import load_project
from opbuild.testing.cases.named_cases import run_named_cases
from opbuild.testing.cases.node_cases import run_node_cases
from opbuild.testing.context import TestContext
from opbuild.testing.msopst.jobs import run_msopst_files
from opbuild.testing.oput.jobs import run_oput_files
from opbuild.testing.runner import Runner
from tests.projects import Workspace
from tests.testing.vendor_files import msopst_case

FOLDER = "operators/double"
SELECTOR = "\n\ndef op_select_format(x, y, factor, kernel_name='double'):\n    pass\n"


class FirstJob(Exception):
    pass


class InterceptingRunner(Runner):
    def run_until_stuck(self, jobs, max_timeouts):
        raise FirstJob(jobs[0])


def first_job_bytes(root, source, cases, kernel_tail):
    project = Workspace(root, "double")
    project.append(f"{FOLDER}/double.py", kernel_tail)
    project.append(f"{FOLDER}/op.yaml", "plugins:\n  onnx: {op: Double}\n")
    named = {f"c{n}": {"inputs": {"x": {"shape": [4]}}} for n in range(cases)}
    nodes = {f"n{n}": {"framework": "onnx", "inputs": [{"shape": [4]}]} for n in range(cases)}
    project.write(f"{FOLDER}/tests.yaml", json.dumps({"cases": named, "nodes": nodes}, indent=1))
    project.write(f"{FOLDER}/cases.json", json.dumps([msopst_case()] * cases))
    project.write(f"{FOLDER}/test_double_impl.py", "")
    model = load_project(root)
    suite = read_folder(root, ProjectContext(model.settings), FOLDER).suite
    installed = root / "installed" if source is run_msopst_files else None
    with pytest.raises(FirstJob) as first:
        source(
            TestContext(root, model, suite, installed=installed, is_st=bool(installed)),
            InterceptingRunner(1, 10),
        )
    return len(pickle.dumps(first.value.args[0]))


@pytest.mark.parametrize(
    ("source", "kernel_tail"),
    [
        (run_named_cases, ""),
        (run_named_cases, SELECTOR),
        (run_node_cases, ""),
        (run_msopst_files, ""),
        (run_oput_files, ""),
    ],
    ids=["named", "op_select_format", "nodes", "msopst", "OpUT"],
)
def test_a_job_does_not_carry_the_other_cases(tmp_path, source, kernel_tail):
    few = first_job_bytes(tmp_path / "a", source, 2, kernel_tail)
    many = first_job_bytes(tmp_path / "b", source, 100, kernel_tail)
    assert many < few + 100


def test_the_kinds_of_test_of_an_operator_share_their_worker(tmp_path):
    project = Workspace(tmp_path, "double")
    project.replace(f"{FOLDER}/tests.yaml", "count: 0", "count: 2")
    project.append(f"{FOLDER}/golden.py", "\nimport os\nprint(os.getpid())\n")
    project.build("st", "jobs=1")
    cases = project.cases("st")
    assert {"small", "generated-01"} <= {case["name"] for case in cases}
    assert len({case["output"].split()[0] for case in cases}) == 1
