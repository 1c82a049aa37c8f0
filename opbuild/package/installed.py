"""Installs a package into a scratch folder, and reads what was installed."""

import subprocess
from pathlib import Path

import msgspec

from opbuild.model.diagnostic import UserError
from opbuild.model.info import InfoEntry
from opbuild.package import layout


def install(installer: Path, folder: Path, vendor: str) -> Path:
    """Runs the .run file as a user would, without a host build. Returns the vendor folder."""
    command = ["sh", str(installer.absolute()), "--quiet", "--no-host-build", "--no-sync"]
    finished = subprocess.run(
        [*command, f"--install-path={folder}"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )
    if finished.returncode != 0:
        raise UserError(f"{installer} could not be installed:\n{finished.stdout.rstrip()}")
    return folder / "vendors" / vendor


def installed_entry(vendor_folder: Path, op_type: str, soc: str) -> InfoEntry | None:
    """An operator's entry in the installed information library of a SoC's short name."""
    path = vendor_folder / layout.ops_info_path(soc)
    entry = unparsed_entries(path.read_bytes()).get(op_type) if path.is_file() else None
    return None if entry is None else msgspec.json.decode(entry, type=InfoEntry)


def unparsed_entries(ops_info: bytes) -> dict[str, msgspec.Raw]:
    """The JSON text of each operator in an information library, which is far quicker to get."""
    return msgspec.json.decode(ops_info, type=dict[str, msgspec.Raw])
