"""Reads `sources` in opbuild.yaml."""

import os

from opbuild.model.compile_options import CompileSides
from opbuild.model.diagnostic import Location
from opbuild.model.sources import Source
from opbuild.spec.compile_options import read_compile
from opbuild.spec.node import Fields, Node, items_of
from opbuild.spec.reading import Reading, project_path


def read_sources(reading: Reading, items: list[Node]) -> tuple[Source, ...]:
    sources = []
    for fields in map(Node.fields, items):
        node = fields["path"]
        path = project_path("", os.path.expanduser(node.text))
        if os.path.isabs(path):
            path = os.path.relpath(path, os.path.realpath(reading.root))
        if os.path.isdir(os.path.join(reading.root, path)):
            options = read_compile(reading, "", fields, CompileSides())
            only, excepted = _types(fields, "only"), _types(fields, "except")
            sources.append(Source(path, node.location, only, excepted, options))
        else:
            reading.files.add(path)
            message = f"there is no folder {node.text!r}"
            reading.report("missing-file", node.location, message, "paths start at the project")
    return tuple(sources)


def _types(fields: Fields, key: str) -> tuple[tuple[str, Location], ...]:
    return tuple((item.text, item.location) for item in items_of(fields, key))
