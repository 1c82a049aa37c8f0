"""The order in which the installer flushes and renames, which decides what a power cut leaves."""

import os
import shutil

import pytest

from tests.package.projects import TOOLS, succeed
from tests.projects import write_files

RECORDER = '#!/bin/sh\necho "{tool} $*" >>"$LOG"\nexec {real} "$@"\n'


@pytest.fixture(autouse=True)
def old_version(installer, opp):
    succeed(installer, ASCEND_OPP_PATH=opp)


def path_with(folder, scripts):
    write_files(folder / "bin", scripts)
    for name in scripts:
        (folder / "bin" / name).chmod(0o755)
    return f"{folder}/bin:{os.environ['PATH']}"


def recorded(installer, opp, *options):
    """The calls of `sync` and `mv`, in order."""
    scripts = {tool: RECORDER.format(tool=tool, real=shutil.which(tool)) for tool in ("sync", "mv")}
    log = opp.parent / "log"
    succeed(installer, *options, PATH=path_with(opp.parent, scripts), LOG=log, ASCEND_OPP_PATH=opp)
    return log.read_text().splitlines()


def test_each_rename_of_an_upgrade_follows_a_flush(upgrade, opp):
    calls = recorded(upgrade, opp)
    # The new version, its link, config.ini and the old version.
    assert [call.split()[0] for call in calls] == ["sync", "mv"] * 4
    assert set(calls[::2]) == {f"sync -f {opp}/vendors"}


def test_no_sync_flushes_nothing(upgrade, opp):
    assert {call.split()[0] for call in recorded(upgrade, opp, "--no-sync")} == {"mv"}


def test_an_old_sync_flushes_everything(tmp_path, upgrade, opp):
    path = path_with(tmp_path, {"sync": "#!/bin/sh\n[ $# = 0 ] && echo flushed\n"})
    assert "flushed" in succeed(upgrade, PATH=path, ASCEND_OPP_PATH=opp).stdout


def test_sync_is_not_needed(tmp_path, upgrade, opp):
    (tmp_path / "bin").mkdir()
    for tool in set(TOOLS) - {"sync"}:
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    finished = succeed(upgrade, PATH=tmp_path / "bin", ASCEND_OPP_PATH=opp)
    assert "Installed acme 2.0" in finished.stdout
