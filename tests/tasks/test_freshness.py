"""Situations in which stock doit leaves a stale, truncated or orphaned output, or hangs."""

import os
import shutil
import signal
import time
from pathlib import Path

import pytest

import opbuild
from tests.projects import Build
from tests.tasks.walk import clean_copy, outputs

SPEC = "operators/first/op.yaml"
KERNEL = "operators/first/first.py"
GOLDEN = "operators/first/golden.py"
OPS_INFO = (
    "build/opp/vendors/acme/op_impl/ai_core/tbe/config/ascend910b/aic-ascend910b-ops-info.json"
)

# Makes the build stop at its first write to a given file, with that write half done.
KILL_WHILE_WRITING = """
import os, pathlib, signal

replace = pathlib.Path.replace

def die_before_replacing(partial, path):
    if path.name == os.environ.get("KILL_AT"):
        os.truncate(partial, 10)
        os.kill(os.getpid(), signal.SIGKILL)
    return replace(partial, path)

pathlib.Path.replace = die_before_replacing
"""


def assert_as_clean_build(project, *targets):
    clean = clean_copy(project)
    clean.build(*targets)
    assert outputs(project) == outputs(clean)


def test_nothing_changed_and_one_kernel_edited(project):
    project.build()
    written = {file: (project.root / file).stat().st_mtime_ns for file in outputs(project)}
    assert project.build().ran == []
    assert {file: (project.root / file).stat().st_mtime_ns for file in outputs(project)} == written

    (project.root / KERNEL).touch()
    assert project.build().ran == []

    project.append(KERNEL, "# edited\n")
    ran = project.build().ran
    assert set(ran) - {"report"} == {"validate", "ut:first", "package", "st:first"}
    assert len(project.cases("st")) == 2


def test_an_edit_that_keeps_size_and_mtime(project):
    project.build("ut:first")
    before = (project.root / KERNEL).stat()
    project.replace(KERNEL, "vmuls", "vadds")
    os.utime(project.root / KERNEL, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.doit("ut:first").status == 1


def test_an_input_edited_during_the_action_and_then_reverted(project):
    """The golden.py that was hashed is wrong, but it mends itself before it is used."""
    mended = project.read(GOLDEN)
    wrong = mended.replace("x * factor", "x")
    project.write(GOLDEN, wrong)
    project.write("mend", "")
    project.append(
        KERNEL,
        f"""
        import os
        if os.path.exists("mend"):
            open({GOLDEN!r}, "w").write({mended!r})
        """,
    )
    project.build("ut:first")
    (project.root / "mend").unlink()
    project.write(GOLDEN, wrong)
    assert project.doit("ut:first").status == 1


def test_edit_kill_revert(project):
    project.append("dodo.py", KILL_WHILE_WRITING)
    project.build("overlays")
    project.replace(SPEC, "float16", "float32")
    killed = project.doit("overlays", env=os.environ | {"KILL_AT": "overlays.json"})
    assert killed.status == -signal.SIGKILL
    assert project.ops_info()["FirstOp"]["input0"]["dtype"] == "float32"

    project.replace(SPEC, "float32", "float16")
    project.build("overlays")
    assert project.ops_info()["FirstOp"]["input0"]["dtype"] == "float16"


@pytest.mark.parametrize("target", [OPS_INFO, "build/registry.json", "dist/acme-1.0.run"])
def test_a_kill_while_a_missing_target_is_written(project, target):
    project.append("dodo.py", KILL_WHILE_WRITING)
    killed = project.doit("registry", "package", env=os.environ | {"KILL_AT": Path(target).name})
    assert killed.status == -signal.SIGKILL
    assert not (project.root / target).exists()
    project.build("registry", "package")
    assert_as_clean_build(project, "registry", "package")


def test_changed_options(project):
    project.build("ut:first")
    assert project.build("ut:first", "seed=7").ran == ["ut:first"]
    assert project.build("ut:first", "seed=7", "jobs=1").ran == []


def test_changed_action_code(project, tmp_path):
    copy = tmp_path / "library/opbuild"
    shutil.copytree(Path(opbuild.__file__).parent, copy)
    environment = os.environ | {"PYTHONPATH": str(copy.parent)}
    project.build("overlays", env=environment)
    writer = copy / "emit/ops_info.py"
    writer.write_text(writer.read_text().replace("{_quoted(value)}", "{_quoted(value.upper())}"))
    project.build("overlays", env=environment)
    assert project.ops_info()["FirstOp"]["input0"]["name"] == "X"


def test_tampered_outputs_are_not_passed_on(project):
    project.build()
    [installed] = project.root.glob("build/installed/**/acme_impl/first.py")
    installed.write_text("broken")
    for file in (OPS_INFO, "build/registry.json", "dist/acme-1.0.run", "build/reports/ut.xml"):
        project.write(file, "{}")
    project.build()
    assert installed.read_text() == project.read(KERNEL)
    assert_as_clean_build(project)


def test_two_runs_in_one_folder(project):
    builds = [Build(process) for process in [project.start("package") for _ in range(3)]]
    assert [build.status for build in builds] == [0, 0, 0]
    assert sum(build.ran.count("package") for build in builds) == 1


def test_a_worker_killed_under_parallel_doit(project):
    project.replace(KERNEL, "    data =", "    import os; os.kill(os.getpid(), 9)\n    data =")
    assert project.doit("-n", "2", "ut").status != 0
    assert [case["status"] for case in project.cases()] == ["failed", "passed"]
    assert project.cases()[0]["findings"][0]["code"] == "crash"


def has_ended(pid):
    """A process that nobody has waited for yet has an empty command line."""
    try:
        return not Path(f"/proc/{pid}/cmdline").read_bytes()
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_workers_end_with_a_killed_build(project):
    endless = "open('pid', 'w').write(str(os.getpid()))\n    while True: pass"
    project.replace(KERNEL, "    data =", f"    import os\n    {endless}\n    data =")
    with project.start("ut:first") as process:
        while not (project.root / "pid").exists() or not project.read("pid"):
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
        # The pipe closes only when the fork server has gone too.
        process.communicate(timeout=60)
    for _ in range(3000):
        if has_ended(project.read("pid")):
            return
        time.sleep(0.02)
    pytest.fail("the worker outlived the build")


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_any_default_start_method(project, method):
    project.append(
        "dodo.py", f"import multiprocessing\nmultiprocessing.set_start_method({method!r})"
    )
    project.build("-n", "2", "ut")
    assert [case["status"] for case in project.cases()] == ["passed", "passed"]


@pytest.mark.parametrize("content", [b"", b"\x00garbage" * 999])
def test_damaged_state(project, content):
    project.build("registry", "package")
    for file in (project.root / "build/state").rglob("*.*"):
        file.write_bytes(content)
    project.replace(SPEC, "float16", "float32")
    project.build("registry", "package")
    assert_as_clean_build(project, "registry", "package")


def test_what_is_removed_leaves_no_orphan(project):
    project.write("operators/first/soc/ascend310p.yaml", "{}")
    project.build()
    shutil.rmtree(project.root / "operators/first")
    project.replace("opbuild.yaml", "acme", "other")
    project.build()
    assert_as_clean_build(project)


def test_a_user_s_file_in_dist_is_kept(project):
    project.build("package")
    shutil.copy(project.root / "dist/acme-1.0.run", project.root / "dist/acme-0.9.run")
    project.replace("opbuild.yaml", "1.0", "1.1")
    project.build("package")
    assert sorted(os.listdir(project.root / "dist")) == ["acme-0.9.run", "acme-1.1.run"]


def test_a_moved_checkout(project):
    project.build()
    project.root = project.root.rename(project.root.with_name("moved"))
    assert project.build().ran == []
    project.append(KERNEL, "# edited\n")
    assert "st:first" in project.build().ran


def test_a_helper_outside_the_folder_is_an_input(project):
    project.write("references.py", "def scaled(x, factor):\n    return x * factor\n")
    project.write(GOLDEN, "from references import scaled as golden\n")
    project.build("ut")
    project.replace("references.py", "*", "+")
    build = project.doit("ut")
    assert build.status != 0
    assert build.ran == ["ut:first"]


def test_a_mistake_and_its_repair_rerun_no_test(project):
    project.build("ut")
    project.replace(SPEC, "inputs", "inptus")
    assert project.doit("ut").status != 0
    project.replace(SPEC, "inptus", "inputs")
    assert project.build("ut").ran == ["validate"]


def test_a_build_with_nothing_to_do_imports_nothing_heavy(project):
    project.build()
    _, imported = project.traced_build()
    assert not imported & {"numpy", "yaml", "msgspec", "jinja2", "rich"}
