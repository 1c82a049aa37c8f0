"""A JSON file whose values can be pointed at."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from opbuild.importers.source_tree import ImportedTree, line_at
from opbuild.model.diagnostic import Location


@dataclass(frozen=True)
class JsonFile:
    file: str
    text: str
    data: Any

    def locate(self, *words: str | None) -> Location:
        """Finds each word, as a key or a string, after the one before it."""
        offset = 0
        for word in filter(None, words):
            found = re.compile(rf'(?<=[", ]){re.escape(word)}\s*[",]').search(self.text, offset)
            offset = found.start() if found else offset
        return line_at(self.file, self.text, offset)


class _RepeatedKey(Exception):
    pass


def read_json(tree: ImportedTree, file: str) -> JsonFile | None:
    """None after reporting that the file is not JSON."""
    text = tree.text(file)
    try:
        return JsonFile(file, text, json.loads(text, object_pairs_hook=_distinct))
    except json.JSONDecodeError as error:
        at = Location(file, error.lineno, error.colno)
        if "\0" in text:
            tree.report(
                "encoding", at, "the file is not UTF-8", "it may be UTF-16; save it as UTF-8"
            )
        else:
            tree.report("syntax", at, error.msg, "JSON has no comments and no trailing commas")
    except _RepeatedKey as error:
        [key] = error.args
        at = line_at(file, text, max(text.rfind(f'"{key}"'), 0))
        tree.report("duplicate-key", at, f"'{key}' is given twice in one object", "keep one")
    except (RecursionError, ValueError):
        tree.report("limit", Location(file), "a value is too deep or too long", "simplify the file")
    return None


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        counts = Counter(key for key, _ in pairs)
        raise _RepeatedKey(next(key for key in found if counts[key] > 1))
    return found
