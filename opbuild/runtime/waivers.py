"""Which findings an `allow:` list or a comment waives."""

from opbuild.model.operator import Operator
from opbuild.model.project import Settings


class Waivers:
    def __init__(self, settings: Settings, operator: Operator) -> None:
        self._codes = {*settings.allow, *operator.allow}
        self._places = {waiver.place for waiver in operator.waivers}

    def may_cover(self, code: str) -> bool:
        return code in self._codes or any(place[0] == code for place in self._places)

    def cover(self, place: tuple[str, str, int], severity: str, *, completed: bool) -> bool:
        """`place` is a finding's code, file and line. An error counts unless the run completed."""
        is_named = place[0] in self._codes or place in self._places
        return is_named and (severity == "warning" or (severity == "error" and completed))
