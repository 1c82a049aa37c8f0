import pytest

from opbuild.store import digests as module
from opbuild.store.digests import MISSING, Digests

AFTER_EVERY_WRITE_NS = 2**63


def digests(root, started_ns=AFTER_EVERY_WRITE_NS):
    return Digests(root, root / "memo.json", started_ns)


@pytest.fixture
def names(tmp_path):
    names = [f"file{number}" for number in range(600)]
    for name in names:
        (tmp_path / name).write_text(name)
    return names


def forbid_reading(monkeypatch):
    monkeypatch.setattr(module, "_hash_file", lambda path: pytest.fail(f"{path} was read"))


def test_many_paths_give_what_each_gives_alone(tmp_path, names, monkeypatch):
    alone = {name: digests(tmp_path).of(name) for name in names}
    together = digests(tmp_path)
    assert together.of_each([*names, "none"]) == alone | {"none": MISSING}
    together.save()

    forbid_reading(monkeypatch)
    later = digests(tmp_path)
    assert {name: later.of(name) for name in names} == alone


def test_an_output_is_remembered_only_once_the_clock_has_moved_on(tmp_path, monkeypatch):
    (tmp_path / "output").write_text("written")
    written_ns = (tmp_path / "output").stat().st_ctime_ns
    for now_ns, is_remembered in ((written_ns, False), (written_ns + 1, True)):
        run = digests(tmp_path, started_ns=0)
        found = run.after_writing(["output"], now_ns)
        run.save()
        assert (tmp_path / "memo.json").exists() == is_remembered

    forbid_reading(monkeypatch)
    assert digests(tmp_path).of_each(["output"]) == found
