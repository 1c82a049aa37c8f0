"""Settings of the information library whose value is empty, or is a list with an empty item."""

from opbuild.model.diagnostic import Location
from opbuild.spec.reading import Reading
from opbuild.spec.spelling import FREE_TEXT_KEYS


def has_gap(value: str) -> bool:
    return ",," in f",{value},"


def is_incomplete(group: str, key: str, value: str) -> bool:
    """Built-in entries have empty defaults, and AI CPU tensors with an empty `type`."""
    if value:
        return key not in FREE_TEXT_KEYS and has_gap(value)
    return key != "defaultValue" and (key != "type" or group.startswith("attr"))


def report_incomplete(reading: Reading, setting: str, value: str, at: Location) -> None:
    problem, hint = "is empty", "give it a value, or remove the setting"
    if value:
        problem, hint = "has an empty item", "fill it in, or remove its comma"
    reading.report("bad-value", at, f"{setting} {problem}", hint)
