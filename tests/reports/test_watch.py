import subprocess
import sys
import threading

from opbuild.cli.watching import ProjectWatcher
from tests.projects import Workspace

PROGRAM = "import sys; from opbuild.cli.main import main; sys.exit(main())"


def next_build(process):
    lines = []
    while not lines or "watching for edits" not in lines[-1]:
        lines.append(process.stdout.readline())
        assert lines[-1], "".join(lines)
    return "".join(lines)


def test_watch_reruns_what_an_edit_touches(tmp_path):
    project = Workspace(tmp_path, "first", "second")
    project.write("shared.py", "def scaled(x, factor):\n    return x * factor\n")
    project.write("operators/second/golden.py", "from shared import scaled as golden\n")
    command = [sys.executable, "-c", PROGRAM, "watch", "ut", "seed=3", "--project", str(tmp_path)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        watchdog = threading.Timer(240, process.kill)
        watchdog.start()
        try:
            assert "ut: 2 passed" in next_build(process)
            project.replace("shared.py", "x * factor", "x + factor")
            output = next_build(process)
            assert "shared.py changed" in output and "rerun: doit ut:second seed=3" in output
            assert "-- ut:first" in output and output.endswith("FAILED; watching for edits\n")
        finally:
            watchdog.cancel()
            process.terminate()


def test_only_other_content_counts(tmp_path):
    project = Workspace(tmp_path, "first", "second")
    watcher = ProjectWatcher(tmp_path)
    project.append("operators/first/first.py", "")
    project.write("operators/first/.first.py.swp", "an editor's")
    project.write("build/reports/ut.json", "{}")
    project.append("operators/second/op.yaml", "# edited during the build\n")
    project.add_operator("third")
    assert watcher.wait() == ["operators/second", "operators/third"]

    project.append("opbuild.yaml", "# edited\n")
    assert watcher.wait() == ["opbuild.yaml"]
