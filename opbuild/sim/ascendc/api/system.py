"""Tiling data, task types, lists, printing and assertions."""

import ctypes
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from opbuild.sim.ascendc.bridge import wire
from opbuild.sim.ascendc.bridge.arguments import Tensor, Value, dtype_of
from opbuild.sim.ascendc.bridge.table import Serving, enumeration, immediate
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import locate
from opbuild.sim.machine.faults import Fault
from opbuild.sim.machine.memory.patterns import contiguous
from opbuild.sim.machine.numbers.conversion import numpy_dtype

_STRUCT_ALIGNMENT_BYTES = 8
_CONVERSION = re.compile(r"%([-+ #0]*\d{0,3}(?:\.\d{1,2})?)[hlzjt]*([%diuxXofFeEgGcsp])")

enumeration(
    "KernelMetaType",
    """KERNEL_TYPE_AIV_ONLY KERNEL_TYPE_AIC_ONLY KERNEL_TYPE_MIX_AIV_1_0 KERNEL_TYPE_MIX_AIC_1_0
    KERNEL_TYPE_MIX_AIC_1_1 KERNEL_TYPE_MIX_AIC_1_2 KERNEL_TYPE_AICORE KERNEL_TYPE_VECTORCORE
    KERNEL_TYPE_MIX_AICORE KERNEL_TYPE_MIX_VECTOR_CORE""",
    is_global=True,
)


@immediate("Tiling", "opbuild::CheckTiling(uint64_t size, Word address)")
def _check_tiling(session: Session, size: int, address: Value) -> None:
    view, offset = session.arena.locate(address.get())
    written = view.buffer.size_bytes - offset
    read, rounded = (-(-length // _STRUCT_ALIGNMENT_BYTES) for length in (size, written))
    is_declared = session.declared_tiling_bytes == written
    if read > rounded or (read < rounded and is_declared):
        message = f"the kernel reads {size} bytes of tiling data, but the host wrote {written}"
        raise Fault("tiling-layout", message)


@immediate(
    "Debugging", "opbuild::Print(uint32_t count, Word text, Word words)", serving=Serving.ALONE
)
def _print(session: Session, count: int, text: Value, words: Value) -> None:
    """Like the vendor's, it goes by each argument's type, whatever width the format names."""
    packed = np.frombuffer(ctypes.string_at(words.get(), 2 * count * wire.WORD_BYTES), np.uint64)
    values = map(_number, packed[:count].tolist(), packed[count:])
    session.machine.print(_CONVERSION.sub(lambda match: _format(match, values), _text(text.get())))


def _number(code: int, word: np.uint64) -> Any:
    dtype, itemsize = dtype_of(code)
    if dtype.startswith(("pointer", "struct")):
        return int(word)
    return np.frombuffer(word.tobytes()[:itemsize], numpy_dtype(dtype)).item()


def _format(conversion: re.Match[str], values: Iterator[Any]) -> str:
    flags, letter = conversion.groups()
    if letter == "%":
        return letter
    value = next(values, None)
    if value is None:
        return conversion[0]
    if letter == "s":
        return f"%{flags}s" % _text(value)
    if letter in "fFeEgG" or isinstance(value, float):
        return str(f"%{flags}{letter if letter in 'FeEgG' else 'f'}" % value)
    if letter == "c":
        return chr(value % 256)
    return hex(value) if letter == "p" else str(f"%{flags}{letter}" % value)


def _text(address: int) -> str:
    return ctypes.string_at(address).decode(errors="replace")


@immediate(
    "Debugging",
    "<T> DumpTensor(Local<T> tensor, uint32_t tag, uint32_t count)",
    "<T> DumpTensor(Global<T> tensor, uint32_t tag, uint32_t count)",
    "<T> opbuild::Dump(Local<T> tensor, uint32_t tag, uint32_t count)",
    "<T> opbuild::Dump(Global<T> tensor, uint32_t tag, uint32_t count)",
    "<T> DumpAccChkPoint(Local<T> tensor, uint32_t tag, uint32_t first, uint32_t count)",
    "<T> DumpAccChkPoint(Global<T> tensor, uint32_t tag, uint32_t first, uint32_t count)",
    serving=Serving.ALONE,
)
def _dump(session: Session, tensor: Tensor, tag: int, count: int, first: int = 0) -> None:
    if not count:
        return
    machine = session.machine
    view, offset = locate(session, tensor.moved(first * tensor.itemsize))
    values, marks = machine.load(
        (view.buffer, offset), contiguous(numpy_dtype(tensor.dtype), (count,), 1)
    )
    shown = ("?" if marks is not None and marks[i] else str(v) for i, v in enumerate(values))
    heading = f"DumpTensor {tag}, {tensor.dtype}, {machine.position()}"
    machine.print(f"{heading}: [{', '.join(shown)}]\n")


@immediate("Lists", "opbuild::LackShape()", serving=Serving.ALONE)
def _lack_shape(session: Session) -> None:
    raise Fault("bad-argument", "GetDesc writes the shape to an array: call SetShapeAddr first")


@immediate("Debugging", "GetSystemCycle() -> int64_t", serving=Serving.ALONE)
def _system_cycle(session: Session) -> int:
    message = "the simulator keeps no time, so GetSystemCycle counts the core's instructions"
    session.machine.report("stand-in", "warning", "GetSystemCycle", message)
    return sum(session.machine.core.executed.values())


@immediate("Debugging", "FailAssertion(Word condition)", serving=Serving.ALONE)
def _fail_assertion(session: Session, condition: Value) -> None:
    raise Fault("crash", f"assertion failed: {_text(condition.get())}")


@immediate("Debugging", "opbuild::NotModelled(Word what)", serving=Serving.ALONE)
def _not_modelled(session: Session, what: Value) -> None:
    raise Fault("unsupported", f"{_text(what.get())} is not modelled")


@immediate("Debugging", "Trap()", "::trap()", serving=Serving.ALONE)
def _trap(session: Session) -> None:
    raise Fault("crash", "the kernel called Trap")
