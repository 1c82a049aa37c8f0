"""Inputs other than the content of a file. A record names each by its kind and its subject."""

import os
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from opbuild.store.digests import MISSING, Digests, digest_of
from opbuild.store.places import is_ignored

VARIABLE = "the environment variable "
ENVIRONMENT = "the whole environment"
FOLDER = "the list of files in "
LINK = "the link "
LIBRARY = "the installed module "
# A program or a native library whose own reads cannot be followed.
UNSEEN = "whatever is read by "
_KINDS = (VARIABLE, ENVIRONMENT, FOLDER, LINK, LIBRARY, UNSEEN)

# A kind and a subject.
Probe = tuple[str, str]

# opbuild sets this one itself, at some time during a run.
_THREADS = "OPENBLAS_NUM_THREADS"
_SET_BY_THE_SHELL = ("_", "OLDPWD", "SHLVL")


def is_probe(name: str) -> bool:
    return name.startswith(_KINDS)


def probe_digest(name: str, root: Path, digests: Digests) -> str:
    """Only a digest leaves this function, since a variable may hold a secret."""
    kind = next(filter(name.startswith, _KINDS))
    subject = name.removeprefix(kind)
    if kind == VARIABLE:
        return variables_digest([subject], root)
    if kind == ENVIRONMENT:
        return variables_digest(sorted(os.environ.keys() - _SET_BY_THE_SHELL), root)
    if kind == LIBRARY:
        return _library_digest(subject, digests)
    try:
        if kind == FOLDER:
            return digest_of(*sorted(n for n in os.listdir(root / subject) if not is_ignored(n)))
        if kind == LINK:
            return digest_of(_portable(os.readlink(root / subject), root))
    except OSError:
        pass
    return MISSING


def variables_digest(names: Iterable[str], root: Path) -> str:
    present = (name for name in names if name in os.environ and name != _THREADS)
    settings = [f"{name}={_portable(os.environ[name], root)}" for name in present]
    return digest_of(*settings) if settings else MISSING


def release_of(library: str) -> str:
    """By the name of its metadata folder, since parsing that would slow every build."""
    return " ".join(folder.name for folder in _metadata_folders(library))


@cache
def _metadata_folders(library: str) -> list[Path]:
    spec = find_spec(library)
    if spec is None or spec.origin is None:
        return []
    return sorted(Path(spec.origin).parents[1].glob(f"{library}[-_]*-info"))


def _library_digest(library: str, digests: Digests) -> str:
    """Only a release from an index can be trusted to change its version with its code."""
    folders = _metadata_folders(library)
    if folders and not any((folder / "direct_url.json").exists() for folder in folders):
        return release_of(library)
    spec = find_spec(library)
    if spec is None:
        return MISSING
    return digest_of(*map(digests.of, spec.submodule_search_locations or [spec.origin or library]))


def _portable(text: str, root: Path) -> str:
    return text.replace(str(root), "\0")
