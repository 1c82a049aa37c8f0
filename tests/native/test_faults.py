import signal
import subprocess
import sys

import pytest

from opbuild.native.guard import crash_in
from opbuild.native.host import HostError, Node
from opbuild.native.printing import MAX_PRINTED_BYTES
from tests.native.projects import CHIPS, ROOT, line_with, load_source, source

TEXT = source("faults.cpp")


@pytest.fixture(scope="module")
def library(cache_folder):
    return load_source(cache_folder, "faults.cpp")


def tile(library, how):
    return library.tile(Node("Faulty", attrs={"how": how}), CHIPS.find("ascend910b"))


def failure(library, how):
    with pytest.raises(HostError) as caught:
        tile(library, how)
    return caught.value


@pytest.mark.parametrize(
    ("how", "marker", "code", "words"),
    [
        ("null", "null", "crash", "null pointer"),
        ("stack", "recursion", "crash", "SIGSEGV"),
        ("throw", "throw", "crash", "uncaught exception"),
        ("assert", "assert", "crash", "assertion failed: zero == 1"),
        ("exit", "exit", "crash", "exit(3)"),
        ("loop", "loop", "timeout", "0.3 s"),
        ("hbm", "hbm", "unsupported", "HBM size"),
        ("scratch", "scratch", "unsupported", "GetDigammaMaxMinTmpSize"),
        ("refuse", "refuse", "refused", "7 is too few"),
    ],
)
def test_a_fault_is_a_finding_at_its_line_and_costs_one_call(library, how, marker, code, words):
    (finding,) = failure(library, how).findings
    assert (finding.code, finding.file) == (code, "faults.cpp")
    assert finding.line == line_with(f"// {marker}", TEXT)
    assert words in finding.message
    assert tile(library, "well").printed == "from printf\nfrom cout\n"


def test_endless_printing_is_cut_and_stopped(library, capfd):
    error = failure(library, "flood")
    assert error.findings[0].code == "timeout"
    assert error.printed.startswith("on and on\n")
    assert len(error.printed) < MAX_PRINTED_BYTES + 100
    assert tile(library, "well").printed == "from printf\nfrom cout\n"
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("how", ["overrun", "append", "struct"])
def test_the_tiling_capacity_is_enforced(library, how):
    (finding,) = failure(library, how).findings
    assert finding.code == "tiling-overflow"
    assert "needs 100 bytes, but its buffer holds 64" in finding.message


def test_a_fatal_signal_leaves_its_line_behind(cache_folder):
    script = (
        "import sys; from pathlib import Path; from tests.native import test_faults as t\n"
        "t.tile(t.load_source(Path(sys.argv[1]), 'faults.cpp'), 'raise')"
    )
    died = subprocess.run(
        [sys.executable, "-c", script, cache_folder], capture_output=True, text=True, cwd=ROOT
    )
    assert died.returncode == -signal.SIGABRT
    assert crash_in(died.stderr).line == ("faults.cpp", line_with("// raise", TEXT))
    assert crash_in("an ordinary traceback") is None


def test_a_crash_while_loading_is_a_finding_every_time(project):
    text = "volatile int *volatile nowhere;\nint value = *nowhere;\n"
    for _ in range(2):
        with pytest.raises(HostError, match=r"op\.cpp:2: error\[crash\]"):
            project.host(text)
