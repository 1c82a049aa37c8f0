"""Cases spread over shards or a cluster give the results of one local run."""

import os
import shutil
import signal
import time

import pytest

from opbuild.cli.main import main
from tests.projects import Build
from tests.tasks.walk import clean_copy

KERNEL = "operators/first/first.py"


def add_cases(project, count):
    cases = "".join(f"  n{n}: {{inputs: {{x: {{shape: [{n}]}}}}}}\n" for n in range(1, count + 1))
    for name in ("first", "second"):
        project.write(f"operators/{name}/tests.yaml", f"cases:\n{cases}")


def test_shards_are_even_and_merge_into_the_full_report(project, tmp_path, capsys):
    add_cases(project, 5)
    project.replace(KERNEL, "vmuls", "vadds")
    sizes = []
    for index in (1, 2, 3):
        project.doit("ut", f"shard={index}/3")
        sizes.append(len(project.cases()))
        shutil.copytree(project.root / "build/reports", tmp_path / f"shard{index}")
    assert sorted(sizes) == [3, 3, 4]

    shards = [str(folder) for folder in tmp_path.glob("shard*")]
    assert main(["merge-reports", *shards, "--into", str(tmp_path / "merged")]) == 1
    assert "5 passed, 5 failed" in capsys.readouterr().out
    assert project.doit("ut").subtasks_run == ["ut:first", "ut:second"]
    for name in ("ut.json", "ut.xml"):
        assert (tmp_path / "merged" / name).read_text() == project.read(f"build/reports/{name}")


def test_a_cluster_that_loses_a_worker_gives_the_local_results(project, tmp_path):
    distributed = pytest.importorskip("distributed")
    add_cases(project, 4)
    project.replace("operators/second/second.py", "vmuls", "vadds")
    # Each case says which Dask worker it runs under, and waits there until the test lets it go.
    started, go = tmp_path / "started", tmp_path / "go"
    project.append(
        KERNEL,
        f"""
        import os, time
        open({str(started)!r}, "a").write(os.getcwd() + "\\n")
        while not os.path.exists({str(go)!r}):
            time.sleep(0.05)
        """,
    )
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, local_directory=tmp_path, **options) as cluster:
        process = project.start("ut", f"scheduler={cluster.scheduler_address}")
        while not started.exists() or not started.read_text().endswith("\n"):
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.05)
        folder = started.read_text().splitlines()[0]
        [busy] = [w for w in cluster.workers.values() if folder.startswith(w.worker_dir)]
        os.kill(busy.pid, signal.SIGKILL)
        go.touch()
        assert "ut:second failed: 4 failed" in Build(process).output

    local = clean_copy(project)
    local.doit("ut")
    assert project.cases() == local.cases()
    assert len(local.cases()) == 8
