"""Reads a JSON case file, so that any value in it can be pointed at."""

import json
import os.path
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from opbuild.model.diagnostic import Finding, Location, closest
from opbuild.spec.vendor_tests import looks_like_msopst
from opbuild.testing.failure import CaseFailure

MAX_FILE_BYTES = 64 * 2**20

_BETWEEN_VALUES = re.compile(r"[ \t\r\n,:]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class Value:
    """A part of one case. Its line is worked out only when it is needed."""

    data: Any
    # Where the case starts, and its text.
    start: Location
    text: str
    path: tuple[str | int, ...] = ()

    @property
    def location(self) -> Location:
        """Of the value, or of the nearest one around it that the file holds."""
        offset = 0
        for step in self.path:
            places = {key: begin for key, begin, _ in _members(self.text, offset)}
            if step not in places:
                break
            offset = places[step]
        return Location(self.start.file, self.start.line + self.text.count("\n", 0, offset))

    @property
    def key(self) -> str:
        return next((step for step in reversed(self.path) if isinstance(step, str)), "the case")

    def get(self, key: str) -> "Value":
        """Its data is None if the key is missing."""
        fields = self.data if isinstance(self.data, dict) else self.typed(dict, "an object")
        return replace(self, data=fields.get(key), path=(*self.path, key))

    def items(self) -> list["Value"]:
        items = enumerate(self.typed(list, "a list"))
        return [replace(self, data=item, path=(*self.path, index)) for index, item in items]

    def typed(self, kind: Any, wanted: str) -> Any:
        try:
            return msgspec.convert(self.data, kind)
        except msgspec.ValidationError:
            if self.data is None:
                raise self.mistake(f"{self.key} is missing; it must be {wanted}") from None
            shown = json.dumps(self.data, ensure_ascii=False, default=repr)[:60]
            raise self.mistake(f"{self.key} must be {wanted}, not {shown}") from None

    def beside(self, relative: str) -> str:
        """The project's name for a file that the case names."""
        folder = os.path.dirname(self.start.file)
        return os.path.normpath(os.path.join(folder, relative.replace("\\", "/")))

    def mistake(self, message: str) -> CaseFailure:
        return CaseFailure("bad-case", self.location, message)

    def misspelt_keys(self, known: frozenset[str]) -> Iterator[Finding]:
        """Other unknown keys are common, since the vendor's editors add their own."""
        for key in self.typed(dict, "an object"):
            match = None if key in known else closest(key, known)
            if match and match not in self.data:
                at, message = self.get(key).location, f"'{key}' is not read; is it '{match}'?"
                yield Finding("unknown-key", "warning", at.file, at.line, message)


def read_case_file(root: Path, file: str) -> list[Value]:
    """Nothing if it is some other JSON file. Raises CaseFailure."""
    try:
        with open(root / file, "rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        message = f"cannot read the file: {error.strerror}"
        raise CaseFailure("unreadable", Location(file), message) from error
    if not looks_like_msopst(content):
        return []
    if len(content) > MAX_FILE_BYTES:
        message = f"the file is larger than {MAX_FILE_BYTES // 2**20} MiB; keep data in .bin files"
        raise CaseFailure("limit", Location(file), message)

    text, data = _parse(file, content)
    if not isinstance(data, list):
        if isinstance(data, dict) and "case_name" in data:
            raise CaseFailure("bad-case", Location(file), "a case file is a list: put [ ] round it")
        return []
    cases, line, counted = [], 1, 0
    for item, (_, begin, end) in zip(data, _members(text, text.index("[")), strict=True):
        line, counted = line + text.count("\n", counted, begin), begin
        if not (isinstance(item, dict) and "compile_flag" in item):
            cases.append(Value(item, Location(file, line), text[begin:end]))
    return cases


def _parse(file: str, content: bytes) -> tuple[str, Any]:
    try:
        text = content.decode(json.detect_encoding(content))
        # Lines are counted as editors count them.
        text = re.sub(r"\r\n?", "\n", text)
        return text, json.loads(text)
    except UnicodeDecodeError as error:
        at = Location(file, content.count(b"\n", 0, error.start) + 1)
        raise CaseFailure("encoding", at, "the file is not UTF-8; save it as UTF-8") from error
    except json.JSONDecodeError as error:
        at = Location(file, error.lineno, error.colno)
        message = f"{error.msg}; JSON has double quotes, no comments and no trailing commas"
        raise CaseFailure("syntax", at, message) from error
    except (RecursionError, ValueError) as error:
        raise CaseFailure("limit", Location(file), "a value is too deep or too long") from error


def _members(text: str, offset: int) -> Iterator[tuple[str | int, int, int]]:
    """The key or index, start and end of each value in the valid object or list at `offset`."""

    def skip(position: int) -> int:
        gap = _BETWEEN_VALUES.match(text, position)
        return gap.end() if gap else position

    if text[offset] not in "{[":
        return
    is_object, index = text[offset] == "{", 0
    offset = skip(offset + 1)
    while text[offset] not in "}]":
        key: str | int = index
        if is_object:
            key, end = _DECODER.raw_decode(text, offset)
            offset = skip(end)
        _, end = _DECODER.raw_decode(text, offset)
        yield key, offset, end
        offset, index = skip(end), index + 1
