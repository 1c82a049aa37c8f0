"""What each task's last run read and wrote, from which follows whether it must run again."""

from pathlib import Path
from typing import Any, TypedDict, cast

from opbuild.store import places
from opbuild.store.state import read_state, write_state

RECORDS = f"{places.STATE}/steps"
# Ends the name of the record of a filtered or sharded run, which never stands for a full one.
PARTIAL = "~part"

Digested = dict[str, str]


class StepRecord(TypedDict):
    inputs: Digested
    # Inputs that showed only while the step ran.
    discovered: Digested
    outputs: Digested
    # The files inside input folders, where the step wants a change to be named exactly.
    listing: Digested
    value: Any
    # Why this run cannot be relied on, if it cannot.
    flaw: str | None
    # Why it ran.
    reasons: list[str]


def record_file(root: Path, name: str) -> Path:
    return root / RECORDS / f"{name}.json"


def read_record(root: Path, name: str) -> StepRecord | None:
    state = read_state(record_file(root, name))
    return cast(StepRecord, state) if state.keys() == StepRecord.__annotations__.keys() else None


def write_record(root: Path, name: str, record: StepRecord) -> None:
    write_state(record_file(root, name), dict(record))


def recorded_outputs(root: Path, name: str) -> Digested:
    """The files that a task wrote. opbuild deletes no others."""
    record = read_record(root, name)
    return record["outputs"] if record else {}


def write_void_record(root: Path, name: str, flaw: str, outputs: Digested) -> None:
    """One that makes the task run again, and still says which files are its own."""
    record = StepRecord(
        inputs={}, discovered={}, outputs=outputs, listing={}, value=None, flaw=flaw, reasons=[flaw]
    )
    write_record(root, name, record)


def recorded_names(root: Path) -> list[str]:
    return sorted(file.stem for file in (root / RECORDS).glob("*.json"))
