"""Authors' text never reaches a CI log as one of the service's commands."""

import json
import os
import re

import pytest

from opbuild.cli.main import main
from tests.projects import Workspace

FOLDER = "operators/double"
TEXT = "x\n::error::a\r::add-mask::b\n \t::stop-commands::c ##[error]d ##vso[task.complete]"


def commands_in(output):
    """As GitHub's runner finds them. Reading the output as text has turned each CR into LF."""
    lines = output.split("\n")
    return [line for line in lines if re.search(r"^\s*::|##(vso)?\[", line)]


def failing_check(project):
    project.append(f"{FOLDER}/op.yaml", f"verify: [{{check: false, message: {json.dumps(TEXT)}}}]")


def printing_kernel(project):
    project.append(f"{FOLDER}/double.py", f"print({TEXT!r})\nraise ValueError({TEXT!r})\n")


def misnamed_file(project):
    project.write(f"{FOLDER}/{TEXT}.yaml", "")


def source_excerpt(project):
    project.append(f"{FOLDER}/op.yaml", "colour: red ##[error]d\n")


def misnamed_folder(project):
    project.write(f"operators/{TEXT}/notes.txt", "")


@pytest.mark.parametrize(
    "spoil", [failing_check, printing_kernel, misnamed_file, source_excerpt, misnamed_folder]
)
def test_in_a_build(tmp_path, spoil):
    project = Workspace(tmp_path, "double")
    spoil(project)
    output = project.doit("ut").output
    assert "## [error]d" in output
    assert commands_in(output) == []


def test_annotations_are_the_only_commands(tmp_path):
    project = Workspace(tmp_path, "double")
    failing_check(project)
    output = project.doit("ut", env=os.environ | {"GITHUB_ACTIONS": "true"}).output
    [command] = commands_in(output)
    assert command.startswith(f"::error file={FOLDER}/op.yaml,")


def test_in_a_command(capsys):
    assert main(["doctor", TEXT.replace("\r", "\n")]) == 1
    printed = "".join(capsys.readouterr())
    assert "## [error]d" in printed
    assert commands_in(printed) == []
