"""The manual's examples work as they are written, and its links lead somewhere."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from opbuild.spec import read_project
from tests.importers import repository
from tests.projects import REPOSITORY, Workspace, finding_codes, write_files

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|//) (\S+\.\w+)(, at its end)?\n")


def blocks(page, language):
    text = (REPOSITORY / page).read_text()
    return [code for kind, code in BLOCK.findall(text) if kind == language]


def as_shell(language, code):
    if language == "sh":
        return code
    heading = FILE_NAME.match(code)
    file, redirection = shlex.quote(heading[1]), ">>" if heading[2] else ">"
    content = shlex.quote(code[heading.end() :])
    return f'mkdir -p "$(dirname {file})"; printf %s {content} {redirection} {file}\n'


def follow(page, folder):
    steps = BLOCK.findall((REPOSITORY / page).read_text())
    script = "".join(as_shell(*step) for step in steps)
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    finished = subprocess.run(
        ["sh", "-e", "-c", script],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr


def test_ci_for_an_existing_repository(tmp_path):
    follow("docs/existing-repository.md", write_files(tmp_path, repository.REPOSITORY))
    cases = json.loads((tmp_path / "ci/build/reports/ut.json").read_text())["cases"]
    passed = {case["name"] for case in cases if case["status"] == "passed"}
    assert passed == {"rows", "halves", "aclnnTwice-0", "tail", "some"}
    assert (tmp_path / "ci/build/reports/compile.xml").is_file()


def test_the_tutorial(tmp_path):
    follow("docs/tutorial.md", tmp_path)
    assert (tmp_path / "acme/build/reports/index.html").is_file()

    project = Workspace(tmp_path / "acme")
    queueing = "    inputs.EnQue(pair);\n    pair = inputs.DeQue<T>();\n"
    project.replace("operators/squared_gap/squared_gap.cpp", queueing, "")
    project.doit("ut", "case=tail", "soc=ascend910b", "variant=float16")
    assert set(finding_codes(project.cases()[0])) == {"missing-sync"}


def test_the_readme_s_operator(tmp_path):
    project = Workspace(tmp_path)
    kernel = "operators/leaky_relu_custom/leaky_relu_custom.py"
    project.write("operators/leaky_relu_custom/op.yaml", blocks("README.md", "yaml")[0])
    for file in (kernel, "operators/leaky_relu_custom/golden.py"):
        project.write(file, (REPOSITORY / file).read_bytes())
    project.replace(kernel, "if self.size % self.per_block:", "if self.size % self.per_block > 1:")
    output = project.doit("st").output
    [shown] = blocks("README.md", "text")
    assert [line for line in shown.splitlines() if line not in output and "..." not in line] == []


def test_the_reference_s_operator_and_cases(tmp_path):
    project = Workspace(tmp_path)
    [spec] = (code for code in blocks("docs/specs.md", "yaml") if code.startswith("op:"))
    project.write("operators/scale_rows/op.yaml", spec)
    project.write("operators/scale_rows/tests.yaml", blocks("docs/testing.md", "yaml")[0])
    project.write("operators/scale_rows/golden.py", blocks("docs/testing.md", "python")[0])
    project.write("operators/scale_rows/scale_rows.cpp", "void scale_rows(X, F, Y, W, T) {}")
    assert read_project(project.root)[1] == []


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/pytorch.md"])
def test_calling_from_python(tmp_path, page):
    if "torch" in page:
        pytest.importorskip("torch")
    project = Workspace(tmp_path)
    project.replace("opbuild.yaml", "acme", "examples")
    for name in ("leaky_relu_custom", "unique_custom", "softmax_custom"):
        project.add_example(name)
    [script] = blocks(page, "python")
    project.write("script.py", script)
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = BLOCK.sub("", page.read_text())
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]*))?\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w\- ]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{target}#{anchor}"
