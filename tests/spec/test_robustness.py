"""However a spec is damaged, it gives diagnostics or it builds; never an exception."""

import random
import re
import shutil
from pathlib import Path

import pytest

from opbuild.emit.cpp import host_tree
from opbuild.package.archive import build_installer
from opbuild.package.problems import project_problems
from opbuild.spec import read_project
from tests.projects import REPOSITORY

FOLDERS = [*sorted((REPOSITORY / "operators").iterdir()), Path(__file__).parent / "rich"]
REPLACEMENTS = [
    "",
    "[]",
    "{}",
    "null",
    "1",
    "1.5",
    "-1",
    "true",
    "x",
    "[x]",
    "{x: 1}",
    "[[1]]",
    "''",
]
ROUNDS_PER_FILE = 12
TOKEN = re.compile(r"[\w.]+|\[[^][]*\]|\{[^{}]*\}")


def damaged(text, chance):
    if chance.random() < 0.2:
        lines = text.split("\n")
        del lines[chance.randrange(len(lines))]
        return "\n".join(lines)
    tokens = list(TOKEN.finditer(text))
    token = chance.choice(tokens)
    replacement = chance.choice([*REPLACEMENTS, chance.choice(tokens)[0]])
    return text[: token.start()] + replacement + text[token.end() :]


def is_refused(root):
    project, diagnostics = read_project(root)
    assert all(item.hint and item.location.line > 0 for item in diagnostics)
    if any(item.severity == "error" for item in diagnostics) or project_problems(project, root):
        return True
    build_installer(project, root, {}, host_tree(project, root))
    return False


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_damaged_specs(tmp_path, folder):
    chance = random.Random(1)
    shutil.copytree(folder, tmp_path / "operators" / folder.name)
    settings = (REPOSITORY / "opbuild.yaml").read_text()
    (tmp_path / "opbuild.yaml").write_text(re.sub(r"(?m)^networks:\n( .*\n)+", "", settings))
    assert not is_refused(tmp_path)

    refused = 0
    for file in sorted([*tmp_path.rglob("*.yaml"), *tmp_path.rglob("*.ini")]):
        original = re.sub(r"(?m)^\s*[#;].*\n", "", file.read_text())
        for _ in range(ROUNDS_PER_FILE):
            file.write_text(damaged(original, chance))
            refused += is_refused(tmp_path)
        file.write_text(original)
    assert refused > ROUNDS_PER_FILE / 2
