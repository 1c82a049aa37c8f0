"""The flags between the pipes of a core, which the author's calls and the queues share.

An event is the name of a `HardEvent`, and each of its IDs is one flag. A TPipe hands out the lowest
ID that is not taken. It does not know of an ID that the author sets without asking for it.
"""

from opbuild.sim.ascendc.serving.core import Pool, Raised
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.machine.checks.order import PIPES
from opbuild.sim.machine.faults import Fault

# The source and the target pipe of each event of a vector core.
EVENT_PIPES = {
    f"{source}_{target}": (PIPES.index(source), PIPES.index(target))
    for source in PIPES
    for target in PIPES
}


def flag_name(event: str, number: int) -> str:
    return f"flag {number} of {event}"


def take_id(pipe: Pool, event: str) -> int:
    taken = pipe.taken_ids.get(event, 0)
    number = (~taken & (taken + 1)).bit_length() - 1
    if number >= pipe.id_count:
        raise Fault(
            "bad-argument",
            f"all {number} event IDs of {event} are taken. AllocEventID holds one until "
            "ReleaseEventID, EnQue until DeQue, and FreeTensor until that buffer's next "
            "AllocTensor or the queue's FreeAllEvent",
        )
    pipe.taken_ids[event] = taken | 1 << number
    return number


def release_id(pipe: Pool, event: str, number: int) -> None:
    pipe.taken_ids[event] = pipe.taken_ids.get(event, 0) & ~(1 << number)


def set_flag(session: Session, event: str, number: int, call: str) -> None:
    raised = session.order.signal(EVENT_PIPES[event][0]), session.machine.site, call
    pending = session.core.flags.setdefault((event, number), [])
    if pending:
        _report_second_set(session, flag_name(event, number), pending[-1], call)
    pending.append(raised)


def wait_flag(session: Session, event: str, number: int, call: str) -> None:
    """It takes the oldest setting of the flag, whoever that was meant for."""
    pending = session.core.flags.get((event, number))
    if not pending:
        problem = f"{flag_name(event, number)} has not been set"
        raise Fault("deadlock", f"{call} waits for ever: {problem}")
    session.order.wait(EVENT_PIPES[event][1], pending.pop(0)[0])


def _report_second_set(session: Session, name: str, earlier: Raised, call: str) -> None:
    machine, (_, earlier_site, earlier_call) = session.machine, earlier
    line = machine.findings.mention(earlier_site, machine.site)
    if call == earlier_call == "SetFlag":
        message = (
            f"{name} is set again before any WaitFlag has taken it from {line}, which can hang the "
            "core; AllocEventID gives each flag an ID of its own"
        )
        machine.report("missing-sync", "error", name, message)
        return
    message = (
        f"{call} sets {name}, which {earlier_call} has set at {line} and nothing has awaited yet, "
        "so a wait can end too early; beside queues, take IDs from AllocEventID"
    )
    machine.report("event-collision", "warning", name, message)
