"""The options of `opbuild run`, the files that it takes, and what it answers."""

import codecs
import json
import shlex

import pytest

from opbuild.cli.main import main
from tests.programs.running import Run
from tests.projects import REPOSITORY, write_files
from tests.test_docs import blocks

EXAMPLE = "examples/programs/scale_and_add.asc"

MAIN = """\
#include <stdio.h>
#include <stdlib.h>
#include "acl/acl.h"
#include "greeting.h"
int main(int argc, char **argv) {
  printf("%s %d %d\\n", Greeting(), FLAG, TWICE(4));
  int64_t cubes = 0, vectors = 0;
  aclrtGetDeviceInfo(0, ACL_DEV_ATTR_CUBE_CORE_NUM, &cubes);
  aclrtGetDeviceInfo(0, ACL_DEV_ATTR_VECTOR_CORE_NUM, &vectors);
  printf("%s %d %d\\n", aclrtGetSocName(), int(cubes), int(vectors));
  for (int i = 1; i < argc; ++i) printf("[%s]", argv[i]);
  return argc - 1;
}
"""


def test_options_files_and_arguments(tmp_path):
    files = {
        "my sources/main.cpp": MAIN,
        "my sources/greeting.cpp": "const char *Greeting() { return WORDS; }\n",
        "my headers/greeting.h": "const char *Greeting();\n",
    }
    folder = write_files(tmp_path / "my program", files)
    run = Run(
        folder,
        *("my sources/main.cpp", "my sources/greeting.cpp", "-I", "my headers"),
        *("-D", 'WORDS="a b=c"', "-DFLAG", "-D", "TWICE(n)=2*n", "--soc", "Ascend910B3"),
        *("--", "two words", "--json", "", "--"),
    )
    assert run.output == "a b=c 1 8\nAscend910B3 20 40\n[two words][--json][][--]"
    assert (run.status, run.errors) == (4, "")
    assert run.report == {"exit_status": 4, "launches": 0, "findings": []}


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("int main() { return missing; }", "compile-error", "missing"),
        ("int main() { return aclrtLaunchCallback(0, 0, 0, 0); }", "unsupported", "LaunchCallback"),
        ('#include "aclnn_own_op.h"', "compile-error", "pass --project"),
    ],
)
def test_a_program_that_does_not_compile(tmp_path, text, code, words):
    run = Run(write_files(tmp_path, {"main.cpp": f'#include "acl/acl.h"\n{text}\n'}), "main.cpp")
    [finding] = run.report["findings"]
    assert (run.status, run.report["exit_status"]) == (1, None)
    assert (finding["code"], finding["file"], finding["line"]) == (code, "main.cpp", 2)
    assert words in finding["message"]
    assert f"    2 | {text}\n" in run.errors


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["other.asc"], "there is no file other.asc"),
        (["main.cpp", "-D", "A B"], "-D takes NAME or NAME=VALUE"),
        (["main.cpp", "--soc", "ascend9999"], "ascend9999"),
        (["main.cpp", "--project", "."], "there is no opbuild.yaml"),
    ],
)
def test_a_wrong_command_leaves_no_older_report(tmp_path, monkeypatch, capsys, words, message):
    older = json.dumps({"exit_status": 0})
    monkeypatch.chdir(write_files(tmp_path, {"main.cpp": "int main() {}", "report.json": older}))
    assert main(["run", *words, "--json", "report.json"]) == 1
    assert message in capsys.readouterr().err
    assert (tmp_path / "report.json").read_text() == ""


def test_the_manual_s_example():
    [command] = blocks("docs/programs.md", "sh")
    run = Run(REPOSITORY, *shlex.split(command.removeprefix("opbuild run")))
    assert (run.status, run.output, run.errors) == (0, "5000 of 5000 results are right\n", "")
    assert run.report == {"exit_status": 0, "launches": 1, "findings": []}


def test_the_manual_s_finding_in_a_file_as_windows_saves_it(tmp_path):
    text = (REPOSITORY / EXAMPLE).read_bytes()
    text = text.replace(b"  CHECK(aclrtSynchronizeStream(stream));\n", b"")
    # In GBK, the second bytes of some of these are "\" and "@".
    comment = "  // 拷回結果乗和丂".encode("gbk")
    text = text.replace(b"DEVICE_TO_HOST));", b"DEVICE_TO_HOST));" + comment)
    text = text.replace(b"count) {\n  using", b"count) {" + comment + b"\n  using")
    saved = codecs.BOM_UTF8 + text.replace(b"\n", b"\r\n")
    run = Run(write_files(tmp_path, {"my files/a sum.asc": saved}), "my files/a sum.asc")
    assert (run.status, run.output) == (1, "5000 of 5000 results are right\n")
    shown = blocks("docs/programs.md", "text")[-1].replace(EXAMPLE, "my files/a sum.asc")
    assert run.errors.startswith(shown.rstrip())
