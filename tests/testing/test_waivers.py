"""Waivers for one place, and what a waiver can and cannot pass."""

import pytest

from tests.projects import Workspace, error_codes, read_files, write_files
from tests.testing.updating_kernels import KERNELS, store_files

TIK = "operators/tik/store_tik.py"
STORE = "t.data_move(cache, values, 0, 1, 1, 0, 0)"
COMMENT = "opbuild: allow input-modified"

ASCENDC_HELPER = """\
__aicore__ inline void Keep(GlobalTensor<float> &cache, LocalTensor<float> &values) {
  DataCopy(cache, values, 8);
}
"""


def changing_an_input(root, *modes):
    """Each operator is right, except that it changes `cache` without saying so."""
    project = Workspace(root)
    for mode in modes:
        write_files(root, store_files(mode))
        project.replace(f"operators/{mode}/op.yaml", ", in_place: true", "")
        project.replace(f"operators/{mode}/golden.py", ', "cache": cache', "")
        case = "{inputs: {x: {shape: [8]}, cache: {shape: [24]}}}"
        project.write(
            f"operators/{mode}/tests.yaml", f"generate: {{count: 0}}\ncases: {{a: {case}}}"
        )
    return project


@pytest.fixture
def project(tmp_path):
    return changing_an_input(tmp_path, "tik")


def error_places(case):
    return [(f["file"], f["line"]) for f in case["findings"] if f["severity"] == "error"]


def test_a_comment_waives_in_every_front_end_and_both_stages(tmp_path):
    project = changing_an_input(tmp_path, *KERNELS)
    kernel = "operators/ascendc/store_ascendc.cpp"
    project.write("operators/ascendc/parts/keep.h", ASCENDC_HELPER)
    project.replace(kernel, "AscendC;\n", 'AscendC;\n#include "parts/keep.h"\n')
    project.replace(kernel, "DataCopy(cacheGm, values, 8)", "Keep(cacheGm, values)")
    project.write("operators/tik/keeping.py", f"def keep(t, cache, values):\n    {STORE}\n")
    project.replace(TIK, STORE, "keep(t, cache, values)")
    project.replace(TIK, "import tik\n", "import tik\nfrom keeping import keep\n")
    project.doit("ut")
    assert [error_codes(case) for case in project.cases()] == [["input-modified"]] * len(KERNELS)
    places = [place for case in project.cases() for place in error_places(case)]
    assert {"operators/ascendc/parts/keep.h", "operators/tik/keeping.py"} < dict(places).keys()

    for file, number in places:
        line = project.read(file).splitlines()[number - 1]
        project.replace(file, line, f"{line}  {'#' if file.endswith('.py') else '//'} {COMMENT}")
    assert "st: 4 passed (4 with waived errors)" in project.build("ut", "st", "strict=1").output


@pytest.mark.parametrize("file", ["store_tik.py", TIK])
def test_op_yaml_waives_one_line_and_no_other(project, file):
    project.append(
        "operators/tik/op.yaml", f"allow: [race, {{code: input-modified, at: {file}:13}}]"
    )
    project.build("ut", "st", "strict=1")
    project.replace(TIK, STORE, f"{STORE}\n    {STORE.replace('cache', 'cache[8]')}")
    project.doit("ut")
    assert error_places(project.cases()[0]) == [(TIK, 14)]


def test_editing_a_comment_reruns_the_tests(project):
    project.replace(TIK, STORE, f"{STORE}  # {COMMENT}, race: the caller expects it")
    project.build("ut")
    project.replace(TIK, COMMENT, "opbuild: allow overlap")
    assert project.doit("ut").status != 0


def test_a_waiver_that_matches_nothing_is_a_warning_of_a_full_run(project):
    project.replace(TIK, STORE, f"{STORE}  # {COMMENT}, race")
    warning = f"{TIK}:13:48: warning[unused-waiver]: there is no race at {TIK}:13"
    for part in (["ut"], ["st"], ["ut", "st", "case=a"], ["ut", "st", "shard=1/2"]):
        assert "unused-waiver" not in project.build(*part, "strict=1").output
    assert project.build().output.count("unused-waiver") == 1
    again, modules = project.traced_build()
    assert warning in again.output
    assert again.ran == []
    assert "opbuild.spec" not in modules

    installers = read_files(project.root / "dist")
    project.append(TIK, "# An edit that the installer would have.\n")
    strict = project.doit("strict=1")
    assert strict.status != 0
    assert strict.output.count("warning[unused-waiver]") == 1
    assert read_files(project.root / "dist") == installers
    assert "warnings fail under strict=1" in strict.output
    assert "There are warnings, which fail" in project.read("build/reports/index.html")
    assert 'failures="1"' in project.read("build/reports/st.xml")


def test_a_failing_operator_s_waivers_are_not_called_unused(project):
    project.append("operators/tik/op.yaml", "allow: [{code: race, at: store_tik.py:14}]")
    build = project.doit()
    assert build.status != 0
    assert "unused-waiver" not in build.output


def test_a_diagnostic_can_be_waived_at_its_place(project):
    project.write("operators/tik/notes.yaml", "")
    project.write("operators/tik/other.yaml", "")
    waivers = "[{code: stray-file, at: notes.yaml:1}, {code: builtin-clash, at: op.yaml:1}]"
    project.append("operators/tik/op.yaml", f"allow: {waivers}")
    output = project.build("validate").output
    assert "other.yaml:1:1: warning[stray-file]" in output
    assert "notes.yaml:1:1" not in output
    assert "warning[unused-waiver]: there is no builtin-clash" in output


@pytest.mark.parametrize(
    ("waiver", "message"),
    [
        ("{code: mising-sync, at: store_tik.py:3}", "did you mean 'missing-sync'?"),
        ("{code: race, at: store_tic.py:3}", "did you mean 'store_tik.py'?"),
        ("{code: race, at: store_tik.py}", "'store_tik.py' is not a place"),
        ("{code: race}", "lacks 'at'"),
    ],
)
def test_mistakes_in_op_yaml(project, waiver, message):
    project.append("operators/tik/op.yaml", f"allow: [{waiver}]")
    build = project.doit("validate")
    assert build.status != 0
    assert message in build.output


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a = 1  # opbuild: allow mising-sync", "did you mean 'missing-sync'?"),
        ("# opbuild: allow race", "its line has no code"),
    ],
)
def test_mistakes_in_a_comment(project, line, message):
    project.append(TIK, line)
    assert message in project.doit("validate").output


def test_a_string_is_no_waiver(project):
    project.replace(TIK, STORE, f"{STORE}; _ = '# {COMMENT}'")
    assert project.doit("ut").status != 0


def test_a_waived_mismatch_is_no_pass(tmp_path):
    project = Workspace(tmp_path, "scale")
    project.replace("operators/scale/golden.py", "x * factor", "-x")
    project.append("opbuild.yaml", "allow: [mismatch]")
    assert "1 unchecked (1 with waived errors)" in project.build("ut").output
    assert "`mismatch` is waived" in project.cases()[0]["reason"]
    assert project.doit("ut", "strict=1").status != 0


def test_a_waiver_does_not_pass_an_ai_cpu_kernel_that_was_stopped(tmp_path):
    project = Workspace(write_files(tmp_path, store_files("aicpu")))
    project.replace("operators/aicpu/store_aicpu.cpp", "cache[i]", "cache[i + 100000]")
    project.write("operators/aicpu/golden.py", "golden = lambda cache, y: dict(y=y, cache=cache)")
    project.append("operators/aicpu/op.yaml", "allow: [out-of-bounds]")
    project.doit("ut", "case=zeros")
    assert error_codes(project.cases()[0]) == ["out-of-bounds"]


def test_a_comment_in_a_shared_header_is_in_use_if_one_operator_needs_it(tmp_path):
    project = Workspace(tmp_path)
    for name in ("first", "second"):
        for file, text in store_files("ascendc").items():
            text = text.replace("StoreAscendc", f"Store{name.title()}")
            text = text.replace("AscendC;\n", 'AscendC;\n#include "../common/keep.h"\n')
            project.write(file.replace("ascendc", name), text.replace("_ascendc", f"_{name}"))
        project.replace(f"operators/{name}/tests.yaml", "count: 3", "count: 0")
    early = "Keep(cacheGm, values);\n  DataCopy(sums"
    project.replace("operators/first/store_first.cpp", "DataCopy(sums", early)
    # Saved on Windows, and typed on a Chinese keyboard.
    waived = ASCENDC_HELPER.replace("8);", "8);  // opbuild\uff1aallow missing-sync")
    project.write("operators/common/keep.h", waived.replace("\n", "\r\n").encode("utf-8-sig"))
    assert "st: 6 passed (3 with waived errors)" in project.build("ut", "st", "strict=1").output

    project.write("operators/common/keep.h", ASCENDC_HELPER)
    assert "operators/common/keep.h:2: error[missing-sync]" in project.doit("ut").output
