import linecache
import subprocess
import sys

import pytest

from opbuild.workers.outcome import Limits
from opbuild.workers.pool import run_jobs
from tests.workers import jobs


def outcomes(*work, seconds=120):
    done = dict(run_jobs(jobs.perform, work, workers=2, limits=Limits(seconds, 2**31)))
    return [done[index] for index in range(len(work))]


def test_a_crash_costs_only_its_own_job():
    first, crashed, exited, last = outcomes(1, "segfault", "exit", 2)
    assert (first.value, last.value) == (1, 2)
    assert (crashed.failure, exited.reason) == ("crash", "the process exited with status 7")
    assert "ctypes.string_at(0)" in [linecache.getline(*at).strip() for at in crashed.frames()]


def test_an_endless_job_is_ended_and_says_where_it_was():
    [spun] = outcomes("spin", seconds=2)
    assert spun.failure == "timeout"
    assert spun.frames()[0][0] == jobs.__file__


def test_memory_is_limited():
    assert outcomes("hoard")[0].value == "refused"


def test_the_end_of_the_output_is_kept():
    printed, quiet = outcomes("print", 1)
    assert printed.output.endswith("x\nthe end")
    assert len(printed.output) < 20_000
    assert quiet.output == ""


def test_files_that_a_job_reads_are_reported(tmp_path):
    (tmp_path / "data").write_text("content")
    assert str(tmp_path / "data") in outcomes(tmp_path / "data")[0].files_read


def test_a_bug_of_ours_is_raised():
    with pytest.raises(RuntimeError, match="KeyError: 'ours'"):
        outcomes("bug")


def test_a_job_has_the_collector_that_the_server_turned_off():
    assert outcomes("collects")[0].value is True


def test_a_child_does_not_run_the_main_script_again(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from opbuild.workers.outcome import Limits\n"
        "from opbuild.workers.pool import run_jobs\n"
        "print(dict(run_jobs(abs, [-3], workers=1, limits=Limits(120, 2**31)))[0].value)\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "3\n"
