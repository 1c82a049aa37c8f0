"""An installed CANN toolkit: its release, and its loader's check of package versions."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from opbuild.model.diagnostic import UserError
from opbuild.model.releases import (
    DEFAULT_RELEASE,
    RELEASES,
    VERSION_FOLDERS,
    Number,
    parse_release,
    release_name,
    release_of,
)

_ANY_LATER = (1000, 0)
_ACCEPTED_VERSIONS = re.compile(r">=([^,]*),\s*<=([^,]*)|([^,\s][^,]*)")


class Toolkit(NamedTuple):
    folder: Path
    version: str | None
    # required_opp_abi_version, such as `>=6.3, <=7.7`. Without it, every package is accepted.
    accepted: str | None
    release: Number | None = None

    def accepts(self, compiler_versions: str | None) -> bool:
        if not compiler_versions or not self.accepted:
            return True
        ranges = [
            (_number(low or only), _number(high or only))
            for low, high, only in _ACCEPTED_VERSIONS.findall(self.accepted)
        ]
        return all(
            number >= 0 and any(0 <= low <= number <= high for low, high in ranges)
            for number in map(_number, compiler_versions.split(","))
        )


def find_toolkit(environment: Mapping[str, str]) -> Toolkit | None:
    """The toolkit of ASCEND_HOME_PATH, or else the one that holds ASCEND_OPP_PATH."""
    folders = []
    if home := environment.get("ASCEND_HOME_PATH"):
        folders.append(Path(home))
    if opp := environment.get("ASCEND_OPP_PATH"):
        folders += [Path(opp).parent, Path(opp).resolve().parent]
    return next(filter(None, map(read_toolkit, folders)), None)


def read_toolkit(folder: Path) -> Toolkit | None:
    parts = [part for part in VERSION_FOLDERS if (folder / part).is_dir()]
    if not parts:
        return None
    files = {part: folder / part / "version.info" for part in parts}
    contents = {part: file.read_bytes() for part, file in files.items() if file.is_file()}
    for_loader = contents.get(parts[0], b"") if parts[0] in VERSION_FOLDERS[:2] else b""
    content = next(iter(contents.values()), b"")
    accepted = _setting(for_loader, "required_opp_abi_version")
    return Toolkit(folder, _setting(content, "Version"), accepted, _release(content))


def _release(version_info: bytes) -> Number | None:
    """Before 8.5 the folder has the release's name, and a compiler 7.x has a number of its own."""
    by_folder = parse_release(_setting(version_info, "version_dir") or "")
    by_compiler = parse_release(_setting(version_info, "Version") or "")
    return by_folder or (by_compiler if by_compiler and by_compiler >= (8, 0) else None)


def check_release(folder: Path, cann: Number) -> None:
    """Raises UserError if the toolkit in `folder` must not compile a package made for `cann`."""
    toolkit = read_toolkit(folder)
    if not (toolkit and toolkit.release) or release_of(toolkit.release) is release_of(cann):
        return
    found = release_name(toolkit.release)
    origin = " (the default of `cann:`)" if cann == DEFAULT_RELEASE.number else ""
    raise UserError(
        f"the project is made for CANN {release_name(cann)}{origin}, "
        f"but {folder} is CANN {found}. "
        f"Write `cann: {found}` in opbuild.yaml, or unset ASCEND_HOME_PATH to ship sources"
    )


def usable_releases(cann: Number, socs: Iterable[str]) -> tuple[Number, Number]:
    """The first release that can use a package, and the first later one that cannot.

    An earlier row lacks what the package needs. A later one fails only if it renamed a SoC.
    """
    own, names = release_of(cann), set(socs)
    renaming = (
        row.number
        for row in RELEASES
        if row.number > own.number and names & set(map(str.lower, row.soc_names))
    )
    return (0, 0) if own is RELEASES[0] else own.number, next(renaming, _ANY_LATER)


def compiler_version(version_info: bytes) -> str | None:
    """What the loader reads from a package's version.info."""
    match = re.search(rb"compiler_version=(.*)", version_info)
    return match[1].decode(errors="replace").strip() if match else None


def _setting(content: bytes, key: str) -> str | None:
    match = re.search(f"{key}=(.*)", content.decode(errors="replace"))
    return match[1].strip().replace('"', "") if match else None


def _number(version: str) -> int:
    """The loader joins the first two parts as digits, so 7.10 comes after 8.1. Junk gives -1."""
    match = re.match(r"\s*([0-9]+)\.([0-9]+)\s*(\.|$)", version)
    return int(match[1] + match[2]) if match else -1
