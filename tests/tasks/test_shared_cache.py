"""Results that pass between checkouts through a cache folder."""

import os
import shutil

from opbuild.store.shared_cache import SharedCache
from tests.tasks.walk import clean_copy

KERNEL = "operators/first/first.py"


def test_a_fresh_clone_reruns_only_what_changed(project, tmp_path):
    cache = tmp_path / "cache"
    project.write("references.py", "def scaled(x, factor):\n    return x * factor\n")
    project.write("operators/second/golden.py", "from references import scaled as golden\n")
    project.build("ut", "st", f"cache={cache}")

    edited = clean_copy(project)
    edited.append(KERNEL, "# edited\n")
    build = edited.doit("ut", "st", env=os.environ | {"OPBUILD_CACHE": str(cache)})
    assert build.subtasks_run == ["st:first", "ut:first"]
    assert edited.cases("st") == project.cases("st")

    edited.append("references.py", "# edited\n")
    assert edited.build("ut", f"cache={cache}").subtasks_run == ["ut:second"]


def test_a_failure_is_not_cached(project, tmp_path):
    project.replace(KERNEL, "vmuls", "vadds")
    for checkout in (project, clean_copy(project)):
        build = checkout.doit("ut:first", f"cache={tmp_path / 'cache'}")
        assert (build.status, build.subtasks_run) == (1, ["ut:first"])


def test_a_damaged_or_misplaced_entry_is_a_miss(tmp_path):
    cache = SharedCache(tmp_path, max_bytes=1000)
    cache.put("a", ["failed"])
    [file] = tmp_path.rglob("*.entry")
    shutil.copy(file, file.with_stem("b"))
    assert (cache.get("a"), cache.get("b")) == (["failed"], None)
    file.write_bytes(file.read_bytes().replace(b"failed", b"passed"))
    assert cache.get("a") is None


def test_the_cache_keeps_what_was_used_last(tmp_path):
    cache = SharedCache(tmp_path, max_bytes=300)
    for age, key in enumerate("abc"):
        cache.put(key, "x" * 100)
        os.utime(next(tmp_path.rglob(f"{key}.entry")), (age, age))
    cache.get("a")
    cache.trim()
    assert [key for key in "abc" if cache.get(key)] == ["a", "c"]
