"""Reads opbuild.yaml."""

from msgspec.structs import replace

from opbuild.model.diagnostic import Location, suggest
from opbuild.model.project import Settings, TorchBinding
from opbuild.model.releases import Number, parse_release, release_of
from opbuild.model.soc import Chip, ChipTable
from opbuild.spec.compile_options import read_compile
from opbuild.spec.document import find_yaml, read_document
from opbuild.spec.networks import read_networks
from opbuild.spec.node import Fields, Node, fields_of, items_of, text_of
from opbuild.spec.reading import Reading
from opbuild.spec.source_list import read_sources
from opbuild.spec.vocabulary import is_valid_soc_name, later_soc_hint, read_allow, read_soc

# Stands in for settings that could not be read, so that the operators are still checked.
PLACEHOLDER = Settings(vendor="vendor", version="0", socs=("ascend910b",))


def read_settings(reading: Reading) -> Settings | None:
    file = find_yaml(reading, "opbuild")
    if file is None:
        hint = "create it with the keys vendor, version and socs"
        reading.report("missing-file", Location("opbuild.yaml"), "the file is missing", hint)
        return None
    document = read_document(reading, file, "opbuild")
    if document is None:
        return None
    fields = document.fields
    cann = _read_release(reading, fields["cann"]) if "cann" in fields else PLACEHOLDER.cann
    reading.release = release_of(cann)
    chips = _read_chips(reading, fields_of(fields, "chips"))
    table = ChipTable(chips, reading.release)
    return Settings(
        vendor=text_of(fields, "vendor", PLACEHOLDER.vendor),
        version=text_of(fields, "version", PLACEHOLDER.version),
        socs=_read_socs(reading, table, items_of(fields, "socs")) or PLACEHOLDER.socs,
        cann=cann,
        chips=chips,
        allow=read_allow(reading, items_of(fields, "allow")),
        networks=read_networks(reading, table, fields.get("networks")),
        compile=read_compile(reading, "", fields, PLACEHOLDER.compile),
        sources=read_sources(reading, items_of(fields, "sources")),
        torch_binding=_read_torch_binding(reading, fields_of(fields, "torch_binding")),
    )


def _read_torch_binding(reading: Reading, fields: Fields) -> TorchBinding:
    return TorchBinding(
        tuple((item.text, item.location) for item in items_of(fields, "files")),
        tuple(item.text for item in items_of(fields, "stands_for")),
        read_compile(reading, "", fields, PLACEHOLDER.compile).host,
    )


def _read_socs(reading: Reading, chips: ChipTable, items: list[Node]) -> tuple[str, ...]:
    socs: list[str] = []
    for item in items:
        name = read_soc(reading, chips, item.text, item.location)
        if name in socs:
            reading.report("duplicate-soc", item.location, f"{name} is listed twice", "keep one")
        elif name is not None:
            socs.append(name)
    return tuple(socs)


def _read_release(reading: Reading, node: Node) -> Number:
    if number := parse_release(node.text):
        return number
    message = f"'{node.text}' is not a CANN release"
    reading.report("bad-value", node.location, message, "write it like 8.1 or 8.5.0")
    return PLACEHOLDER.cann


def _read_chips(reading: Reading, declared: Fields) -> tuple[Chip, ...]:
    built_in = ChipTable(release=reading.release)
    chips = []
    for name, node in declared.items():
        figures = node.fields()
        like = figures.pop("like")
        base = built_in.find(like.text)
        if base is None:
            hint = later_soc_hint(built_in, like.text) or suggest(like.text, built_in.names())
            reading.report("bad-value", like.location, f"unknown chip '{like.text}'", hint)
            continue
        family = text_of(figures, "family", base.short_name)
        sizes = {key: int(figure.value) for key, figure in figures.items() if key != "family"}
        if all(is_valid_soc_name(reading, word, node.key_location) for word in (name, family)):
            chips.append(replace(base, name=name, short_name=family, **sizes))
    return tuple(chips)
