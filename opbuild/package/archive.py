"""The .run file: a line with a hash, a shell script, and a gzip-compressed tar archive."""

import io
import re
import shlex
import tarfile
import zlib
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path

from opbuild.model.diagnostic import UserError
from opbuild.model.project import Project
from opbuild.model.releases import VERSION_FOLDERS, release_name
from opbuild.package import layout
from opbuild.package.manifest import encode_checksums, encode_manifest, make_manifest
from opbuild.package.template import fill_template, read_template
from opbuild.package.toolkit import usable_releases
from opbuild.package.tree import aicpu_libraries, vendor_tree

_SCRIPT_PARTS = ("payload", "target", "release", "lock", "config", "stage", "store", "main")
_HEAD = re.compile(rb"#!/bin/sh\n# opbuild installer, sha256 of all below: ([0-9a-f]{64})\n")
_END_OF_SCRIPT = b"exit\n# The archive follows.\n"
_GZIP_LEVEL = 4
_GZIP_FRAME = 16 + zlib.MAX_WBITS  # zlib's gzip header has no time and no file name


def build_installer(
    project: Project, root: Path, generated: Mapping[str, bytes], host_sources: Mapping[str, bytes]
) -> bytes:
    """The whole .run file. It depends on nothing but the content of its inputs.

    `generated` has paths below the vendor folder. `host_sources` is empty, or has a `build.sh`
    that the installer runs as `sh build.sh TOOLKIT_DIR VENDOR_DIR`.
    """
    files = vendor_tree(project, root, generated)
    manifest = make_manifest(project, files)
    files[layout.MANIFEST] = encode_manifest(manifest)
    hashes = manifest.files | {layout.MANIFEST: sha256(files[layout.MANIFEST]).hexdigest()}

    folder = f"packages/vendors/{manifest.vendor}"
    members = [(f"host/{path}", host_sources[path]) for path in sorted(host_sources)]
    # BusyBox's tar unpacks a folder by itself only if it is a member.
    members.append(("packages/", b""))
    members += [(f"{folder}/{path}", files[path]) for path in sorted(files)]
    # Last, so that the installer can tell from it that the whole archive was unpacked.
    members.append((f"{folder}/{layout.CHECKSUMS}", encode_checksums(hashes)))
    body = _script(project, generated, bool(host_sources)) + _compressed_tar(members)
    head = f"#!/bin/sh\n# opbuild installer, sha256 of all below: {sha256(body).hexdigest()}\n"
    return head.encode() + body


def read_installer(path: Path) -> dict[str, bytes]:
    """The files below the vendor folder in a .run file, which is not executed."""
    content = path.read_bytes()
    head = _HEAD.match(content)
    if head is None:
        raise UserError(f"{path} is not an installer made by opbuild")
    body = content[head.end() :]
    if sha256(body).hexdigest() != head[1].decode():
        raise UserError(f"{path} is damaged: its content does not match its hash")
    files = {}
    with tarfile.open(fileobj=io.BytesIO(body.partition(_END_OF_SCRIPT)[2])) as archive:
        for member in archive:
            stream = archive.extractfile(member)
            if stream and member.name.startswith("packages/vendors/"):
                files[member.name.split("/", 3)[3]] = stream.read()
    return files


def is_precompiled(paths: Iterable[str]) -> bool:
    """Whether the package has libraries, which tie it to the toolkit that compiled them."""
    return any(path.endswith(".so") for path in paths)


def _script(project: Project, generated: Mapping[str, bytes], has_host_sources: bool) -> bytes:
    has_aicpu_sources = any(
        f"{layout.AICPU_KERNELS}/impl/{name}" not in generated for name in aicpu_libraries(project)
    )
    socs = sorted({config.soc for operator in project.operators for config in operator.socs})
    first, too_late = usable_releases(project.settings.cann, socs)
    settings = {
        "vendor": project.settings.vendor,
        "version": project.settings.version,
        "release": release_name(project.settings.cann),
        "first_release": release_name(first),
        "renaming_release": release_name(too_late),
        "version_folders": " ".join(VERSION_FOLDERS),
        "operator_count": str(len(project.operators)),
        "socs": " ".join(socs),
        "has_host_sources": "yes" if has_host_sources else "no",
        "has_aicpu_sources": "yes" if has_aicpu_sources else "no",
        "precompiled": "yes" if is_precompiled(generated) else "no",
    }
    quoted = {key: shlex.quote(value) for key, value in settings.items()}
    parts = "".join(f"\n{read_template(f'installer/{name}.sh')}" for name in _SCRIPT_PARTS)

    def render(archive_line: int) -> bytes:
        top = fill_template("installer/settings.sh", archive_line=str(archive_line), **quoted)
        return (top + parts).encode() + _END_OF_SCRIPT

    head_lines = 2
    return render(head_lines + render(0).count(b"\n") + 1)


def _compressed_tar(members: Iterable[tuple[str, bytes]]) -> bytes:
    """No member has a time, owner or mode of this machine. tar makes missing folders."""
    compressor = zlib.compressobj(_GZIP_LEVEL, wbits=_GZIP_FRAME)
    chunks: list[bytes] = []
    for name, data in members:
        info = tarfile.TarInfo(name)
        info.size = len(data)
        info.type = tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
        info.mode = 0o755 if name.endswith((".so", ".sh", "/")) else 0o644
        padding = bytes(-len(data) % tarfile.BLOCKSIZE)
        header = info.tobuf(tarfile.GNU_FORMAT, encoding="utf-8")
        chunks += map(compressor.compress, (header, data, padding))
    end_of_archive = bytes(2 * tarfile.BLOCKSIZE)
    return b"".join([*chunks, compressor.compress(end_of_archive), compressor.flush()])
