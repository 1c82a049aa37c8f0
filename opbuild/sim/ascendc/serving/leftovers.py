"""Finds state that a core leaves for the next kernel: raised flags, and modes that are still on."""

from collections.abc import Iterable

from opbuild.model.diagnostic import Severity
from opbuild.sim.ascendc.bridge import wire
from opbuild.sim.ascendc.serving.data_cache import flush_at_end
from opbuild.sim.ascendc.serving.flags import flag_name
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.machine.faults import Site

_PARTNERS = {"SetFlag": "WaitFlag", "EnQue": "DeQue"}


def check_leftovers(session: Session, ended: Iterable[wire.Core]) -> None:
    """For the cores of the running group. They share all their state but the mask."""
    machine = session.machine
    flush_at_end(session)

    def report(site: Site, severity: Severity, subject: str, message: str, core: int) -> None:
        machine.findings.add("leftover-state", severity, site, subject, f"{message} (core {core})")

    for flag, pending in session.core.flags.items():
        if pending:
            (_, site, call), name = pending[-1], flag_name(*flag)
            message = (
                f"{call} sets {name}, and no {_PARTNERS.get(call, 'wait')} takes it; the next "
                "kernel on this core finds the flag set, and can hang or skip a wait"
            )
            report(site, "error", name, message, machine.core.index)
    if machine.core.atomic is not None:
        message = (
            "the kernel ends in this atomic mode, which a later kernel with no TPipe inherits; "
            "call SetAtomicNone"
        )
        report(session.core.atomic_site, "warning", "atomic", message, machine.core.index)
    for core in ended:
        is_counter = core.mask[0]
        if is_counter:
            message = (
                "the kernel ends with the mask in counter mode, which a later kernel can inherit; "
                "call SetMaskNorm"
            )
            report(core.counter_site, "warning", "mask", message, core.index)
