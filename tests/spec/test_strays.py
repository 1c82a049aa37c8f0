"""A test file that is not read gets a message, and an error if nothing takes its place."""

import json

import pytest

from tests.projects import GOLDEN, TESTS
from tests.spec.reading import KERNEL, diagnostics
from tests.testing.vendor_files import msopst_case

FOLDER = "operators/scale"
MSOPST = json.dumps([msopst_case()])
OPUT = "from op_test_frame.ut import OpUT\nOpUT('Scale').add_case('all', {})\n"


def reported(project):
    return [
        (each.location.file.removeprefix(f"{FOLDER}/"), each.code, each.severity)
        for each in diagnostics(project)
    ]


def remove(project, name):
    (project.root / FOLDER / name).unlink()


@pytest.mark.parametrize(
    ("name", "content", "right_name"),
    [
        *(
            (name, GOLDEN, "golden.py")
            for name in ("Golden.py", "golden.PY", "golden.py.txt", "golden", "reference.py")
        ),
        ("gloden.py", "golden = abs\n", "golden.py"),
        ("tests/golden.py", GOLDEN, "golden.py"),
        *(
            (name, TESTS, "tests.yaml")
            for name in ("test.yaml", "Tests.yml", "tests.yaml.txt", "cases.yaml", "a/b/tests.yaml")
        ),
        ("st/cases.json", MSOPST, "tests.yaml"),
        ("cases.json.txt", MSOPST, "tests.yaml"),
        ("ut/test_scale_impl.py", "", "tests.yaml"),
        ("test_scale.py", OPUT, "tests.yaml"),
    ],
)
def test_a_near_miss(project, name, content, right_name):
    project.write(f"{FOLDER}/{name}", content)
    assert reported(project) == [(name, "stray-file", "warning")]
    remove(project, right_name)
    assert reported(project) == [(name, "stray-file", "error")]


@pytest.mark.parametrize(
    "files",
    [
        {"golden.py": "from maths import golden\n", "maths.py": GOLDEN},
        {"golden.py": "from ref.golden import golden\n", "ref/golden.py": GOLDEN},
        {"c.json": MSOPST.replace("./script.py", "./ref/golden.py"), "ref/golden.py": GOLDEN},
        {"test_scale_impl.py": "import shared\n", "shared.py": OPUT},
        {"data/shapes.json": "[1]", "data/config.yaml": "a: 1", "golden/y.npy": "", "notes.py": ""},
        {"golden.py.bak": GOLDEN, "tests.yaml~": TESTS, ".old/golden.py": GOLDEN},
    ],
)
def test_helpers_data_and_backups_are_left_alone(project, files):
    for name, content in files.items():
        project.write(f"{FOLDER}/{name}", content)
    assert reported(project) == []


def test_a_helper_of_the_kernel_may_have_any_name(project):
    remove(project, "golden.py")
    project.append(KERNEL, "import goldens\n")
    project.write(f"{FOLDER}/goldens.py", "")
    assert reported(project) == []


def test_tests_yml_is_read(project):
    remove(project, "tests.yaml")
    project.write(f"{FOLDER}/tests.yml", "csaes: {}\n")
    assert reported(project) == [("tests.yml", "unknown-key", "error")]


@pytest.mark.parametrize("text", ["", "def Golden(x):\n    return x\n"])
def test_a_golden_file_without_its_function(project, text):
    project.write(f"{FOLDER}/golden.py", text)
    assert reported(project) == [("golden.py", "missing-entry", "error")]


@pytest.mark.parametrize("name", ["golden.py", "tests.yaml", "test_scale_impl.py", "cases.json"])
def test_a_broken_link(project, name):
    link = project.root / FOLDER / name
    link.unlink(missing_ok=True)
    link.symlink_to("gone")
    assert reported(project) == [(name, "unreadable", "error")]


@pytest.mark.parametrize(
    ("name", "content"), [("cases.json", MSOPST), ("ut/test_a_impl.py", OPUT), ("Golden.py", "")]
)
def test_tests_in_a_folder_without_a_spec(project, name, content):
    project.write(f"operators/other/{name}", content)
    assert reported(project) == [(f"operators/other/{name}", "missing-spec", "error")]
