"""The library's elementwise functions, each with and without a count and a scratch tensor."""

from functools import partial
from itertools import product
from typing import Any

from opbuild.sim.ascendc.api.arithmetic import over_count
from opbuild.sim.ascendc.bridge.arguments import Local
from opbuild.sim.ascendc.bridge.table import Action, declare
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.machine.instructions.library_functions import UNARY

FAMILY = "Library mathematics"
SCRATCH = ("", ", Local<uint8_t> scratch")
# These the library computes with no working space.
_NO_SCRATCH = ("Log", "Silu", "Swish", "vmins", "vmaxs")
_IN_PLACE = ("Gelu", "FasterGelu", "Round", "Trunc", "vexp", "vaxpy", "vmins", "vmaxs")


def check_scratch(session: Session, call: str, scratch: Local | None) -> None:
    """Without a scratch tensor, a library call works in what the buffers leave free."""
    if scratch is None and not session.free_bytes:
        message = f"{call} needs working space, and the buffers leave none of the unified buffer"
        session.machine.report("ub-overflow", "warning", call, message)


def _function(
    name: str,
    session: Session,
    dst: Local,
    count: int | None = None,
    scratch: Local | None = None,
    **given: Any,
) -> Action:
    sources = [source for source in given.values() if isinstance(source, Local)]
    if name not in _IN_PLACE and any(source[:2] == dst[:2] for source in sources):
        message = f"the documentation forbids {name.split()[0]} to overwrite its source"
        session.machine.report("overlap", "warning", name, message)
    if name not in _NO_SCRATCH:
        check_scratch(session, name, scratch)
    return over_count(name, session, sources[0].size if count is None else count, dst=dst, **given)


def _declare(call: str, sources: str, name: str = "", options: str = "") -> None:
    for scratch, count in product(SCRATCH, ("", ", uint32_t count")):
        declare(
            f"<T, bool reuses = false{options}> {call}(Local<T> dst, {sources}{scratch}{count})",
            partial(_function, name or call),
            FAMILY,
        )


for _name in UNARY:
    _declare(_name, "Local<T> src", options=", bool fast = false" if "Gelu" in _name else "")
for _name in ("Power", "Xor", "Fmod"):
    _declare(_name, "Local<T> src0, Local<T> src1")
_declare("Power", "Local<T> src, T scalar", "Power with a scalar exponent")
_declare("Power", "T scalar, Local<T> src", "Power with a scalar base")
for _scratch, (_call, _name) in product(SCRATCH, (("ClampMax", "vmins"), ("ClampMin", "vmaxs"))):
    declare(
        f"""<T, bool reuses = false> {_call}(Local<T> dst, Local<T> src{_scratch}, T scalar,
        uint32_t count)""",
        partial(_function, _name),
        FAMILY,
    )
for _scratch in SCRATCH:
    declare(
        f"""<T, uint8_t terms, bool reuses = false> Exp(Local<T> dst, Local<T> src{_scratch},
        uint32_t count)""",
        partial(_function, "vexp"),
        FAMILY,
    )
declare(
    """<T, U, bool reuses = false> Axpy(Local<T> dst, Local<U> src, U scalar,
    Local<uint8_t> scratch, uint32_t count)""",
    partial(_function, "vaxpy"),
    FAMILY,
)
declare(
    "<T, bool reuses = false> Swish(Local<T> dst, Local<T> src, uint32_t count, T scalar)",
    partial(_function, "Swish"),
    FAMILY,
)
