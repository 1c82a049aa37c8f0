"""Compiles one operator folder into the pieces from which the project's outputs are joined."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from opbuild.emit.ops_info import entry_texts
from opbuild.model.diagnostic import Diagnostic, Location
from opbuild.model.encoding import decode_operators, encode_operators
from opbuild.model.operator import Operator
from opbuild.model.record import Record
from opbuild.model.sources import Unread
from opbuild.package.layout import claimed_files, is_ascendc
from opbuild.package.problems import operator_problems
from opbuild.spec.context import ProjectContext
from opbuild.spec.folder import read_folder
from opbuild.spec.plugins import Claim, claims_of
from opbuild.store.digests import digest_of


class OperatorSummary(Record, frozen=True, array_like=True):
    type: str
    location: Location
    # Each installed path with its source.
    claims: tuple[tuple[str, str], ...]
    origins: tuple[Claim, ...]
    is_packaged: bool


class Summary(Record, frozen=True, array_like=True):
    """What every run needs to know of every folder, so it is small."""

    operators: tuple[OperatorSummary, ...]
    diagnostics: tuple[Diagnostic, ...]
    outside_files: tuple[str, ...]
    needs_compiler: bool
    has_ascendc: bool
    maps_onnx: bool
    has_waivers: bool
    model_digest: str
    # By SoC, of the folder's entries in that information library.
    entry_digests: dict[str, str]
    unread: Unread | None


class FolderParts(NamedTuple):
    """Encoded as they are stored, which is also the cheapest way out of a worker."""

    # In JSON: a `Summary`, the operators and a `Suite`.
    summary: bytes
    operators: bytes
    suite: bytes
    # In MessagePack, which holds bytes as they are: a list of `EntryText`.
    entries: bytes


def compile_folder(root: Path, context: ProjectContext, name: str) -> FolderParts:
    folder = read_folder(root, context, name)
    vendor = context.settings.vendor
    diagnostics = folder.diagnostics
    is_valid = not any(diagnostic.severity == "error" for diagnostic in diagnostics)
    packaged = [op for op in folder.operators if op.is_packaged]
    if is_valid:
        diagnostics += tuple(d for op in packaged for d in operator_problems(vendor, op))

    entries = entry_texts(folder.operators)
    entry_digests: dict[str, str] = {}
    for entry in entries:
        digest = digest_of(entry.text)
        for soc in entry.socs:
            entry_digests[soc] = entry_digests.get(soc, "") + digest
    operators = encode_operators(folder.operators)
    summary = Summary(
        operators=tuple(
            OperatorSummary(
                op.type,
                op.location,
                tuple(claimed_files(vendor, op) if op.is_packaged else ()),
                tuple(claims_of(op)),
                op.is_packaged,
            )
            for op in folder.operators
        ),
        diagnostics=diagnostics,
        outside_files=folder.outside_files,
        needs_compiler=any(map(_has_cpp, folder.operators)),
        has_ascendc=any(is_ascendc(config) for op in packaged for config in op.socs),
        maps_onnx=any(p.framework == "onnx" for op in folder.operators for p in op.plugins),
        has_waivers=any(op.waivers for op in folder.operators),
        model_digest=digest_of(operators),
        entry_digests=entry_digests,
        unread=folder.unread,
    )
    suite = msgspec.json.encode(folder.suite)
    return FolderParts(
        msgspec.json.encode(summary), operators, suite, msgspec.msgpack.encode(entries)
    )


def encoded_host_parts(cann: tuple[int, int], operators: bytes) -> bytes:
    """`operators` is that field of a `FolderParts`."""
    from opbuild.emit.cpp import HostParts

    packaged = [each for each in decode_operators(operators) if each.is_packaged]
    return msgspec.msgpack.encode(HostParts.of(packaged, cann))


def _has_cpp(operator: Operator) -> bool:
    modes = {kernel.mode for config in operator.socs for kernel in config.kernels}
    return bool(operator.host.files or modes & {"ascendc", "aicpu"})
