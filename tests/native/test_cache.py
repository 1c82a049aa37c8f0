import ctypes
import multiprocessing
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from opbuild.native.cache import IN_PROCESS_FLAGS, IN_PROCESS_LINK_FLAGS, CompileCache
from opbuild.native.compile_errors import CompileError
from opbuild.native.compiler import find_compiler
from opbuild.native.eviction import evict
from opbuild.store.places import COMPILE_CACHE_VARIABLE, compile_cache_folder
from tests.native.projects import EXPORT, Project

ANSWER = f'#include "value.h"\n{EXPORT} int answer() {{ return VALUE; }}\n'


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "my project", tmp_path / "cache")
    project.write("src/a.cpp", ANSWER)
    project.write("second/value.h", "#define VALUE 1\n")
    return project


@pytest.fixture
def spawned(monkeypatch):
    commands = []
    run = subprocess.run

    def recording(command, **options):
        commands.append(command)
        return run(command, **options)

    monkeypatch.setattr(subprocess, "run", recording)
    return commands


def build(project, *flags, link_flags=IN_PROCESS_LINK_FLAGS, **options):
    return project.cache.build(
        [project.root / "src/a.cpp"],
        (*IN_PROCESS_FLAGS, *flags),
        include_dirs=["first", project.root / "second"],
        link_flags=link_flags,
        **options,
    )


def answer(project, *flags, **options):
    return ctypes.CDLL(str(build(project, *flags, **options).path)).answer()


def use_compiler(project, script):
    wrapper = project.root.parent / "wrapper"
    wrapper.write_text(f"#!/bin/sh\n{script}\n")
    wrapper.chmod(0o755)
    project.cache = CompileCache(project.cache.folder, project.root, find_compiler(str(wrapper)))


def test_a_hit_spawns_nothing_and_names_the_files_read(project, spawned):
    first = build(project)
    spawned.clear()
    assert build(project) == first
    assert spawned == []
    assert first.files == ("src/a.cpp", "second/value.h")
    assert {"src/value.h", "first"} <= set(first.absent)


def test_a_header_edit_that_keeps_size_and_time_is_seen(project):
    assert answer(project) == 1
    header = project.root / "second/value.h"
    before = header.stat()
    header.write_text("#define VALUE 2\n")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert answer(project) == 2


def test_undoing_an_edit_is_a_hit(project, spawned):
    build(project)
    project.write("second/value.h", "#define VALUE 2\n")
    build(project)
    project.write("second/value.h", "#define VALUE 1\n")
    spawned.clear()
    assert (answer(project), spawned) == (1, [])


@pytest.mark.parametrize("shadow", ["first/value.h", "src/value.h"])
@pytest.mark.parametrize("include", ['#include "value.h"', '#define H "value.h"\n#include H'])
def test_a_header_that_newly_shadows_another_is_seen(project, shadow, include):
    project.write("src/a.cpp", ANSWER.replace('#include "value.h"', include))
    assert answer(project) == 1
    project.write(shadow, "#define VALUE 7\n")
    assert answer(project) == 7


def test_a_header_that_newly_shadows_a_system_header_is_seen(project):
    project.write("second/value.h", "#include <limits.h>\n#define VALUE CHAR_BIT\n")
    assert answer(project) == 8
    project.write("first/limits.h", "#define CHAR_BIT 9\n")
    assert answer(project) == 9


def test_has_include_is_seen(project):
    text = "#if __has_include(<more.h>)\n#define VALUE 2\n#else\n#define VALUE 1\n#endif\n"
    project.write("second/value.h", text)
    assert answer(project) == 1
    project.write("second/more.h", "")
    assert answer(project) == 2


def test_flags_are_part_of_the_key(project):
    project.write("second/value.h", "")
    assert [answer(project, f"-DVALUE={value}") for value in (3, 4)] == [3, 4]


def test_a_moved_project_hits(project, tmp_path, spawned):
    first = build(project)
    moved = Project(project.root.rename(tmp_path / "elsewhere"), project.cache.folder)
    spawned.clear()
    assert (build(moved), spawned) == (first, [])
    assert b"my project" not in first.path.read_bytes()


def test_a_changed_compiler_misses(project):
    project.write("second/value.h", "")
    for value in (5, 6):
        use_compiler(project, f'exec {find_compiler().command[0]} -DVALUE={value} "$@"')
        assert answer(project) == value


def test_a_changed_library_relinks(project):
    project.write("second/value.h", "int value();\n#define VALUE value()\n")
    for value in (5, 6):
        source = project.write("value.cpp", f"int value() {{ return {value}; }}")
        compiled = project.cache.compile(source, IN_PROCESS_FLAGS)
        shutil.copy(compiled.path, project.root / "value.o")
        subprocess.run(["ar", "rcs", "libvalue.a", "value.o"], cwd=project.root, check=True)
        assert answer(project, link_flags=("-L.", "-lvalue")) == value


def test_a_header_saved_during_the_compile_is_not_remembered(project, monkeypatch):
    run = subprocess.run

    def saving_afterwards(command, **options):
        finished = run(command, **options)
        project.write("second/value.h", "#define VALUE 2\n")
        return finished

    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", saving_afterwards)
        assert answer(project) == 1
    assert answer(project) == 2


@pytest.mark.parametrize("folder", ["manifests", "outputs"])
def test_truncated_cache_files_are_rebuilt(project, folder):
    build(project)
    for file in (project.cache.folder / folder).iterdir():
        file.write_bytes(file.read_bytes()[:9])
    assert answer(project) == 1


def test_eviction_takes_what_was_used_longest_ago_and_it_is_built_again(project):
    old = build(project)
    folder, unused = project.cache.folder, project.cache.generated("unused.h", "")
    for entry in folder.glob("*/*"):
        os.utime(entry, (0, 0))
    manifests = set(folder.glob("manifests/*"))
    evict(folder)
    assert old.path.exists()
    recent = build(project, "-O1")
    evict(folder, max_bytes=0)
    assert not unused.exists()
    assert manifests.isdisjoint(folder.glob("manifests/*"))
    assert (old.path.exists(), recent.path.exists()) == (False, True)
    assert answer(project) == 1


def test_parallel_builds_do_the_work_once(project, spawned):
    with ThreadPoolExecutor(4) as pool:
        results = set(pool.map(lambda _: build(project), range(4)))
    assert (len(results), len(spawned)) == (1, 2)


def test_a_precompiled_header_is_used_and_follows_its_includes(project):
    project.write("src/a.cpp", f"{EXPORT} int answer() {{ return VALUE; }}")
    header = project.root / project.write("prefix.h", '#include "second/value.h"\n')
    for value in (1, 2):
        project.write("second/value.h", f"#define VALUE {value}\n")
        prefix = project.cache.precompile(header, IN_PROCESS_FLAGS)
        # The fallback text would not compile, so this is the precompiled form at work.
        prefix.path.with_suffix("").write_text("#error not precompiled\n")
        assert answer(project, prefix=prefix) == value
        assert "second/value.h" in build(project, prefix=prefix).files


@pytest.mark.parametrize("encoding", ["gbk", "utf-8-sig"])
def test_chinese_comments_and_windows_line_ends_compile(project, encoding):
    project.write("src/a.cpp", f"// 计算结果\n{ANSWER}/* 注释 */\n".replace("\n", "\r\n"), encoding)
    assert answer(project) == 1


def test_a_build_that_was_killed_leaves_nothing_in_the_way(project):
    # The first time, this compiler leaves half an output and kills whoever started it.
    use_compiler(
        project,
        f'[ -e killed ] && exec {find_compiler().command[0]} "$@"\n'
        'touch killed\necho half > "$TMPDIR/output"\nkill -9 $PPID',
    )
    child = multiprocessing.get_context("fork").Process(target=build, args=(project,))
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGKILL
    assert answer(project) == 1
    assert list((project.cache.folder / "partial").iterdir()) == []


def test_an_error_is_remembered_until_a_file_changes(project, spawned):
    if project.cache.compiler.is_clang:
        pytest.skip("clang++ does not list the files that a failed compile read")
    project.write("second/value.h", "#define VALUE unknown\n")
    errors = []
    for _ in range(2):
        with pytest.raises(CompileError, match="unknown") as caught:
            build(project)
        errors.append(caught.value.findings)
    assert (errors[0], len(spawned)) == (errors[1], 1)
    project.write("first/value.h", "#define VALUE 2\n")
    assert answer(project) == 2


def test_a_failure_of_the_assembler_is_not_remembered(project, spawned):
    for _ in range(2):
        with pytest.raises(CompileError):
            build(project, "-Wa,--no-such-option")
    assert len(spawned) == 2


def test_projects_share_a_cache_unless_the_user_has_no_home(tmp_path, monkeypatch):
    monkeypatch.delenv(COMPILE_CACHE_VARIABLE)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "caches"))
    folders = {compile_cache_folder(tmp_path / name) for name in ("first", "second")}
    assert folders == {tmp_path / "caches/opbuild/native"}
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert compile_cache_folder(tmp_path) == tmp_path / "build/state/native"
