"""The compiled form of every operator folder. Only folders that changed are read again."""

import sqlite3
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from opbuild.emit.ops_info import EntryText, texts_by_soc
from opbuild.model.cases import Suite
from opbuild.model.diagnostic import Diagnostic
from opbuild.model.encoding import decode_operators, decode_project, encode_project
from opbuild.model.operator import Operator
from opbuild.model.project import Project
from opbuild.package.problems import file_clashes
from opbuild.parallel import forked_map
from opbuild.spec.op_types import check_declared_once
from opbuild.spec.plugins import check_claimed_once
from opbuild.spec.project import read_context
from opbuild.spec.sourced import source_index
from opbuild.store import places
from opbuild.store.digests import Digests, digest_of
from opbuild.tasks.folder_parts import FolderParts, Summary, compile_folder, encoded_host_parts
from opbuild.tasks.progress import progress

if TYPE_CHECKING:
    from opbuild.emit.cpp import HostParts

_SCHEMA = """
    pragma page_size = 16384;
    pragma synchronous = off;
    create table if not exists folders (name text primary key, key text, summary blob);
    create table if not exists models (name text primary key, operators blob, suite blob);
    create table if not exists entries (name text primary key, entries blob);
    create table if not exists host_parts (name text primary key, part blob);
"""


class Catalog:
    def __init__(
        self, root: Path, folders: list[str], digests: Digests, code_digest: str, jobs: int
    ) -> None:
        self._root = root
        self._folders = folders
        self._digests = digests
        self._jobs = jobs
        self.context, self._settings_diagnostics = read_context(root)
        self.settings = self.context.settings
        # What changed while it was being read.
        self.edited = [file for file in places.SETTINGS_FILES if not digests.is_steady(file)]
        self._are_settings_edited = bool(self.edited)
        self._shared_key = digest_of(
            code_digest,
            *map(digests.of, places.SETTINGS_FILES),
            # An include folder that was missing is not among the settings.
            repr((self.settings.compile, self.settings.sources)),
        )
        file = root / places.STATE / "catalog.sqlite"
        try:
            self._database = sqlite3.connect(file, check_same_thread=False)
            self.summaries = self._refresh()
        except (sqlite3.DatabaseError, msgspec.DecodeError):
            file.unlink()
            self._database = sqlite3.connect(file, check_same_thread=False)
            self.summaries = self._refresh()

    def diagnostics(self) -> list[Diagnostic]:
        """Those of each folder, and those that only the whole project shows."""
        operators = [op for summary in self.summaries.values() for op in summary.operators]
        return [
            *self._settings_diagnostics,
            *source_index(self._root, self.settings).diagnostics,
            *(item for summary in self.summaries.values() for item in summary.diagnostics),
            *check_declared_once((op.type, op.location) for op in operators),
            *check_claimed_once(claim for op in operators for claim in op.origins),
            *file_clashes(self._root, ((op.location, op.claims) for op in operators)),
        ]

    def shipped_sources(self) -> set[str]:
        operators = (op for summary in self.summaries.values() for op in summary.operators)
        return {source for op in operators for _, source in op.claims}

    def folder(self, name: str) -> tuple[tuple[Operator, ...], Suite]:
        query = "select operators, suite from models where name = ?"
        operators, suite = self._database.execute(query, (name,)).fetchone()
        return decode_operators(operators), msgspec.json.decode(suite, type=Suite)

    @cached_property
    def entries(self) -> dict[str, dict[str, bytes]]:
        """The text of each operator type, by SoC."""
        decode = msgspec.msgpack.Decoder(list[EntryText]).decode
        rows = self._database.execute("select entries from entries")
        return texts_by_soc(entry for (entries,) in rows for entry in decode(entries))

    @cached_property
    def project_json(self) -> bytes:
        rows = self._database.execute("select operators from models order by name")
        return encode_project(self.settings, (operators for (operators,) in rows))

    @cached_property
    def project(self) -> Project:
        return decode_project(self.project_json)

    @cached_property
    def packaged_project(self) -> Project:
        operators = tuple(each for each in self.project.operators if each.is_packaged)
        return Project(self.settings, operators)

    @cached_property
    def host_parts(self) -> "HostParts":
        """The generated C++ of all operators. A folder's is made when it is first asked for."""
        from opbuild.emit.cpp import HostParts

        database = self._database
        query = "select name, operators from models where name not in (select name from host_parts)"
        missing = dict(database.execute(query))
        generate = partial(encoded_host_parts, self.settings.cann)
        with (
            forked_map(generate, list(missing.values()), self._jobs) as parts,
            database,
            progress("generating C++", len(missing)) as advance,
        ):
            for row in zip(missing, parts, strict=True):
                database.execute("insert into host_parts values (?, ?)", row)
                advance()
        decode = msgspec.msgpack.Decoder(HostParts).decode
        rows = database.execute("select part from host_parts order by name")
        return HostParts.joined([decode(part) for (part,) in rows])

    def _refresh(self) -> dict[str, Summary]:
        database, folders = self._database, self._folders
        database.executescript(_SCHEMA)
        decode = msgspec.json.Decoder(Summary).decode
        present = set(folders)
        summaries, outdated = {}, []
        for name, key, text in database.execute("select name, key, summary from folders"):
            summary = decode(text)
            if name in present and key == self._key(name, summary):
                summaries[name] = summary
            else:
                outdated.append((name,))
        stale = [name for name in folders if name not in summaries]
        compile_one = partial(compile_folder, self._root, self.context)
        with (
            forked_map(compile_one, stale, self._jobs) as compiled,
            database,
            progress("reading specs", len(stale)) as advance,
        ):
            for table in ("folders", "models", "entries", "host_parts"):
                database.executemany(f"delete from {table} where name = ?", outdated)
            for name, parts in zip(stale, compiled, strict=True):
                summaries[name] = decode(parts.summary)
                self._store(name, summaries[name], parts)
                advance()
        return {name: summaries[name] for name in folders}

    def _store(self, name: str, summary: Summary, parts: FolderParts) -> None:
        # What was edited while it was read must not be trusted under either content's key.
        read = (name, *summary.outside_files)
        edited = [path for path in read if not self._digests.is_steady(path)]
        self.edited += edited
        key = "" if edited or self._are_settings_edited else self._key(name, summary)
        execute = self._database.execute
        execute("insert into folders values (?, ?, ?)", (name, key, parts.summary))
        execute("insert into models values (?, ?, ?)", (name, parts.operators, parts.suite))
        execute("insert into entries values (?, ?)", (name, parts.entries))

    def _key(self, name: str, summary: Summary) -> str:
        read = (name, *summary.outside_files)
        return self._shared_key + "".join(map(self._digests.of, read))
