"""Reads msopgen's IR JSON, in its standard and its MindSpore dialect."""

import re
from typing import Any, cast, get_args

from opbuild.importers.draft import EVERY_SOC, Draft, StatedSignature
from opbuild.importers.dtype_groups import IR_GROUPS
from opbuild.importers.file_names import loose_name
from opbuild.importers.json_file import JsonFile, read_json
from opbuild.importers.source_tree import ImportedTree
from opbuild.model.diagnostic import Location, suggest
from opbuild.model.dtypes import canonical_dtype
from opbuild.model.info import InfoEntry
from opbuild.model.prototype import ATTR_TYPES, Attr, Input, Output, Prototype, TensorKind
from opbuild.spec.attr_values import from_info_text, to_info_text
from opbuild.spec.vocabulary import read_dtype, read_format

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_MINDSPORE_PAIR = re.compile(r"(BOOL|([IUF])(\d+))_(\w+)")
_MINDSPORE_KINDS = {"I": "int", "U": "uint", "F": "float"}
_MINDSPORE_LAYOUTS = {
    "None": "ND",
    "Default": "ND",
    "5HD": "NC1HWC0",
    "FracZ": "FRACTAL_Z",
    "FracNZ": "FRACTAL_NZ",
    "FracZNLSTM": "FRACTAL_ZN_LSTM",
}
_ATTR_SPELLINGS = {
    loose_name(word): name for name, spelling in ATTR_TYPES.items() for word in (name, spelling)
}

_Object = dict[str, Any]


def ir_operators(tree: ImportedTree) -> list[Draft]:
    files = [file for file in tree.files if file.lower().endswith(".json")]
    if len(tree.files) > 1:
        files = [file for file in files if _looks_like_ir(tree.text(file))]
    documents = filter(None, (read_json(tree, file) for file in files))
    return [draft for document in documents for draft in _read_ir(tree, document)]


def _looks_like_ir(text: str) -> bool:
    return '"op"' in text and '_desc"' in text and '"case_name"' not in text


def _read_ir(tree: ImportedTree, document: JsonFile) -> list[Draft]:
    drafts = []
    for item in document.data if isinstance(document.data, list) else [document.data]:
        op_type = item.get("op") if isinstance(item, dict) else None
        if isinstance(op_type, str) and _NAME.fullmatch(op_type.strip()):
            drafts.append(_Reader(tree, document, op_type.strip()).draft(item))
        else:
            at = document.locate(str(op_type or "op"))
            hint = 'each object needs "op", a name of letters, digits and underscores'
            tree.report("bad-name", at, f"{op_type!r} is not an operator's type", hint)
    return drafts


class _Reader:
    def __init__(self, tree: ImportedTree, document: JsonFile, op_type: str) -> None:
        self._tree = tree
        self._document = document
        self._op_type = op_type

    def draft(self, item: _Object) -> Draft:
        at = self._at()
        inputs, outputs = self._named(item, "input_desc"), self._named(item, "output_desc")
        prototype = Prototype(
            inputs=tuple(Input(name, at, self._kind(name, each)) for name, each in inputs.items()),
            outputs=tuple(
                Output(name, at, self._kind(name, each), alias=name if name in inputs else None)
                for name, each in outputs.items()
            ),
            attrs=tuple(self._attr(*pair) for pair in self._named(item, "attr").items()),
        )
        tensors = {
            f"{side}{index}": (f"{side}_desc", name, fields)
            for side, named in (("input", inputs), ("output", outputs))
            for index, (name, fields) in enumerate(named.items())
        }
        return Draft(
            self._op_type, at, {EVERY_SOC: self._entry(tensors)}, StatedSignature(prototype)
        )

    def _at(self, *words: str) -> Location:
        return self._document.locate(self._op_type, *words)

    def _named(self, item: _Object, key: str) -> dict[str, _Object]:
        listed = item.get(key) or []
        named: dict[str, _Object] = {}
        for fields in listed if isinstance(listed, list) else [listed]:
            name = str(fields.get("name") or "").strip() if isinstance(fields, dict) else ""
            if not _NAME.fullmatch(name):
                message = f"an item of {key} has no usable name"
                hint = 'each is an object whose "name" has letters, digits and underscores'
                self._tree.report("bad-name", self._at(key, name), message, hint)
            elif named.setdefault(name, fields) is not fields:
                self._tree.report(
                    "duplicate-key", self._at(key, name), f"{key} has '{name}' twice", "rename one"
                )
        return named

    def _kind(self, name: str, fields: _Object) -> TensorKind:
        word = str(fields.get("param_type") or "required").strip().lower()
        if word in get_args(TensorKind):
            return cast(TensorKind, word)
        at, hint = self._at(name, "param_type"), suggest(word, get_args(TensorKind))
        self._tree.report("bad-value", at, f"unknown param_type '{word}'", hint)
        return "required"

    def _entry(self, tensors: dict[str, tuple[str, str, _Object]]) -> InfoEntry:
        """A list of one item is repeated to the length of the others."""
        lists = {group: self._lists(*tensor) for group, tensor in tensors.items()}
        width = max((len(words) for each in lists.values() for words in each.values()), default=1)
        entry: InfoEntry = {}
        for group, (side, name, _) in tensors.items():
            for key, words in lists[group].items():
                if len(words) not in (1, width):
                    message = f"{name} lists {len(words)} {key}s, but the longest list has {width}"
                    hint = "position i of every type and format list is one supported combination"
                    self._tree.report("column-count", self._at(side, name), message, hint)
                entry.setdefault(group, {})[key] = ",".join((words * width)[:width])
        return entry

    def _lists(self, side: str, name: str, fields: _Object) -> dict[str, list[str]]:
        reading = self._tree.reading
        dtypes, formats = [], []
        for word in _words(fields.get("type")):
            at = self._at(side, name, word)
            if pair := _MINDSPORE_PAIR.fullmatch(word):
                dtype = f"{_MINDSPORE_KINDS[pair[2]]}{pair[3]}" if pair[2] else "bool"
                dtypes.append(read_dtype(reading, dtype, at))
                formats.append(read_format(reading, _MINDSPORE_LAYOUTS.get(pair[4], pair[4]), at))
            else:
                group = None if canonical_dtype(word) else IR_GROUPS.get(word.lower())
                dtypes += group or [read_dtype(reading, word, at)]
        if not dtypes:
            hint = 'add one, as in "type": ["fp16"]'
            self._tree.report("missing-key", self._at(side, name), f"{name} has no type", hint)
        for word in () if formats else _words(fields.get("format")):
            formats.append(read_format(reading, word, self._at(side, name, word)))
        return {"dtype": dtypes or ["float16"], "format": formats or ["ND"]}

    def _attr(self, name: str, fields: _Object) -> Attr:
        word, at = str(fields.get("type", "")).strip(), self._at("attr", name)
        attr_type = _ATTR_SPELLINGS.get(loose_name(word))
        if attr_type is None:
            message = f"unknown attribute type '{word}'"
            self._tree.report("bad-value", at, message, suggest(word, ATTR_TYPES))
            return Attr(name, "int", at)
        given = fields.get("default_value")
        is_absent = given is None or (given == "" and attr_type != "string")
        default = None if is_absent else _default(attr_type, given)
        if default is None and not is_absent:
            message = f"attribute '{name}' needs a value of type {attr_type}, not {given!r}"
            place = self._at("attr", name, "default_value")
            self._tree.report("attr-type", place, message, "mend the default or the type")
        is_optional = self._kind(name, fields) == "optional"
        required = not is_optional and ("param_type" in fields or default is None)
        return Attr(name, attr_type, at, required, None if required else default)


def _default(attr_type: str, given: Any) -> Any:
    """Real files give a default as a JSON value, or as text in the syntax of JSON or C++."""
    if isinstance(given, list) and attr_type.startswith("list_"):
        items = [_default(attr_type.removeprefix("list_"), item) for item in given]
        return None if None in items else items
    is_whole = attr_type == "int" and isinstance(given, float) and given.is_integer()
    text = to_info_text(int(given) if is_whole else given)
    if attr_type == "string":
        return None if "\ufffd" in text else text
    return from_info_text(attr_type, text.replace("{", "[").replace("}", "]"))


def _words(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    words = (word.strip() for item in items if item for word in str(item).split(","))
    return list(filter(None, words))
