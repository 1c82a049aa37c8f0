"""The installer and `doctor` compare the toolkit's release with the package's, and agree."""

import os

import pytest

from opbuild.package.checkup import checkup
from tests.package.projects import build, config, operator, project, run, succeed
from tests.projects import write_files

TOOLKITS = {
    "8.0": {"compiler/version.info": "Version=7.5.0.1.129\nversion_dir=8.0.RC3\n"},
    "8.1": {"compiler/version.info": "Version=7.7.0.1.238\nversion_dir=8.1.RC1\n"},
    "8.5": {"runtime/version.info": "Version=8.5.0\r\nversion_dir=cann\r\n"},
    "9.0": {"share/info/runtime/version.info": "Version=9.0.0-beta.1\nversion_dir=cann\n"},
    "10.0": {"compiler/version.info": 'Version="10.0.0"\n'},
    "unknown": {"compiler/version.info": "Version=7.6.0.1.220\n"},
}


@pytest.mark.parametrize(
    ("cann", "soc", "toolkit", "verdict"),
    [
        ((8, 1), "ascend910b", "8.1", None),
        ((8, 5), "ascend910_95", "8.5", None),
        ((9, 0), "ascend950", "9.0", None),
        ((9, 1), "ascend910b", "unknown", None),
        ((8, 1), "ascend910b", "8.0", "warning"),
        ((8, 1), "ascend910b", "9.0", "warning"),
        ((9, 1), "ascend950", "10.0", "warning"),
        ((8, 5), "ascend910b", "8.1", "error"),
        ((9, 1), "ascend910b", "9.0", "error"),
        ((8, 5), "ascend910_95", "9.0", "error"),
    ],
)
def test_another_release_is_noticed(tmp_path, cann, soc, toolkit, verdict):
    home = write_files(tmp_path / "cann", TOOLKITS[toolkit])
    installer = build(tmp_path, project(operator(config(soc=soc)), cann=cann))
    finished = run(installer, f"--install-path={tmp_path}/root", ASCEND_HOME_PATH=home)
    assert finished.returncode == (verdict == "error")
    assert (tmp_path / "root").exists() == (verdict != "error")
    report, _ = checkup({"ASCEND_HOME_PATH": str(home)}, [installer])
    said = [line for line in report if line.startswith(("warning", "error"))]
    for lines in (finished.stderr.splitlines(), said):
        assert [line.partition(":")[0] for line in lines] == ([verdict] if verdict else [])
        assert all(f"`cann: {toolkit}`" in line for line in lines)


def test_doctor_notices_that_the_toolkit_has_changed_since_the_install(tmp_path):
    home = write_files(tmp_path / "cann", TOOLKITS["8.5"])
    installer = build(tmp_path, project(operator(config(soc="ascend910_95")), cann=(8, 5)))
    succeed(installer, f"--install-path={tmp_path}", ASCEND_HOME_PATH=home)
    variables = {
        "ASCEND_HOME_PATH": str(home),
        "ASCEND_CUSTOM_OPP_PATH": f"{tmp_path}/vendors/acme",
    }
    assert checkup(variables, [])[1]
    write_files(home, {"runtime/version.info": "Version=9.0.0\n"})
    report, is_fine = checkup(variables, [])
    assert not is_fine
    assert "another name for one of its SoCs" in report[-1]


def test_an_install_without_libraries_only_warns(tmp_path):
    home = write_files(tmp_path / "cann", TOOLKITS["8.1"])
    installer = build(tmp_path, project(cann=(9, 1)))
    options = (f"--install-path={tmp_path}", "--no-host-build")
    assert "too old" in succeed(installer, *options, ASCEND_HOME_PATH=home).stderr
    succeed(installer, *options, "--uninstall", ASCEND_HOME_PATH=home)
    assert os.listdir(tmp_path / "vendors") == []
