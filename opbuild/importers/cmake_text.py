"""The commands of a CMake file, as far as they can be known without running CMake."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

_TOKEN = re.compile(r'#\[\[.*?\]\]|#[^\n]*|[()]|(?:"(?:\\.|[^"\\])*"|\\.|[^\s()#"])+', re.DOTALL)
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_CHOICE = re.compile(r"\$<IF:\$<BOOL:\$\{(\w+)\}>,([^,<>]*),([^,<>]*)>")
_SOC = re.compile(r"(?:ascend\d|kirin|mc\d)\w*", re.IGNORECASE)
_COMPARISONS = {"STREQUAL", "MATCHES", "IN_LIST"}
# As they are when one of the vendor's repositories is built for use.
_SWITCHES = {
    "BUILD_OPEN_PROJECT": True,
    "BUILD_WITH_INSTALLED_DEPENDENCY_CANN_PKG": True,
    "BUILD_OPS_RTY_KERNEL": False,
    "ENABLE_TEST": False,
}
_OTHER_BLOCKS = ("foreach", "while", "function", "macro")

# None where only CMake could tell.
Truth = bool | None


class Command(NamedTuple):
    name: str
    words: list[str]
    is_certain: bool

    def values_of(self, keyword: str) -> list[str]:
        """The words after a keyword, up to the next word in capitals."""
        if keyword not in self.words:
            return []
        rest = self.words[self.words.index(keyword) + 1 :]
        ends = (i for i, word in enumerate(rest) if re.fullmatch("[A-Z_]{4,}", word) and i)
        return rest[: next(ends, len(rest))]


def commands(
    text: str, variables: dict[str, list[str]], is_target: Callable[[str], bool]
) -> Iterator[Command]:
    """Those that may run. `is_target` says whether a name is that of the SoC that is built for."""
    # For each open block: whether this branch runs, and whether an earlier one has.
    blocks: list[tuple[Truth, Truth]] = []
    for name, written in _calls(text):
        words = [each for word in written for each in _expanded(word, variables)]
        if name == "if":
            blocks.append((_truth(words, is_target), False))
        elif name in ("elseif", "else") and blocks:
            is_taken = _any([*blocks.pop()])
            own = _truth(words, is_target) if name == "elseif" else True
            blocks.append((_all([own, _not(is_taken)]), is_taken))
        elif name in _OTHER_BLOCKS:
            blocks.append((None, False))
        elif name.removeprefix("end") in ("if", *_OTHER_BLOCKS):
            del blocks[-1:]
        elif (runs := _all([each for each, _ in blocks])) is not False:
            if words:
                _assign(variables, name, words, is_certain=bool(runs))
            yield Command(name, words, bool(runs))


def _assign(
    variables: dict[str, list[str]], command: str, words: list[str], *, is_certain: bool
) -> None:
    if command == "list" and words[0] == "APPEND" and words[1:]:
        name, values = words[1], [*variables.get(words[1], ()), *words[2:]]
    elif command == "set" and "CACHE" not in words:
        name, values = words[0], words[1:]
    elif command == "get_filename_component" and words[2:] in (["ABSOLUTE"], ["REALPATH"]):
        name, values = words[0], words[1:2]
    else:
        return
    if is_certain:
        variables[name] = values
    else:
        variables.pop(name, None)


@cache
def _calls(text: str) -> list[tuple[str, list[str]]]:
    calls: list[tuple[str, list[str]]] = []
    name, depth = "", 0
    for token in _TOKEN.findall(text):
        if token.startswith("#"):
            continue
        depth -= token == ")" and depth > 0
        if depth:
            calls[-1][1].append(token)
        elif token == "(":
            calls.append((name.lower(), []))
        depth += token == "("
        name = token
    return calls


def _expanded(word: str, variables: dict[str, list[str]]) -> list[str]:
    """A variable that is not known stays as it is written."""
    if word[0] == word[-1] == '"':
        word = word[1:-1].replace('\\"', '"')
    word = _CHOICE.sub(_chosen, word)
    text = _VARIABLE.sub(lambda used: ";".join(variables.get(used[1], [used[0]])), word)
    return text.split(";")


def _chosen(choice: re.Match[str]) -> str:
    switch, if_on, if_off = choice.groups()
    return choice[0] if switch not in _SWITCHES else if_on if _SWITCHES[switch] else if_off


def _truth(words: list[str], is_target: Callable[[str], bool]) -> Truth:
    if "(" in words:
        return None
    for operator, combine in (("OR", _any), ("AND", _all)):
        if operator in words:
            position = words.index(operator)
            sides = (words[:position], words[position + 1 :])
            return combine([_truth(side, is_target) for side in sides])
    if words[:1] == ["NOT"]:
        return _not(_truth(words[1:], is_target))
    socs = list(filter(_SOC.fullmatch, words))
    if len(words) == 3 and words[1] in _COMPARISONS and len(socs) == 1:
        return is_target(socs[0])
    return _SWITCHES.get(" ".join(words))


def _not(value: Truth) -> Truth:
    return None if value is None else not value


def _all(values: list[Truth]) -> Truth:
    return False if False in values else None if None in values else True


def _any(values: list[Truth]) -> Truth:
    return _not(_all(list(map(_not, values))))
