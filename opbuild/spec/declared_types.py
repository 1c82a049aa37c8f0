"""Finds the folders that declare some operator types, without parsing the others' specs."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from opbuild.spec.document import YAML_SUFFIXES
from opbuild.spec.reading import Reading

_YAML_TYPE = re.compile(rb"""^op: +["']?(\w+)["']?(?: +#|[ \r]*$)""", re.MULTILINE)
_INI_TYPE = re.compile(rb"\[\s*(\w+)\s*\]")


def folders_declaring(root: Path, folders: Iterable[str], op_types: Collection[str]) -> list[str]:
    """Errs towards too many: a folder whose op.yaml has no plain `op:` line is among them."""
    wanted = {op_type.encode(errors="replace") for op_type in op_types}
    return [folder for folder in folders if _may_declare(Reading(root), folder, wanted)]


def _may_declare(reading: Reading, folder: str, wanted: set[bytes]) -> bool:
    for suffix in YAML_SUFFIXES:
        if (spec := reading.read_bytes(f"{folder}/op{suffix}")) is not None:
            match = _YAML_TYPE.search(spec)
            return match is None or match[1] in wanted
    overlays = f"{folder}/soc"
    names = reading.names_in(overlays) if os.path.isdir(reading.root / overlays) else ()
    texts = (reading.read_bytes(f"{overlays}/{name}") or b"" for name in names)
    return any(not wanted.isdisjoint(_INI_TYPE.findall(text)) for text in texts)
