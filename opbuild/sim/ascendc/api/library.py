"""The library's elementwise functions, with and without a count and a scratch tensor."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from opbuild.model.scratch_sizes import rounds_through_int32
from opbuild.sim.ascendc.api.arithmetic import over_count
from opbuild.sim.ascendc.api.library_needs import need_for
from opbuild.sim.ascendc.api.operands import address_of, require_normal_mode
from opbuild.sim.ascendc.api.working_space import (
    RESETS_MASK,
    SCRATCH,
    bytes_of,
    destroy_reused,
    require_call,
    then_barrier,
    working_space,
)
from opbuild.sim.ascendc.bridge.arguments import Local, Value
from opbuild.sim.ascendc.bridge.table import Action, Planner, declare
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import Step, in_turn, nothing
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.instructions.value_checks import ValueCheck
from opbuild.sim.machine.numbers.conversion import Array
from opbuild.sim.machine.numbers.library_formulas import LARGEST_ANGLE, LARGEST_WHOLE
from opbuild.sim.machine.numbers.reciprocals import ESTIMATE, estimate_note
from opbuild.sim.machine.operations.table import instructions

FAMILY = "Library mathematics"
_COUNT = ", uint32_t count"
_TWO_SOURCES = "Local<T> src0, Local<T> src1"

# The documentation forbids most calls to work in place. Only these read a source again after they
# have written the destination, and the second group only in float.
_WRONG_IN_PLACE = ("Acos", "Asin", "Sign", "Silu", "Swish", "Xor")
_WRONG_IN_PLACE_IN_FLOAT = ("Fmod", "Frac", "GeGLU", "SwiGLU")
# In float, these have read a piece of the source by the time that they write their one part.
_SPARING_SOURCE = ("Sigmoid", "Tanh")


def _on_this_chip(session: Session, call: str) -> str:
    """The instruction for a call, which has a variant where the chip's arithmetic shows."""
    chip = session.machine.chip
    variants = (
        " saturating" * chip.abilities.saturates,
        " through int32" * rounds_through_int32(chip),
    )
    return next((call + v for v in variants if v and call + v in instructions()), call)


def _elementwise(
    call: str,
    session: Session,
    dst: Local,
    *,
    instruction: str = "",
    layout: str = "",
    count: int | None = None,
    scratch: Local | None = None,
    reuses: bool = False,
    **given: Any,
) -> Action:
    """`layout` is a key of `need_for`. Both it and the instruction default to those of the call."""
    require_call(session, call)
    sources = {name: source for name, source in given.items() if isinstance(source, Local)}
    first = next(iter(sources.values()))
    count = first.size if count is None else count
    compute = over_count(
        instruction or _on_this_chip(session, call), session, count, dst=dst, **given
    )
    if not count:
        return nothing
    is_float = dst.dtype == "float32"
    layout = layout or f"{call} {dst.itemsize}"
    need = need_for(session.machine.chip, session.release, layout, count, reuses)
    reuses = reuses and is_float and call in session.release.reusing_calls
    if call in _WRONG_IN_PLACE or reuses or (is_float and call in _WRONG_IN_PLACE_IN_FLOAT):
        _require_apart(call, dst, *sources.values())

    operands = {name: bytes_of(tensor, count) for name, tensor in {"dst": dst, **sources}.items()}
    spares_source = is_float and call in _SPARING_SOURCE and _is_at(scratch, first)
    if spares_source:
        del operands["src"]
        session.machine.report("overlap", "warning", call, f"{call} has its src as scratch tensor")
    work = working_space(session, call, need, scratch, operands)
    if spares_source:
        action = in_turn(compute, work)
    elif reuses:
        action = in_turn(work, compute, destroy_reused(session, call, first, count))
    else:
        # A result that comes last can go straight to global memory.
        action = compute if work is nothing else in_turn(work, compute)
    return then_barrier(session, action)


def _is_at(tensor: Local | None, other: Local) -> bool:
    return tensor is not None and address_of(tensor) == address_of(other)


def _require_apart(call: str, dst: Local, *sources: Local) -> None:
    message = f"{call} gives wrong values in place: it reads a source after it has written dst"
    require(not any(_is_at(source, dst) for source in sources), message, "overlap")


def _checked(
    session: Session, check: Callable[[str, int], ValueCheck], count: int | None, *operands: Any
) -> Action:
    """`check` takes the dtype and the count. Of the operands, tensors come before scalars."""
    tensors = [operand for operand in operands if isinstance(operand, Local)]
    count = tensors[0].size if count is None else count
    if not count:
        return nothing
    scalars = operands[len(tensors) :]
    return Step(session, check(tensors[0].dtype, count), tensors, scalars).run


def _unary(call: str, session: Session, src: Local, **given: Any) -> Action:
    limit = None
    if call in ("Sin", "Cos", "Tan"):
        limit = LARGEST_ANGLE
    elif _on_this_chip(session, call).endswith("through int32"):
        limit = LARGEST_WHOLE
    action = _elementwise(call, session, src=src, **given)
    if limit is None or src.dtype == "float16":
        return action
    message = f"{call} gets a value beyond ±{limit}, for which the library's result is not reliable"
    check = partial(ValueCheck, lambda x: np.abs(x) > limit, "bad-argument", "warning", message)
    return in_turn(_checked(session, check, given.get("count"), src), action)


def _gelu(call: str, session: Session, precise: bool, fast: bool, **given: Any) -> Action:
    precise = precise and given["dst"].dtype == "float16"
    if fast:
        note = estimate_note(f"{call} with highPerformance", "turn that off")
        session.machine.report(ESTIMATE, "note", call, note)
    instruction = _on_this_chip(session, call) + " precise" * precise + " fast" * fast
    layout = f"{call} 2 precise" * precise
    return _elementwise(call, session, instruction=instruction, layout=layout, **given)


def _needs_base_again(base: Array, exponent: Array) -> Array:
    """Floats take their sign from the base last, and integers multiply by it after squaring."""
    if base.dtype.kind == "f":
        return np.asarray((base < 0) & (exponent % 2 != 0))
    size = np.abs(exponent)
    return np.asarray((size & (size - 1) != 0) & (base != 0) & (base != 1))


def _power(instruction: str, session: Session, dst: Local, **given: Any) -> Action:
    base, exponent = (given[name] for name in given if name in ("src", "src0", "src1", "scalar"))
    kind = "int" if dst.dtype == "int32" else dst.itemsize
    layout = f"Power {kind}" + " scalar" * ("scalar" in given)
    action = _elementwise("Power", session, dst, instruction=instruction, layout=layout, **given)
    if dst.dtype == "float32" and isinstance(exponent, Local):
        _require_apart("Power", dst, exponent)
    if dst.dtype == "float16" or not (isinstance(base, Local) and _is_at(base, dst)):
        return action
    message = "Power gives wrong values in place for these operands: it needs the base again"
    check = partial(ValueCheck, _needs_base_again, "overlap", "error", message)
    return in_turn(_checked(session, check, given.get("count"), base, exponent), action)


def _clamp(call: str, session: Session, dst: Local, is_counter: bool, **given: Any) -> Action:
    if session.release.clamps_by_comparing:
        require_normal_mode(session, is_counter)
        return _elementwise(call, session, dst, layout=f"Clamp {dst.itemsize}", **given)
    instruction = "vmins" if call == "ClampMax" else "vmaxs"
    return _elementwise(call, session, dst, instruction=instruction, **given)


def _exp(session: Session, terms: int, **given: Any) -> Action:
    if terms:
        return _elementwise("Exp", session, scalar=Value([terms], 0, False), **given)
    require_call(session, "Exp")
    return over_count("vexp", session, given["count"], dst=given["dst"], src=given["src"])


def _axpy(session: Session, scratch: Local, reuses: bool, **given: Any) -> Action:
    """A half source is widened first."""
    if given["src"].dtype != "float16":
        require_call(session, "Axpy")
        return over_count("vaxpy", session, **given)
    instruction = "Axpy" if given["dst"].dtype == "float16" else "vaxpy"
    return _elementwise("Axpy", session, instruction=instruction, scratch=scratch, **given)


def _rectified_gate(session: Session, dst: Local, src0: Local, **given: Any) -> Action:
    if dst.dtype == "float32":
        _require_apart("ReGlu", dst, src0)
    return _elementwise("ReGlu", session, dst, src0=src0, **given)


def _declare(
    call: str,
    plan: Planner,
    sources: str = "Local<T> src",
    *,
    template: str = "T, bool reuses = false",
    scratches: Sequence[str] = SCRATCH,
    tails: Sequence[str] = ("", _COUNT),
    leaves: str = RESETS_MASK,
) -> None:
    for scratch, tail in product(scratches, tails):
        signature = f"<{template}> {call}(Local<T> dst, {sources}{scratch}{tail}){leaves}"
        declare(signature, plan, FAMILY)


for _call in (
    *("Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Cos", "Cosh", "Erf", "Erfc", "Frac"),
    *("Log2", "Sigmoid", "Sign", "Sin", "Sinh", "Tan", "Tanh", "Trunc"),
):
    _declare(_call, partial(_unary, _call))
for _call in ("Ceil", "Floor", "Lgamma", "Round"):
    _declare(_call, partial(_unary, _call), tails=[_COUNT])
for _call in ("Log", "Log10"):
    _declare(_call, partial(_unary, _call), scratches=[""])
_declare("Silu", partial(_unary, "Silu"), scratches=[""], tails=[_COUNT])
_declare("Swish", partial(_elementwise, "Swish"), scratches=[""], tails=[f"{_COUNT}, T scalar"])
for _call in ("Gelu", "FasterGelu", "FasterGeluV2"):
    _template = "T, bool precise = false, bool fast = false"
    _declare(_call, partial(_gelu, _call), template=_template, tails=[_COUNT])
for _call in ("ClampMax", "ClampMin"):
    _declare(
        _call,
        partial(_clamp, _call),
        tails=[f", T scalar{_COUNT}, Mode is_counter"],
        leaves="; LeaveClamped<T>(count)",
    )
for _call in ("Fmod", "GeGLU", "Xor"):
    _declare(_call, partial(_elementwise, _call), _TWO_SOURCES)
_declare("ReGlu", _rectified_gate, _TWO_SOURCES, tails=[_COUNT])
_declare("SwiGLU", partial(_elementwise, "SwiGLU"), f"{_TWO_SOURCES}, float scalar")
_declare("Power", partial(_power, "Power"), _TWO_SOURCES)
_declare("Power", partial(_power, "Power with a scalar exponent"), "Local<T> src, T scalar")
_declare("Power", partial(_power, "Power with a scalar base"), "T scalar, Local<T> src")
_declare("Exp", _exp, template="T, uint8_t terms, bool reuses = false", tails=[_COUNT])
_declare(
    "Axpy",
    _axpy,
    "Local<U> src, U scalar",
    template="T, U, bool reuses = false",
    scratches=SCRATCH[1:],
    tails=[_COUNT],
)
