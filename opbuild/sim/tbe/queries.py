"""Asks a kernel file's optional functions which arguments, dtypes and formats it takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from opbuild.model.soc import Chip
from opbuild.sim.kernel import KernelError
from opbuild.sim.tbe.build import SearchPath, call_entry, definition, kernel_module
from opbuild.sim.tbe.build_context import OpMode


@dataclass(frozen=True)
class Support:
    # None where the kernel answers "Unknown": it can tell only once the shapes are known.
    supported: bool | None
    reason: str = ""


@dataclass(frozen=True)
class TensorChoices:
    """One tensor's column of the table of combinations: row i is dtypes[i] with formats[i]."""

    name: str
    dtypes: tuple[str, ...]
    formats: tuple[str, ...]
    unknown_shape_formats: tuple[str, ...] = ()


class _Column(msgspec.Struct):
    name: str
    dtype: str
    format: str
    unknownshape_format: str = ""


def check_supported(
    file: str | Path,
    args: Sequence[Any],
    soc: str | Chip,
    search_path: SearchPath = (),
    *,
    kwargs: Mapping[str, Any] | None = None,
    op_mode: OpMode | None = None,
    module: str | None = None,
) -> Support | None:
    """The answer of the file's `check_supported`, or None if it has none."""
    with kernel_module(file, args, soc, search_path, op_mode, module) as loaded:
        function = getattr(loaded, "check_supported", None)
        if function is None:
            return None
        answer = call_entry(function, args, kwargs)
    is_pair = isinstance(answer, tuple | list) and len(answer) == 2
    verdict, reason = answer if is_pair else (answer, "")
    if verdict not in (True, False, "Unknown"):
        message = f"check_supported must return a bool or (bool, reason), not {answer!r}"
        raise KernelError(definition(function).finding("crash", message))
    return Support(None if verdict == "Unknown" else bool(verdict), str(reason or ""))


def op_select_format(
    file: str | Path,
    args: Sequence[Any],
    soc: str | Chip,
    search_path: SearchPath = (),
    *,
    kwargs: Mapping[str, Any] | None = None,
    op_mode: OpMode | None = None,
    module: str | None = None,
) -> dict[str, TensorChoices] | None:
    """The answer of the file's `op_select_format` by `input0`, `output0`, ...; or None."""
    with kernel_module(file, args, soc, search_path, op_mode, module) as loaded:
        function = getattr(loaded, "op_select_format", None)
        if function is None:
            return None
        answer = call_entry(function, args, kwargs)
    try:
        columns = msgspec.json.decode(answer, type=dict[str, _Column])
    except (TypeError, msgspec.DecodeError) as error:
        message = f"op_select_format must return JSON text that describes each tensor: {error}"
        raise KernelError(definition(function).finding("crash", message)) from error
    return {
        key: TensorChoices(
            column.name,
            _split(column.dtype),
            _split(column.format),
            _split(column.unknownshape_format),
        )
        for key, column in columns.items()
    }


def _split(text: str) -> tuple[str, ...]:
    return tuple(text.replace(",", " ").split())
