"""Writes the information library as JSON, byte for byte in the vendor's layout.

Each operator's part is text of its own, so that a build can cache the parts and only join them.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from json.encoder import encode_basestring_ascii as _quoted

from opbuild.model.operator import AICPU, Operator, SocConfig
from opbuild.model.record import Record


class EntryText(Record, frozen=True, array_like=True):
    op_type: str
    # Those that share this text.
    socs: list[str]
    text: bytes


def entry_texts(operators: Iterable[Operator]) -> list[EntryText]:
    return [
        EntryText(op.type, [each.soc for each in configs], entry_text(op.type, configs[0]).encode())
        for op in operators
        for configs in op.configs_by_entry()
    ]


def texts_by_soc(entries: Iterable[EntryText]) -> dict[str, dict[str, bytes]]:
    """What `ops_info_file` takes, for each SoC."""
    by_soc: dict[str, dict[str, bytes]] = defaultdict(dict)
    for entry in entries:
        for soc in entry.socs:
            by_soc[soc][entry.op_type] = entry.text
    return by_soc


def entry_text(op_type: str, config: SocConfig) -> str:
    entry = config.entry
    if config.soc == AICPU and entry.get("opInfo", {}).get("opKernelLib") == "CUSTAICPUKernel":
        # The vendor's parser adds this mark, by which the runtime knows a custom kernel.
        entry = entry | {"opInfo": entry["opInfo"] | {"userDefined": "True"}}
    groups = [_group_text(name, tuple(entry[name].items())) for name in sorted(entry)]
    return _member(op_type, groups, indent=4)


def ops_info_file(entries: Mapping[str, bytes]) -> bytes:
    """Joins the encoded `entry_text` of each operator type."""
    # One join, since each further copy of a large library is felt.
    parts = [part for op_type in sorted(entries) for part in (b",\n", entries[op_type])]
    return b"".join([b"{\n", *parts[1:], b"\n}"])


@lru_cache(maxsize=2**15)
def _group_text(name: str, settings: tuple[tuple[str, str], ...]) -> str:
    lines = [f"{' ' * 12}{_quoted(key)}:{_quoted(value)}" for key, value in sorted(settings)]
    return _member(name, lines, indent=8)


def _member(name: str, parts: list[str], indent: int) -> str:
    margin = " " * indent
    body = "\n" + ",\n".join(parts) + f"\n{margin}" if parts else ""
    return f"{margin}{_quoted(name)}:{{{body}}}"
