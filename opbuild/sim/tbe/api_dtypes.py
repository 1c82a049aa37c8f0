"""Which calls and dtypes the chip of the current build supports.

api_dtypes.json holds the figures of CANN 8.1.RC1. Each call maps chips, by short name, to their
dtypes; `*` stands for every other chip.
"""

from functools import cache
from importlib.resources import files

import msgspec

from opbuild.sim.tbe.build_context import current_build

_OLD_DSL_NAMES = {"sum": "reduce_sum", "round_to": "clip", "round_d": "round_half_up"}


class _Tables(msgspec.Struct):
    dsl: dict[str, dict[str, str]]
    # Replaces entries of `dsl` in a kernel written for run-time shapes. `integer_casts` is no
    # call, but the conversions that the vendor's `is_cast_support` allows only there.
    dynamic_dsl: dict[str, dict[str, str]]
    # Calls that are no single instruction. Here a chip's name ends in its core type. As in
    # CANN, vaxpy, vmadd, vmaddrelu and vmla are here too, so only Ascend035 admits to having them.
    tik: dict[str, dict[str, str]]
    tik_instructions: dict[str, str]


def has_intrinsic(name: str, dtype: str = "") -> bool:
    return _allows(current_build.get().chip.intrinsics.get(name), dtype)


def dsl_dtypes(name: str) -> tuple[str, ...] | None:
    """The dtypes of a DSL call, or None if this chip lacks the call."""
    context = current_build.get()
    name = _OLD_DSL_NAMES.get(name, name)
    table = "dynamic_dsl" if context.dynamic_source and name in _tables().dynamic_dsl else "dsl"
    return _look_up(table, name, context.chip.short_name)


def dsl_supports(name: str, dtype: str = "") -> bool:
    return _allows(dsl_dtypes(name), dtype)


def tik_supports(name: str, dtype: str = "") -> bool:
    if name in _tables().tik:
        context = current_build.get()
        return _allows(_look_up("tik", name, context.chip.short_name + context.core_type), dtype)
    instruction = _tables().tik_instructions.get(name, name)
    if instruction.startswith(("vec_", "h_")):
        instruction = "v" + instruction.partition("_")[2]
    if name.startswith("h_"):
        return tik_supports(instruction, dtype)
    return has_intrinsic(instruction, dtype)


def _allows(dtypes: tuple[str, ...] | None, dtype: str) -> bool:
    return dtypes is not None and (not dtype or dtype in dtypes)


@cache
def _look_up(table: str, name: str, chip: str) -> tuple[str, ...] | None:
    rows = getattr(_tables(), table).get(name, {})
    listed = (dtypes for chips, dtypes in rows.items() if chip in chips.split())
    dtypes = next(listed, rows.get("*"))
    return None if dtypes is None else tuple(dtypes.split())


@cache
def _tables() -> _Tables:
    return msgspec.json.decode(
        (files("opbuild.sim.tbe") / "api_dtypes.json").read_bytes(), type=_Tables
    )
