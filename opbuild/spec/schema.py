"""Checks data against the JSON Schemas, and words each violation for the author."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import jsonschema_rs
from jsonschema_rs import ValidationErrorKind as Kind

from opbuild.model.diagnostic import closest, suggest
from opbuild.model.record import Record

SCHEMA_FOLDER = Path(__file__).parents[1] / "schemas"

DataPath = tuple[str | int, ...]

_TYPE_WORDS = {
    "object": "a mapping",
    "array": "a list",
    "string": "text",
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
    "null": "nothing",
}


class Violation(Record, frozen=True):
    code: str
    # For a missing key, the last step leads nowhere.
    path: DataPath
    message: str
    hint: str
    is_about_key: bool = False
    # The key or value that was most likely meant.
    correction: str | None = None


def violations(schema: str, data: Any) -> list[Violation]:
    validator = _validator(schema)
    if validator.is_valid(data):
        return []
    found = [v for error in validator.iter_errors(data) for v in _explain(schema, data, error)]
    misspelt = {(*v.path[:-1], v.correction) for v in found if v.code == "unknown-key"}
    return [v for v in found if not (v.code == "missing-key" and v.path in misspelt)]


@cache
def _document(name: str) -> Any:
    return json.loads((SCHEMA_FOLDER / name).read_bytes())


@cache
def _validator(schema: str) -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for(
        _document(f"{schema}.schema.json"),
        retriever=lambda uri: _document(uri.rpartition("/")[2]),
    )


def _explain(schema: str, data: Any, error: jsonschema_rs.ValidationError) -> Iterator[Violation]:
    path = _typed_path(data, error.instance_path)
    rule, description = _rule_at(schema, error.evaluation_path[:-1])
    subject = next((f"'{step}'" for step in reversed(path) if isinstance(step, str)), "the file")
    match error.kind:
        case Kind.AdditionalProperties(unexpected):
            for key in unexpected:
                yield _unknown_key(path, key, rule, error.instance)
        case Kind.Required(key):
            hint = rule["properties"][key].get("description", f"add '{key}'")
            yield Violation("missing-key", (*path, key), f"{subject} lacks '{key}'", hint, True)
        case Kind.PropertyNames(inner):
            name = str(inner.instance)
            message = f"'{name}' is not a valid name"
            yield Violation("bad-name", (*path, name), message, description, True)
        case Kind.Enum(options):
            word, known = str(error.instance), [str(option) for option in options]
            message = f"{subject} cannot be '{word}'"
            hint = suggest(word, known)
            yield Violation("unknown-value", path, message, hint, False, closest(word, known))
        case Kind.Type(types):
            wanted = " or ".join(word for name, word in _TYPE_WORDS.items() if name in types)
            message = f"{subject} must be {wanted}, not {_describe(error.instance)}"
            yield Violation("wrong-type", path, message, description)
        case Kind.Pattern():
            yield Violation(
                "bad-name", path, f"{subject} cannot be '{error.instance}'", description
            )
        case Kind.MinLength() | Kind.MinItems() if not error.instance:
            yield Violation("bad-value", path, f"{subject} is empty", description)
        case _:
            yield Violation("bad-value", path, f"{subject}: {error.message}", description)


def _unknown_key(path: DataPath, key: str, rule: Any, mapping: Any) -> Violation:
    number = key[len(key.rstrip("0123456789")) :].lstrip("0") or "0"
    numbered = [stem + number for stem in rule.get("x-numbered-keys", ())]
    known = [*rule.get("properties", {}), *numbered]
    meant = closest(key, known)
    correction = None if meant in mapping else meant
    message = f"unknown key '{key}'"
    return Violation("unknown-key", (*path, key), message, suggest(key, known), True, correction)


def _typed_path(data: Any, steps: list[str | int]) -> DataPath:
    """The validator cannot tell the key "1" from the index 1."""
    path: list[str | int] = []
    for step in steps:
        path.append(str(step) if isinstance(data, dict) else int(step))
        data = data[path[-1]]
    return tuple(path)


def _rule_at(schema: str, steps: list[str | int]) -> tuple[Any, str]:
    """The part of the schema that `steps` lead to, and the nearest description on the way."""
    document = rule = _document(f"{schema}.schema.json")
    description = ""
    for step in steps:
        if step == "$ref":
            file, _, pointer = rule["$ref"].partition("#/$defs/")
            document = _document(file) if file else document
            rule = document["$defs"][pointer]
        else:
            rule = rule[step]
        if isinstance(rule, dict) and isinstance(rule.get("description"), str):
            description = rule["description"]
    return rule, description


def _describe(value: Any) -> str:
    if value is None:
        return "empty"
    if isinstance(value, dict | list):
        return _TYPE_WORDS["object" if isinstance(value, dict) else "array"]
    return f"'{value}'" if isinstance(value, str) else json.dumps(value)
