"""Reads a YAML file into nodes that keep their positions, and refuses what is unsafe or unclear."""

import re
from typing import Any

import yaml
from yaml import MappingNode, ScalarNode, SequenceNode

from opbuild.model.diagnostic import Location
from opbuild.spec.node import START, Node, locate, plain_scalar, to_python
from opbuild.spec.quoting import quote_expressions
from opbuild.spec.reading import Reading

MAX_DEPTH = 32
MAX_VALUES = 200_000  # after aliases are expanded

# The C composer recurses. With fewer collections than this it cannot overflow its stack.
_SAFE_COLLECTIONS = 2000
_MAX_REPAIRS = 50
_LOOK_ALIKES = {
    "\t": "indent with spaces, not tabs",
    "\N{NO-BREAK SPACE}": "replace the no-break space here or on the line above with a plain one",
    "\N{IDEOGRAPHIC SPACE}": "replace the full-width space here or on the line above",
    "\N{FULLWIDTH COLON}": "after a key, type `: ` and not a full-width colon",
}
_AFTER_COMPREHENSION_COMMA = re.compile(r"\w+ in (zip|enumerate)\(")


class _Loader(yaml.CBaseLoader):
    """Skips tag resolution, which costs three Python calls a node and which nothing reads."""

    resolve = descend_resolver = ascend_resolver = "".format  # type: ignore[assignment]


class _Refused(yaml.MarkedYAMLError):
    """Valid YAML that is not read."""

    def __init__(self, code: str, problem: str, hint: str, mark: Any) -> None:
        super().__init__(problem=problem, problem_mark=mark)
        self.code = code
        self.hint = hint


def read_yaml(reading: Reading, file: str) -> tuple[Node, Any] | None:
    """The root, and its value."""
    text = reading.read_text(file)
    if text is None:
        return None
    for _ in range(_MAX_REPAIRS):
        try:
            root = compose(text)
            if type(root) is ScalarNode:
                return Node(file, root), to_python(root)
            return Node(file, root), _Normaliser(reading, file).data_of(root)
        except _Refused as error:
            reading.report(error.code, _place(file, error), str(error.problem), error.hint)
            return None
        except yaml.MarkedYAMLError as error:
            repaired = _repair(reading, text, _place(file, error), error)
            if repaired is None:
                return None
            text = repaired
        except yaml.reader.ReaderError as error:
            line = text.encode()[: error.position].count(b"\n") + 1
            hint = "remove the character; if the file is UTF-16, save it as UTF-8"
            reading.report("encoding", Location(file, line), error.reason, hint)
            return None
    return None


def compose(text: str) -> yaml.Node:
    if len(text) > _SAFE_COLLECTIONS and sum(map(text.count, "[{-?")) > _SAFE_COLLECTIONS:
        depth = 0
        for event in yaml.parse(text, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise _too_deep(event.start_mark)
    if "!" in text.replace("!=", ""):
        _refuse_tags(text)
    root: yaml.Node | None = yaml.compose(text, _Loader)
    return root or MappingNode("", [], START, START)


def _refuse_tags(text: str) -> None:
    """YAML takes the `!` of `! done` for a tag, and would drop it without a word."""
    for token in yaml.scan(text, _Loader):
        if isinstance(token, yaml.TagToken) and token.value[0] != "!!":
            problem = "YAML reads this `!` as a tag"
            raise _Refused(
                "syntax", problem, "write `not` for `!`, or quote the text", token.start_mark
            )


def _too_deep(mark: Any) -> _Refused:
    return _Refused("limit", f"values nest more than {MAX_DEPTH} deep", "simplify the file", mark)


def _place(file: str, error: yaml.MarkedYAMLError) -> Location:
    mark = error.problem_mark
    return Location(file, mark.line + 1, mark.column + 1) if mark else Location(file)


def _repair(reading: Reading, text: str, at: Location, error: yaml.MarkedYAMLError) -> str | None:
    """Reports the error. If quotes mend its line, gives the mended text so that reading goes on."""
    lines = text.split("\n")
    line = lines[at.line - 1] if at.line <= len(lines) else ""
    quoted = quote_expressions(line)
    if quoted != line:
        message = "YAML cuts this expression at its commas, colons and brackets"
        reading.report("quote-expression", at, message, f"write: {quoted.strip()}")
        lines[at.line - 1] = quoted
        return "\n".join(lines)

    message = str(error.problem)
    if error.context and error.context_mark:
        message += f" ({error.context} that starts on line {error.context_mark.line + 1})"
    # YAML often notices only on the line after the cause.
    nearby = "\n".join(lines[max(at.line - 2, 0) : at.line])
    hints = (hint for character, hint in _LOOK_ALIKES.items() if character in nearby)
    reading.report("syntax", at, message, next(hints, "check indentation, brackets and quotes"))
    return None


class _Normaliser:
    """Applies `<<` merges, drops repeated keys and enforces the limits, in place."""

    def __init__(self, reading: Reading, file: str) -> None:
        self._reading = reading
        self._file = file
        self._values = 0
        # A collection that aliases repeat is visited once for each depth: its data and its size.
        self._visited: dict[tuple[int, int], tuple[Any, int]] = {}

    def data_of(self, raw: Any, depth: int = 0) -> Any:
        """What `Node.value` gives. It is built on the way, since a second walk costs as much."""
        place = (id(raw), depth)
        known = self._visited.get(place)
        before = self._values
        self._values += known[1] if known else len(raw.value)
        if self._values > MAX_VALUES:
            problem = f"the file expands to more than {MAX_VALUES} values"
            raise _Refused("limit", problem, "simplify the file", raw.start_mark)
        if known:
            return known[0]
        if depth > MAX_DEPTH:
            raise _too_deep(raw.start_mark)

        read = self._mapping if type(raw) is MappingNode else self._list
        data = read(raw, depth + 1)
        self._visited[place] = (data, self._values - before)
        return data

    def _list(self, raw: SequenceNode, depth: int) -> list[Any]:
        return [
            _scalar(item, raw) if type(item) is ScalarNode else self.data_of(item, depth)
            for item in raw.value
        ]

    def _mapping(self, raw: MappingNode, depth: int) -> dict[str, Any]:
        data = {}
        for key, value in raw.value:
            item = _scalar(value, raw) if type(value) is ScalarNode else self.data_of(value, depth)
            if type(key) is ScalarNode:
                data[key.value] = item
        if len(data) == len(raw.value) and "<<" not in data:
            return data
        raw.value = self._distinct_pairs(raw.value)
        return dict(to_python(raw))

    def _distinct_pairs(self, pairs: list[tuple[yaml.Node, yaml.Node]]) -> list[Any]:
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in pairs:
            if type(key) is not ScalarNode:
                raise yaml.MarkedYAMLError(
                    problem="a key must be text", problem_mark=key.start_mark
                )
            if key.value == "<<":
                merged = _merged_pairs(value) | merged
            elif key.value in own:
                first_line = own[key.value][0].start_mark.line + 1
                message = f"'{key.value}' is given twice"
                hint = f"it is also on line {first_line}; keep one"
                self._reading.report("duplicate-key", locate(self._file, key), message, hint)
            else:
                own[key.value] = (key, value)
        return list((merged | own).values())


def _scalar(raw: ScalarNode, parent: yaml.CollectionNode) -> Any:
    if raw.style:
        return raw.value
    if "(" in raw.value and parent.flow_style:
        _check_not_cut(raw, in_list=type(parent) is SequenceNode)
    return plain_scalar(raw.value)


def _check_not_cut(scalar: yaml.Node, *, in_list: bool) -> None:
    text = scalar.value
    if text.count("(") > text.count(")"):
        raise yaml.MarkedYAMLError(problem="'(' is never closed", problem_mark=scalar.start_mark)
    if in_list and _AFTER_COMPREHENSION_COMMA.match(text):
        problem = "a comma cuts this comprehension"
        raise yaml.MarkedYAMLError(problem=problem, problem_mark=scalar.start_mark)


def _merged_pairs(value: yaml.Node) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    pairs: dict[str, tuple[yaml.Node, yaml.Node]] = {}
    for source in value.value if type(value) is SequenceNode else [value]:
        if type(source) is not MappingNode:
            raise yaml.MarkedYAMLError(problem="<< takes mappings", problem_mark=source.start_mark)
        for pair in source.value:
            pairs.setdefault(pair[0].value, pair)
    return pairs
