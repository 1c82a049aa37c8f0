"""What a run that fails, or ends early, leaves in dist/ and build/reports."""

import os
import resource
import shutil
import signal
import time

import pytest

from tests.projects import Build, read_files

KERNEL = "operators/first/first.py"
INSTALLER = "dist/acme-1.0.run"
PAGE = "build/reports/index.html"
RELEASE_TASK = """
def task_release():
    return {"task_dep": ["package", "ut"], "actions": ["cp dist/acme-1.0.run released"]}
"""


def reports(project):
    return sorted(read_files(project.root / "build/reports"))


@pytest.mark.parametrize(
    "command",
    [
        "",
        "st",
        "ut package",
        "package ut:first",
        "--no-continue package ut",
        "-n 2 -r zero package ut",
        "package ut case=small",
        "release",
    ],
)
def test_a_failing_test_leaves_dist_alone(project, command):
    project.append("dodo.py", RELEASE_TASK)
    project.build("package")
    good = read_files(project.root / "dist")
    project.replace(KERNEL, "vmuls", "vadds")
    project.replace("opbuild.yaml", "1.0", "1.1")
    build = project.doit(*command.split())
    assert build.status != 0
    assert build.output.count("dist/ was left as it was, because this run failed") == 1
    assert read_files(project.root / "dist") == good


def test_only_a_whole_run_or_the_target_itself_writes_the_installer(project):
    project.replace(KERNEL, "vmuls", "vadds")
    project.replace("operators/second/tests.yaml", "small", "other")
    assert "because only a part of the cases ran" in project.build("case=other").output
    project.build("st:second")
    assert not (project.root / "dist").exists()

    project.build("package")
    wrong = (project.root / INSTALLER).read_bytes()
    project.replace(KERNEL, "vadds", "vmuls")
    assert "was left" not in project.build("st").output
    assert (project.root / INSTALLER).read_bytes() != wrong


def test_a_task_of_the_project_finds_the_installer(project):
    project.append("dodo.py", RELEASE_TASK)
    project.build("release", "case=small")
    assert (project.root / "released").is_file()


@pytest.mark.parametrize("targets", [(), ("validate",)])
def test_no_report_outlives_a_failed_validate(project, targets):
    project.build()
    before = read_files(project.root / "build/reports")
    project.replace("operators/first/op.yaml", "inputs", "inptus")
    assert project.doit(*targets).status != 0
    assert reports(project) == []

    project.replace("operators/first/op.yaml", "inptus", "inputs")
    project.build("validate")
    assert reports(project) == []
    assert project.build().ran == []
    assert read_files(project.root / "build/reports") == before


def test_a_stage_that_could_not_run_has_no_report(project):
    project.build()
    project.doit(env=os.environ | {"ASCEND_HOME_PATH": str(project.root)})
    assert reports(project) == ["index.html", "ut.json", "ut.xml"]
    assert "An error kept st from running" in project.read(PAGE)


def test_a_page_stays_unless_it_would_hide_a_failure(project):
    project.build()
    every_report = reports(project)
    project.append(KERNEL, "# edited\n")
    project.build("ut:first")
    assert reports(project) == every_report

    project.replace(KERNEL, "vmuls", "vadds")
    project.doit("ut:first")
    assert "index.html" not in reports(project)
    project.doit()
    project.doit("ut:first")
    assert reports(project) == every_report


@pytest.mark.parametrize(
    ("number", "flags"), [(signal.SIGINT, ()), (signal.SIGINT, ("-n", "2")), (signal.SIGKILL, ())]
)
def test_an_interrupt_leaves_no_report_and_no_traceback(project, number, flags):
    project.build()
    good = read_files(project.root / "dist")
    project.append("operators/second/second.py", "open('started', 'w').close()\nwhile True: pass\n")
    process = project.start(
        *flags, start_new_session=True, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)
    )
    while not (project.root / "started").exists():
        assert process.poll() is None
        time.sleep(0.02)
    os.killpg(process.pid, number)
    build = Build(process)
    assert build.status == -number
    assert "Traceback" not in build.output
    assert reports(project) == []
    assert read_files(project.root / "dist") == good


@pytest.mark.parametrize("room_bytes", [0, 10_000, 40_000])
def test_a_full_disk_gives_no_traceback(project, room_bytes):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, room_bytes))

    build = project.doit(preexec_fn=fill_the_disk)
    assert build.status != 0
    assert "check that the disk has room" in build.output
    assert "Traceback" not in build.output
    project.build("package")


def test_the_files_of_other_tools_stay_and_do_not_ship(project):
    project.build("package")
    alone = (project.root / INSTALLER).read_bytes()
    shutil.rmtree(project.root / "build")
    folders = ("lib", "host", "opp/vendors/acme", "reports", "installed/vendors/other")
    foreign = {f"{folder}/theirs.so": b"theirs" for folder in folders} | {".x.partial": b""}
    for file, content in foreign.items():
        project.write(f"build/{file}", content)

    project.build()
    assert (project.root / INSTALLER).read_bytes() == alone
    project.build("forget")
    project.replace("opbuild.yaml", "acme", "apex")
    project.build()
    project.write("dist/apex-1.0.run", "signed")
    project.build("clean")
    left = read_files(project.root / "build")
    assert {file: left[file] for file in left if not file.startswith("state/")} == foreign
    assert project.read("dist/apex-1.0.run") == "signed"
