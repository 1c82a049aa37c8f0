"""Reads the lists of what the vendor's headers declare, and since which release.

A list has a section for each release, such as `[8.5, not 8.1]`. In it, `heading: word word` gives
the words under one heading, and indented lines continue it.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from opbuild.model.releases import Number, parse_release

_SECTION = re.compile(r"^\[([\d.]+)(?:, not ([\d.]+))?\]$", re.MULTILINE)
_ENTRY = re.compile(r"^([a-z].*?):\s(.*(?:\n .*)*)", re.MULTILINE)


class Arrival(NamedTuple):
    """The releases between these two were not seen, so they may have the word."""

    first_with: Number
    last_without: Number

    def is_missing_in(self, cann: Number) -> bool:
        return cann <= self.last_without


class NameList:
    def __init__(self, file: Path) -> None:
        self._file = file

    @cached_property
    def headings(self) -> dict[str, dict[str, Arrival]]:
        found: dict[str, dict[str, Arrival]] = {}
        for arrival, text in self._sections():
            for heading, words in _ENTRY.findall(text):
                found.setdefault(heading, {}).update(dict.fromkeys(words.split(), arrival))
        return found

    def under(self, heading: str) -> dict[str, Arrival]:
        return self.headings.get(heading, {})

    def missing_in(self, cann: Number) -> set[str]:
        """The words that this release has under no heading."""
        listed = [pair for words in self.headings.values() for pair in words.items()]
        present = {word for word, arrival in listed if not arrival.is_missing_in(cann)}
        return {word for word, _ in listed} - present

    def _sections(self) -> Iterator[tuple[Arrival, str]]:
        parts = _SECTION.split(self._file.read_text())[1:]
        for first_with, last_without, text in zip(*(parts[i::3] for i in range(3)), strict=True):
            yield Arrival(_number(first_with), _number(last_without)), text


def _number(text: str | None) -> Number:
    return parse_release(text or "") or (0, 0)
