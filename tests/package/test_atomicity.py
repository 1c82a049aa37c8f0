"""Stops the installer at each command that it runs, as an ordinary user and under dash."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.package.projects import TOOLS, build, config, operator, project, snapshot

SHELL = shutil.which("dash") or shutil.which("sh")
NOBODY = 65534
AS_ORDINARY_USER = {"user": NOBODY, "group": NOBODY} if os.geteuid() == 0 else {}
# Hundreds of runs need not wait for the disk.
STAND_INS = {"sh": SHELL, "sync": shutil.which("true")}
# Counts each tool's calls apart, since the two ends of a pipe start in either order.
WRAPPER = """#!{shell}
count=0
[ ! -f "$CALLS/{tool}" ] || read -r count <"$CALLS/{tool}"
count=$((count + 1))
echo $count >"$CALLS/{tool}"
if [ "{tool} $count" = "$STEP" ]; then
    [ "$FAULT" = kill ] && kill -9 0
    echo "{tool}: No space left on device" >&2
    exit 1
fi
exec {real} "$@"
"""


class Machine:
    """A folder that an ordinary user may enter, with a toolkit and two versions of a package."""

    def __init__(self, folder):
        folder.chmod(0o777)
        self.folder = folder
        self.opp = folder / "tool kit/opp"
        self.vendors = self.opp / "vendors"
        for name in ("wrapped", "plain"):
            (folder / name).mkdir()
        for tool in TOOLS:
            real = STAND_INS.get(tool) or shutil.which(tool)
            (folder / "plain" / tool).symlink_to(real)
            (folder / "wrapped" / tool).write_text(
                WRAPPER.format(shell=SHELL, tool=tool, real=real)
            )
            (folder / "wrapped" / tool).chmod(0o755)
        host = {"build.sh": b'echo compiled >"$2/libhost.so"\n'}
        dropped = operator(config("operators/sub/sub.py"), type="Sub")
        self.old = build(folder, project(operator(), dropped), host_sources=host)
        self.new = build(folder, project(version="2.0"), host_sources=host)
        subprocess.run(["chmod", "-R", "a+rX", folder], check=True)

    def reset(self, saved=None):
        shutil.rmtree(self.opp.parent, ignore_errors=True)
        if saved:
            subprocess.run(["cp", "-pPR", saved, self.opp.parent], check=True)
            return
        self.vendors.mkdir(parents=True)
        (self.vendors / "config.ini").write_text("load_priority=first,second\n")
        for path in (self.opp, self.vendors):
            path.chmod(0o777)

    def save(self):
        subprocess.run(["cp", "-pPR", self.opp.parent, self.folder / "saved"], check=True)
        return self.folder / "saved"

    def start(self, *command, step=None, fault=""):
        variables = {"ASCEND_OPP_PATH": self.opp, "ASCEND_HOME_PATH": self.opp.parent}
        variables["PATH"] = self.folder / ("plain" if step is None else "wrapped")
        if step is not None:
            calls = self.folder / "calls"
            shutil.rmtree(calls, ignore_errors=True)
            calls.mkdir()
            calls.chmod(0o777)
            variables |= {"CALLS": calls, "STEP": step, "FAULT": fault}
        return subprocess.Popen(
            [SHELL, *command],
            env=variables,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
            **AS_ORDINARY_USER,
        )

    def run(self, *command, **keywords):
        process = self.start(*command, **keywords)
        self.errors = process.communicate(timeout=60)[1].decode()
        return process.returncode

    def steps_taken(self):
        counts = {path.name: int(path.read_text()) for path in (self.folder / "calls").iterdir()}
        return [f"{tool} {call + 1}" for tool in sorted(counts) for call in range(counts[tool])]

    def state(self):
        return snapshot(self.vendors / "acme"), (self.vendors / "config.ini").read_text()


@pytest.fixture
def machine():
    with tempfile.TemporaryDirectory() as folder:
        yield Machine(Path(folder))


@pytest.mark.parametrize("fault", ["kill", "fail"])
@pytest.mark.parametrize("scenario", ["install", "upgrade", "uninstall"])
def test_a_fault_at_any_step_leaves_one_whole_version(machine, scenario, fault):
    command = [machine.new, "--uninstall"] if scenario == "uninstall" else [machine.new]
    machine.reset()
    if scenario != "install":
        assert machine.run(machine.old) == 0, machine.errors
    if scenario == "upgrade":
        (machine.vendors / "acme/notes.txt").write_text("the user's own")
    saved = machine.save()
    before = machine.state()
    untouched = snapshot(machine.vendors)
    assert machine.run(*command, step="") == 0, machine.errors
    after = machine.state()
    entries_after = sorted(os.listdir(machine.vendors))

    trees_seen = []
    for step in machine.steps_taken():
        machine.reset(saved)
        status = machine.run(*command, step=step, fault=fault)
        files, config_ini = machine.state()
        assert files in (before[0], after[0]), step
        assert config_ini in (before[1], after[1]), step
        assert files or "acme" not in config_ini, step
        assert status != 0 or (files, config_ini) == after, step
        trees_seen.append(files)
        if snapshot(machine.vendors) == untouched:
            continue

        assert machine.run(*command) == 0, (step, machine.errors)
        assert machine.state() == after, step
        assert sorted(os.listdir(machine.vendors)) == entries_after, step
        assert len(list(machine.vendors.glob(".acme.opbuild/*"))) == bool(after[0]), step
    assert before[0] in trees_seen
    assert after[0] in trees_seen


def test_a_write_that_is_cut_short_leaves_the_old_version(machine):
    machine.reset()
    assert machine.run(machine.old) == 0
    before = snapshot(machine.vendors)
    large = build(machine.folder, project(version="3.0"), generated={"large.json": bytes(1 << 20)})
    large.chmod(0o644)
    assert machine.run("-c", f"trap '' XFSZ; ulimit -f 100; exec sh {large}") == 1
    assert "could not unpack" in machine.errors
    assert snapshot(machine.vendors) == before


def test_concurrent_installers_lose_no_vendor_and_mix_no_versions(machine):
    names = ["north", "south", "east"]
    others = [build(machine.folder, project(vendor=name)) for name in names]
    for installer in others:
        installer.chmod(0o644)
    whole_versions = []
    for installer in (machine.old, machine.new):
        machine.reset()
        assert machine.run(installer) == 0
        whole_versions.append(snapshot(machine.vendors / "acme"))
    for _ in range(3):
        machine.reset()
        running = [machine.start(installer) for installer in (machine.old, *others, machine.new)]
        errors = [process.communicate(timeout=60)[1] for process in running]
        assert [process.returncode for process in running] == [0] * 5, errors
        files, config_ini = machine.state()
        assert files in whole_versions
        listed = config_ini.strip().removeprefix("load_priority=").split(",")
        assert sorted(listed[:4]) == sorted(["acme", *names])
        assert listed[4:] == ["first", "second"]
