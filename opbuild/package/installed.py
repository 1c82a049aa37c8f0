"""Installs a package into a scratch folder, and reads what was installed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from opbuild.model.diagnostic import UserError
from opbuild.model.info import InfoEntry
from opbuild.package import layout
from opbuild.package.programs import output_if_failed


def install(installer: Path, folder: Path, vendor: str) -> Path:
    """Runs the .run file as a user would, without a host build. Returns the vendor folder."""
    command = ["sh", str(installer.absolute()), "--quiet", "--no-host-build", "--no-sync"]
    with _searchable_name(folder) as name:
        output = output_if_failed([*command, f"--install-path={name}"])
    if output is not None:
        raise UserError(f"{installer} could not be installed:\n{output}")
    return folder / "vendors" / vendor


@contextmanager
def _searchable_name(folder: Path) -> Iterator[str]:
    """The installer refuses a path that CANN cannot search, but only the simulator looks here."""
    if not {":", "\n"} & set(str(folder.absolute())):
        yield str(folder)
        return
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield f"/proc/{os.getpid()}/fd/{descriptor}"
    finally:
        os.close(descriptor)


def installed_entry(vendor_folder: Path, op_type: str, soc: str) -> InfoEntry | None:
    """An operator's entry in the installed information library of a SoC's short name."""
    path = vendor_folder / layout.ops_info_path(soc)
    entry = unparsed_entries(path.read_bytes()).get(op_type) if path.is_file() else None
    return None if entry is None else msgspec.json.decode(entry, type=InfoEntry)


def unparsed_entries(ops_info: bytes) -> dict[str, msgspec.Raw]:
    """The JSON text of each operator in an information library, which is far quicker to get."""
    return msgspec.json.decode(ops_info, type=dict[str, msgspec.Raw])
