"""Compiles and links C++, and remembers each result by the content of all that went into it."""

import fcntl
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

import msgspec

from opbuild.model.compile_options import CompileOptions
from opbuild.model.record import Record
from opbuild.native import inputs
from opbuild.native.compile_errors import CompileError, blames_source, compile_error
from opbuild.native.compiler import Compiler, find_compiler
from opbuild.native.eviction import evict_if_due, mark_used
from opbuild.native.places import PACKAGE, WORKING_FOLDER, Places
from opbuild.parallel import core_count
from opbuild.store.atomic import write_atomically
from opbuild.store.digests import digest_of
from opbuild.store.places import compile_cache_folder
from opbuild.workers.reads import note_cache, note_files
from opbuild.workers.user_modules import is_system

Source = TypeVar("Source")

# For code that runs in this process: quick to compile, with line tables, and with no symbol that
# another library could share.
IN_PROCESS_FLAGS = (
    *("-fPIC", "-pipe", "-w", "-gdwarf-4", "-g1", "-fno-optimize-sibling-calls"),
    *("-fvisibility=hidden", "-fvisibility-inlines-hidden", "-fno-strict-aliasing"),
)
IN_PROCESS_LINK_FLAGS = ("-Wl,-z,defs", "-Wl,-Bsymbolic", "-pthread")

# While this is in the environment, code is built so that a debugger sees its variables.
DEBUGGER_VARIABLE = "OPBUILD_UNDER_DEBUGGER"
_DEBUGGER_FLAGS = ("-g2", "-O0")

_KEPT_PER_COMMAND = 8
# In place of an output, the cache keeps what the compiler said about wrong code.
_ERRORS_SUFFIX = ".errors"


@dataclass(frozen=True)
class Built:
    """A file in the cache. Its name changes with its content, and it is never rewritten."""

    path: Path
    # The author's files that went into it, relative to the project where they are inside it.
    files: tuple[str, ...]
    # Files and folders that do not exist, and could change the result if they did.
    absent: tuple[str, ...] = ()
    # All that the step read, as the cache records it.
    read: frozenset[bytes] = field(default=frozenset(), compare=False, repr=False)

    @property
    def main_file(self) -> str:
        """Where to report what has no line of its own."""
        return next(iter(self.files), "<generated>")


class _Entry(Record, frozen=True):
    # Paths are bytes because a file's name need not be text.
    read: dict[bytes, str]
    exists: dict[bytes, bool]
    output: str
    output_bytes: int


@dataclass(frozen=True)
class _Step:
    arguments: tuple[str, ...]
    source: str
    suffix: str
    # From the folder where the step ran: the files it read, and those it may have looked for.
    dependencies: Callable[[Path], tuple[Iterable[str], Iterable[str]]]
    writes_depfile: bool = True


class CompileCache:
    """Any number of processes and projects may share `folder`. Relative paths start at `root`."""

    def __init__(self, folder: Path, root: Path, compiler: Compiler | None = None) -> None:
        self.compiler = compiler or find_compiler()
        self.places = Places(root, folder)
        self.folder = Path(self.places.cache)
        note_cache(self.places.cache)

    def with_compiler(self, compiler: Compiler) -> "CompileCache":
        return CompileCache(self.folder, Path(self.places.project_as_given), compiler)

    def generated(self, name: str, text: str) -> Path:
        """A file that holds `text`, to compile or to include."""
        return self._written(digest_of(text), {name: text}) / name

    def generated_folder(self, texts: Mapping[str, str]) -> Path:
        """One that holds these files, and no others."""
        return self._written(digest_of(*texts, *texts.values()), texts)

    def _written(self, digest: str, texts: Mapping[str, str]) -> Path:
        folder = self.folder / "generated" / digest
        for name, text in texts.items():
            write_atomically(folder / name, text.encode(errors="surrogateescape"))
        mark_used(folder)
        return folder

    def flags_for(self, options: CompileOptions) -> tuple[str, ...]:
        """An author's macros and flags, for code that runs in the simulator."""
        if not options.defines:
            return options.simulator_flags
        # A header follows the precompiled stand-ins, whose own names -D could hit.
        macros = self.generated("macros.h", options.macro_lines)
        return (*options.simulator_flags, "-include", str(macros))

    def build(
        self,
        sources: Sequence[Path | str],
        flags: Sequence[str],
        *,
        include_dirs: Sequence[Path | str] = (),
        prefix: Built | None = None,
        objects: Sequence[Built] = (),
        link_flags: Sequence[str] = (),
    ) -> Built:
        """A shared library of `sources` and `objects`. A CompileError covers all the sources."""
        compile_one = partial(self.compile, flags=flags, include_dirs=include_dirs, prefix=prefix)
        return self.link([*compile_all(compile_one, sources), *objects], link_flags)

    def precompile(
        self, header: Path, flags: Sequence[str], *, include_dirs: Sequence[Path | str] = ()
    ) -> Built:
        """A `prefix` for compiles with these flags. They may add macros and include folders."""
        clang: tuple[str, ...] = ()
        if self.compiler.is_clang:
            # It opens the headers again where it first saw them, so that place enters the key.
            clang = ("-Xclang", "-fno-pch-timestamp", f"-frandom-seed={digest_of(PACKAGE)}")
        return self._translate(
            header, (*flags, *clang, "-x", "c++-header", "-c"), include_dirs, ".gch"
        )

    def compile(
        self,
        source: Path | str,
        flags: Sequence[str],
        *,
        include_dirs: Sequence[Path | str] = (),
        prefix: Built | None = None,
    ) -> Built:
        if prefix is None:
            return self._translate(source, (*flags, "-c"), include_dirs, ".o")
        # The compiler takes NAME.gch for NAME. Forced includes must come after it.
        arguments = ("-include", str(prefix.path.with_suffix("")), *flags, "-c")
        built = self._translate(source, arguments, include_dirs, ".o", prefix.read)
        return _combined(built.path, (built, prefix))

    def compile_ir(self, text: str, flags: Sequence[str], origin: Built) -> Built:
        """For LLVM IR that was made from `origin`, and so depends on the same files."""
        arguments = (*flags, "-c", str(self.generated("rewritten.ll", text)))
        step = _Step(arguments, origin.main_file, ".o", lambda _: ((), ()), writes_depfile=False)
        return _combined(self._run(step).path, (origin,))

    def link(
        self, objects: Sequence[Built], flags: Sequence[str] = (), *, is_program: bool = False
    ) -> Built:
        def dependencies(_: Path) -> tuple[Iterable[str], Iterable[str]]:
            candidates = inputs.library_candidates(flags)
            return filter(self._exists, candidates), candidates

        source = next((file for built in objects for file in built.files), "")
        arguments = (
            "-pie" if is_program else "-shared",
            *(str(built.path) for built in objects),
            *flags,
        )
        library = self._run(_Step(arguments, source, ".so", dependencies, writes_depfile=False))
        return _combined(library.path, (*objects, library))

    def _translate(
        self,
        source: Path | str,
        flags: Sequence[str],
        include_dirs: Sequence[Path | str],
        suffix: str,
        precompiled: frozenset[bytes] = frozenset(),
    ) -> Built:
        spelled = self.places.spelled(source)
        is_for_debugger = DEBUGGER_VARIABLE in os.environ
        arguments = (
            *(f"-I{self.places.spelled(folder)}" for folder in include_dirs),
            *(
                f"-fdebug-prefix-map={real}/={alias}/"
                for real, alias in self.places.aliases.items()
            ),
            *flags,
            *(_DEBUGGER_FLAGS if is_for_debugger and "-g0" not in flags else ()),
            spelled,
        )

        def dependencies(scratch: Path) -> tuple[Iterable[str], Iterable[str]]:
            listed = inputs.parse_depfile((scratch / "depfile").read_bytes())
            # A precompiled header is named by its content, and that name is an argument.
            read = [path for path in listed if not path.endswith(".gch")]
            if self.compiler.is_clang:
                # It lists what that header was made from as well.
                read = [path for path in read if self._recorded(path) not in precompiled]
            return read, inputs.header_candidates(read, arguments, self.places.project)

        return self._run(_Step(arguments, spelled, suffix, dependencies))

    def _run(self, step: _Step) -> Built:
        environment = [os.environ.get(name, "") for name in inputs.COMPILER_VARIABLES]
        words = [*self.compiler.identity, *environment, *step.arguments]
        if step.writes_depfile:
            # Else all the projects that have a file of this name would compete for one manifest.
            words.append(inputs.file_digest(os.path.join(self.places.project, step.source)) or "")
        key = digest_of(*map(self.places.portable, words))
        manifest = self.folder / "manifests" / key

        entry = next(filter(self._is_current, _entries(manifest)), None)
        if entry is None:
            manifest.parent.mkdir(parents=True, exist_ok=True)
            # One process does the work while others wait. A kill releases the lock.
            with manifest.with_suffix(".lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                known = _entries(manifest)
                entry = next(filter(self._is_current, known), None)
                if entry is None:
                    entry, is_settled = self._execute(step, key)
                    if is_settled:
                        kept = [entry, *known][:_KEPT_PER_COMMAND]
                        write_atomically(manifest, msgspec.msgpack.encode(kept))
        mark_used(self.folder / entry.output, manifest)
        absent = (path for path, exists in entry.exists.items() if not exists)
        files = self._authors(entry.read), self._authors(absent)
        built = Built(self.folder / entry.output, *files, frozenset(entry.read))
        note_files(map(self._located, (*built.files, *built.absent)))
        if built.path.suffix == _ERRORS_SUFFIX:
            raise self._error(built.path.read_text("utf-8"), step)
        return built

    def _execute(self, step: _Step, key: str) -> tuple[_Entry, bool]:
        """Also says whether the inputs stayed as they were while the compiler ran."""
        workplace = self.folder / "partial" / key
        workplace.mkdir(parents=True, exist_ok=True)
        try:
            # A folder of its own, since the compiler of a killed process may still be writing.
            scratch = Path(tempfile.mkdtemp(dir=workplace))
            started_ns = time.time_ns()
            suffix = self._spawn(step, scratch)
            read, candidates = step.dependencies(scratch)
            digests = {path: inputs.file_digest(self._located(path)) or "" for path in read}
            exists = self._probed(path for path in candidates if path not in digests)
            present = [*digests, *(path for path, is_there in exists.items() if is_there)]
            is_settled = not any(self._changed_since(path, started_ns) for path in present)
            output = self._keep(scratch / "output", suffix, step)
        finally:
            shutil.rmtree(workplace, ignore_errors=True)
        entry = _Entry(
            {self._recorded(path): digest for path, digest in digests.items()},
            {self._recorded(path): is_there for path, is_there in exists.items()},
            str(output.relative_to(self.folder)),
            output.stat().st_size,
        )
        return entry, is_settled

    def _spawn(self, step: _Step, scratch: Path) -> str:
        """Returns the suffix of what it left as the output."""
        depfile = ("-MD", "-MT", "output", "-MF", str(scratch / "depfile"))
        command = [*self.compiler.command, *step.arguments, "-o", str(scratch / "output")]
        finished = subprocess.run(
            [*command, *depfile] if step.writes_depfile else command,
            cwd=self.places.project,
            env={**os.environ, "LC_ALL": "C", "PWD": WORKING_FOLDER, "TMPDIR": str(scratch)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        if finished.returncode == 0:
            if "-fsyntax-only" in step.arguments:
                (scratch / "output").write_bytes(finished.stdout)
            return step.suffix
        printed = finished.stdout.decode(errors="replace")
        # Only a compiler that came to the end of the source lists all the files that it read.
        if not (blames_source(printed) and (scratch / "depfile").is_file()):
            raise self._error(printed, step)
        (scratch / "output").write_text(self.places.portable(printed), "utf-8")
        return _ERRORS_SUFFIX

    def _error(self, printed: str, step: _Step) -> CompileError:
        return compile_error(printed, step.source, self.places.author_path)

    def _keep(self, output: Path, suffix: str, step: _Step) -> Path:
        kept = self.folder / "outputs" / f"{inputs.file_digest(str(output))}{suffix}"
        kept.parent.mkdir(exist_ok=True)
        evict_if_due(self.folder)
        if suffix == ".gch":
            # What the compiler reads instead when a compile's flags rule the precompiled form out.
            write_atomically(kept.with_suffix(""), Path(self._located(step.source)).read_bytes())
        if not (kept.is_file() and kept.stat().st_size == output.stat().st_size):
            output.replace(kept)
        return kept

    def _is_current(self, entry: _Entry) -> bool:
        output = self.folder / entry.output
        actual = self.places.actual
        return (
            output.is_file()
            and output.stat().st_size == entry.output_bytes
            and all(
                inputs.file_digest(actual(os.fsdecode(path))) == digest
                for path, digest in entry.read.items()
            )
            and all(
                os.access(actual(os.fsdecode(path)), os.F_OK) == exists
                for path, exists in entry.exists.items()
            )
        )

    def _located(self, spelled: str) -> str:
        return os.path.join(self.places.project, spelled)

    def _exists(self, spelled: str) -> bool:
        return os.access(self._located(spelled), os.F_OK)

    def _probed(self, paths: Iterable[str]) -> dict[str, bool]:
        """One missing folder stands for all that would be in it, which keeps a hit quick."""

        @cache
        def first_missing(spelled: str) -> str | None:
            folder = spelled.rpartition("/")[0]
            if folder and (missing := first_missing(folder)):
                return missing
            return None if self._exists(spelled) else spelled

        return {first_missing(path) or path: first_missing(path) is None for path in paths}

    def _changed_since(self, spelled: str, time_ns: int) -> bool:
        try:
            return time_ns < os.stat(self._located(spelled)).st_ctime_ns <= time.time_ns()
        except FileNotFoundError:
            return True

    def _recorded(self, spelled: str) -> bytes:
        return os.fsencode(self.places.portable(spelled))

    def _authors(self, paths: Iterable[bytes]) -> tuple[str, ...]:
        texts = map(os.fsdecode, paths)
        outside_system = (p for p in texts if not is_system(p) and not p.startswith("/.opbuild"))
        names = map(self.places.author_path, outside_system)
        return tuple(dict.fromkeys(filter(None, names)))


def compile_cache(root: Path) -> CompileCache:
    return CompileCache(compile_cache_folder(root), root)


def compile_all(compile_one: Callable[[Source], Built], sources: Sequence[Source]) -> list[Built]:
    """On every core. A CompileError covers all the sources."""

    def attempt(source: Source) -> Built | CompileError:
        try:
            return compile_one(source)
        except CompileError as error:
            return error

    with ThreadPoolExecutor(core_count()) as pool:
        results = list(pool.map(attempt, sources))
    if errors := [result for result in results if isinstance(result, CompileError)]:
        findings = dict.fromkeys(finding for error in errors for finding in error.findings)
        raise CompileError(tuple(findings), "".join(error.output for error in errors))
    return [result for result in results if isinstance(result, Built)]


def _combined(path: Path, parts: Sequence[Built]) -> Built:
    files = dict.fromkeys(file for part in parts for file in part.files)
    absent = dict.fromkeys(file for part in parts for file in part.absent)
    return Built(path, tuple(files), tuple(sorted(absent)))


def _entries(manifest: Path) -> list[_Entry]:
    try:
        return msgspec.msgpack.decode(manifest.read_bytes(), type=list[_Entry])
    except (FileNotFoundError, msgspec.DecodeError):
        return []
