"""Warnings are always shown, and fail the build under strict=1."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from opbuild.cli.main import main
from tests.projects import Workspace

WHY = "warnings fail under strict=1"
GITHUB = os.environ | {"GITHUB_ACTIONS": "true"}


@pytest.fixture
def project(tmp_path):
    return Workspace(tmp_path, "scale")


@pytest.fixture
def warned(project):
    """The kernel reads only the first row, which is all that the output needs."""
    project.replace("operators/scale/op.yaml", "x.shape", '"x.shape[1:]"')
    project.replace("operators/scale/scale.py", 'x["shape"]', 'y["shape"]')
    project.replace("operators/scale/golden.py", "x * factor", "x[0] * factor")
    return project


def test_a_passing_case_s_warning_is_shown_also_when_nothing_runs(warned):
    for _ in range(2):
        output = warned.build("ut").output
        assert "scale.py:5: warning[unread-input]" in output
        assert "ut: 1 passed (1 with warnings)" in output


def test_findings_of_cases_reach_a_pipe(warned):
    command = [sys.executable, "-m", "doit", "ut"]
    assert "warning[unread-input]" in subprocess.check_output(command, cwd=warned.root, text=True)


def test_every_report_says_that_a_case_s_warning_fails(warned):
    build = warned.doit("report", "strict=1", env=GITHUB)
    assert build.status != 0
    assert "WARNINGS ScaleOp small" in build.output
    assert f"ut:scale failed: 1 with warnings; {WHY}" in build.output
    assert "::error file=operators/scale/scale.py,line=5,title=unread-input" in build.output
    assert "::warning" not in build.output
    failure = ElementTree.fromstring(warned.read("build/reports/ut.xml")).find(".//failure")
    assert WHY in failure.get("message")
    assert "There are warnings, which fail" in warned.read("build/reports/index.html")


def test_a_waived_warning_does_not_fail(warned):
    warned.append("operators/scale/op.yaml", "allow: [unread-input]")
    warned.build("ut", "strict=1")


def test_a_warning_about_the_specs_fails_validate(project):
    project.write("operators/scale/notes.yaml", "")
    project.build("validate")
    build = project.doit("validate", "strict=1", env=GITHUB)
    assert build.status != 0
    assert f"validate failed: {WHY}" in build.output
    assert "::error file=operators/scale/notes.yaml" in build.output


@pytest.mark.parametrize("source", ["case", "specs"])
def test_merged_reports_fail_on_warnings(request, source, tmp_path_factory, capsys):
    project = request.getfixturevalue("warned" if source == "case" else "project")
    if source == "specs":
        project.write("operators/scale/notes.yaml", "")
    project.build("ut")
    into = tmp_path_factory.mktemp("merged")
    command = ["merge-reports", str(project.root / "build/reports"), "--into", str(into)]
    command += ["--project", str(project.root)]
    assert main(command) == 0
    assert main([*command, "--strict"]) == 1
    assert WHY in capsys.readouterr().err
    assert 'failures="1"' in (into / "ut.xml").read_text()
    assert "There are warnings, which fail" in (into / "index.html").read_text()
