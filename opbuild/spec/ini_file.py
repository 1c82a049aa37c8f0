"""Reads the vendor's INI dialect: `[OpType]`, then `group.key=value` lines."""

import re
from functools import lru_cache

from opbuild.model.diagnostic import Location
from opbuild.model.info import InfoEntry
from opbuild.model.record import Record
from opbuild.spec.empty_values import is_incomplete, report_incomplete
from opbuild.spec.reading import Reading
from opbuild.spec.spelling import vendor_spelling

_SECTION = re.compile(r"\s*\[\s*([A-Za-z_]\w*)\s*\]\s*([#;].*)?", re.ASCII)
_SETTING = re.compile(r"\s*([\w-]+)\.(\w+)\s*=", re.ASCII)
_IGNORED = re.compile(r"\s*([#;].*)?")
# A comment follows a blank, outside quotes.
_BEFORE_COMMENT = re.compile(r"""(?:"[^"]*"|'[^']*'|[^#;]|(?<!\s)[#;])*+""")


class Section(Record, frozen=True):
    op_type: str
    entry: InfoEntry
    file: str
    lines: list[str]
    first_line: int

    @property
    def location(self) -> Location:
        return Location(self.file, self.first_line)

    def locate(self, group: str, key: str | None = None, word: str | None = None) -> Location:
        """Searches the text again: valid files, which are most, then pay nothing for positions."""
        for index in range(self.first_line, len(self.lines)):
            line = self.lines[index]
            setting = _parse_setting(line)
            if setting and setting[0] == group and key in (None, setting[1]):
                item = re.search(rf"[=,]\s*({re.escape(word)})\s*(,|$)", line) if word else None
                column = item.start(1) if item else len(line) - len(line.lstrip())
                return Location(self.file, index + 1, column + 1)
            if _SECTION.fullmatch(line):
                break
        return self.locate(group) if key else self.location


def parse_ini(reading: Reading, file: str, text: str) -> list[Section]:
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    sections: dict[str, Section] = {}
    current = Section("", {}, file, lines, 0)
    before_any_section = entry = current.entry
    mistakes = len(reading.diagnostics)
    for number, line in enumerate(lines, 1):
        if setting := _parse_setting(line):
            group, key, value, lacks_part = setting
            if lacks_part:
                report_incomplete(reading, f"{group}.{key}", value, Location(file, number))
            settings = entry.get(group)
            if settings is None:
                entry[group] = {key: value}
            elif key not in settings:
                settings[key] = value
            else:
                hint = f"it is also on line {current.locate(group, key).line}; keep one"
                message = f"'{group}.{key}' is given twice"
                reading.report("duplicate-key", Location(file, number), message, hint)
        elif header := _SECTION.fullmatch(line):
            current = Section(header[1], {}, file, lines, number)
            entry = current.entry
            first = sections.setdefault(current.op_type, current)
            if first is not current:
                message = f"[{current.op_type}] is given twice"
                hint = f"it is also on line {first.first_line}; keep one"
                reading.report("duplicate-section", current.location, message, hint)
        elif not _IGNORED.fullmatch(line):
            message = "this line is not a section, a setting or a comment"
            hint = "write [OpType], group.key=value, or start a comment with #"
            reading.report("syntax", Location(file, number), message, hint)

    is_header_broken = not sections and len(reading.diagnostics) > mistakes
    if (before_any_section or not sections) and not is_header_broken:
        at = Section("", {}, file, lines, 0).locate(next(iter(before_any_section), ""))
        hint = "start the file with the operator's type, such as [AddCustom]"
        reading.report("syntax", max(at, Location(file)), "a section must come first", hint)
    return list(sections.values())


@lru_cache(maxsize=2**16)
def _parse_setting(line: str) -> tuple[str, str, str, bool] | None:
    """The group, the key, the value, and whether that is incomplete."""
    match = _SETTING.match(line)
    if match is None:
        return None
    group, key = match[1], match[2]
    value = line[match.end() :]
    if ("#" in value or ";" in value) and (kept := _BEFORE_COMMENT.match(value)):
        value = kept[0]
    value = vendor_spelling(group, key, value.strip())
    return group, key, value, is_incomplete(group, key, value)
