"""What a package holds. Users keep these, so every later release must read each format."""

from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from typing import Any

import msgspec

from opbuild.model.diagnostic import UserError
from opbuild.model.expression import Expression
from opbuild.model.operator import Operator
from opbuild.model.project import Project
from opbuild.model.prototype import Prototype, ShapeRule
from opbuild.model.releases import release_name
from opbuild.package.plugin_texts import mapping_texts

FORMAT = 1


# These records are a file format. They stay apart from the model, which is free to change.
class TensorInterface(msgspec.Struct, frozen=True):
    name: str
    kind: str
    alias: str | None = None


class AttrInterface(msgspec.Struct, frozen=True):
    name: str
    type: str
    required: bool
    default: Any
    values: tuple[Any, ...]


class Interface(msgspec.Struct, frozen=True):
    inputs: tuple[TensorInterface, ...]
    outputs: tuple[TensorInterface, ...]
    attrs: tuple[AttrInterface, ...]
    # The text of each shape rule, dtype rule and check, under a description of its role.
    rules: dict[str, str]


class OperatorListing(msgspec.Struct, frozen=True):
    socs: tuple[str, ...]
    # None for an operator that is declared by INI files alone.
    interface: Interface | None
    # Each framework type that a plugin claims, with the text of its mapping.
    origins: dict[str, str] = {}


class Manifest(msgspec.Struct, frozen=True):
    format: int
    vendor: str
    version: str
    socs: tuple[str, ...]
    operators: dict[str, OperatorListing]
    files: dict[str, str]
    # The release that it was made for. The first packages do not say.
    cann: str | None = None


class _AnyFormat(msgspec.Struct):
    format: int


def make_manifest(project: Project, files: Mapping[str, bytes]) -> Manifest:
    by_type = sorted(project.operators, key=lambda operator: operator.type)
    operators = {operator.type: _listing(operator) for operator in by_type}
    return Manifest(
        format=FORMAT,
        vendor=project.settings.vendor,
        version=project.settings.version,
        socs=tuple(sorted({soc for listing in operators.values() for soc in listing.socs})),
        operators=operators,
        files={path: sha256(files[path]).hexdigest() for path in sorted(files)},
        cann=release_name(project.settings.cann),
    )


def encode_manifest(manifest: Manifest) -> bytes:
    return msgspec.json.format(msgspec.json.encode(manifest), indent=1) + b"\n"


def decode_manifest(content: bytes, origin: object) -> Manifest:
    try:
        found = msgspec.json.decode(content, type=_AnyFormat).format
        if found > FORMAT:
            raise UserError(f"{origin} has manifest format {found}; it needs a newer opbuild")
        return msgspec.json.decode(content, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{origin} has a damaged manifest: {error}") from error


def encode_checksums(hashes: Mapping[str, str]) -> bytes:
    return "".join(f"{hashes[path]}  ./{path}\n" for path in sorted(hashes)).encode()


def decode_checksums(content: bytes) -> dict[str, str]:
    lines = (line.partition("  ./") for line in content.decode(errors="replace").split("\n"))
    return {path: digest for digest, _, path in lines if path}


def _listing(operator: Operator) -> OperatorListing:
    socs = tuple(sorted(config.soc for config in operator.socs))
    interface = _interface(operator.prototype) if operator.prototype else None
    return OperatorListing(socs, interface, mapping_texts(operator.shipped_plugins))


def _interface(prototype: Prototype) -> Interface:
    return Interface(
        inputs=tuple(TensorInterface(tensor.name, tensor.kind) for tensor in prototype.inputs),
        outputs=tuple(
            TensorInterface(tensor.name, tensor.kind, tensor.alias) for tensor in prototype.outputs
        ),
        attrs=tuple(
            AttrInterface(attr.name, attr.type, attr.required, attr.default, attr.values)
            for attr in prototype.attrs
            if not attr.private
        ),
        rules={role: " ".join(text.split()) for role, text in _rules(prototype) if text},
    )


def _rules(prototype: Prototype) -> Iterator[tuple[str, str]]:
    for tensor in prototype.inputs:
        pattern = _bracketed(map(str, tensor.pattern.dims)) if tensor.pattern else ""
        yield f"shape of input {tensor.name}", pattern or _text(tensor.equal_shape)
    for output in prototype.outputs:
        yield f"shape of output {output.name}", _shape_text(output.shape)
        yield f"largest shape of output {output.name}", _shape_text(output.max_shape)
        yield f"dtype of output {output.name}", _text(output.infer_dtype)
        yield f"format of output {output.name}", _text(output.infer_format)
        yield f"count of output {output.name}", _text(output.count)
    for binding in prototype.lets:
        yield f"let {binding.name}", binding.value.text
    yield "verify", "; ".join(sorted(check.condition.text for check in prototype.checks))


def _shape_text(rule: ShapeRule | None) -> str:
    if not rule:
        return ""
    return _text(rule.whole) or _bracketed(map(_text, rule.dims))


def _text(expression: Expression | None) -> str:
    return expression.text if expression else ""


def _bracketed(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"
