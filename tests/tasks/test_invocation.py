import pytest
from doit.exceptions import InvalidCommand

from opbuild.tasks.invocation import parse_invocation
from tests.projects import Workspace


@pytest.mark.parametrize(
    ("line", "command", "words"),
    [
        ("-n 2", "run", ""),
        ("-an 2 -v2 seed=1", "run", ""),
        ("--proc 2 --reporter console ut st", "run", "ut st"),
        ("-o list report", "run", "report"),
        ("-d clean run -v 2 ut", "run", "ut"),
        ("-f a=b.py forget --db-file state", "forget", ""),
        ("seed=1 list --template {name} ut", "list", "ut"),
        ("own_task --mode clean", "run", "own_task --mode clean"),
    ],
)
def test_the_value_of_a_flag_is_neither_a_target_nor_a_command(line, command, words):
    invocation = parse_invocation(line.split())
    assert (invocation.command, list(invocation.words)) == (command, words.split())


@pytest.mark.parametrize("line", ["-P process", "--parallel-type=process", "-as ut", "--sing ut"])
def test_unsafe_flags_in_any_spelling(line):
    with pytest.raises(InvalidCommand, match="not supported"):
        parse_invocation(line.split())


def test_a_flag_alone_builds_all_that_plain_doit_does(tmp_path):
    project = Workspace(tmp_path, "first")
    project.build("-n", "2")
    assert "FirstOp" in project.read("build/reports/index.html")
