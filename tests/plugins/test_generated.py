"""The generated C++ runs against a fake parser, and must do what the Python mapping does."""

import json
import subprocess
from pathlib import Path

import pytest

from opbuild.emit.cpp import host_libraries, host_sources, literals
from opbuild.emit.cpp.libraries import distinct_units
from opbuild.model.dtypes import DTYPES
from opbuild.native.compiler import find_compiler
from opbuild.registry import OperatorError
from opbuild.registry.attributes import as_lists
from opbuild.registry.plugins import PluginTable
from tests.plugins.specs import CONSTANTS, blend, concat, other, swapped
from tests.projects import write_files

NODES = [
    blend(),
    blend(alpha=0.12345678, keepdims=1, axes=[1, -2], mode="soft", to=6),
    blend(alpha=2, axes=[], layout="rows", level=2, opset=2),
    blend(("a", "b", ""), ("z", "")),
    *(blend(opset=3), blend(beta=1.0), blend(alpha="half"), blend(layout="columns")),
    *(blend(level=3), blend(to=99), blend(axes=1), blend(("a", "b", "c", "d"))),
    blend(outputs=("z", "extra")),
    *(swapped("a", "b"), swapped("a", "b", "one_two"), swapped("a", "b", "c")),
    *(concat(("a", "b", "c"), axis=-1), concat(("a",)), concat(("a",), opset=14, axis=0)),
    other("tensorflow", "Blend", ("a", "b"), keep=True, **{"lambda": 3.0}),
    other("tensorflow", "Blend", ("a", "b")),
    other("tensorflow", "ConcatV2", ("a", "b", "three"), N=2),
    other("tensorflow", "ConcatV2", ("a", "one_two"), N=1),
    other("tensorflow", "Plain", ("a", "b")),
    other("tensorflow", "Turned", ("a", "b")),
    other("caffe", "Blend", ("a", "b"), scale=1.5, dims=[4, 4]),
    other("caffe", "Blend", ("a", "b"), scale=1.5),
]

TYPE_NAMES = {int: "int", float: "float", bool: "bool", str: "string", list: "list_int"}
ONNX_FIELDS = {float: (1, "f"), int: (2, "i"), str: (3, "s"), list: (7, "ints")}


def as_the_parser_gives(node):
    """Each attribute of the source operator, as C++."""
    if node.framework == "onnx":
        records = []
        for name, value in node.attrs.items():
            number, field = ONNX_FIELDS[type(value)]
            printed = f"{value:g}" if field == "f" else value
            records.append({"name": name, "type": number} | ({field: printed} if value else {}))
        text = literals.string(json.dumps({"attribute": records}, indent=2))
        attrs = {"attribute": f"ge::AscendString({text})"} if records else {}
    else:
        attrs = {n: literals.attr_value(TYPE_NAMES[type(v)], v) for n, v in node.attrs.items()}
    keys = {"onnx": ("input", "output"), "caffe": ("bottom", "top")}.get(node.framework, ())
    for key, names in zip(keys, (node.inputs, node.outputs), strict=False):
        attrs[key] = f"std::vector<ge::AscendString>{{{', '.join(map(literals.string, names))}}}"
    return attrs


def statements(node):
    origin = f"{node.domain}::{node.opset}::{node.op_type}" if node.domain else node.op_type
    yield f'{{ ge::Operator node("node", {literals.string(origin)});'
    for name, value in as_the_parser_gives(node).items():
        yield f'node.SetAttr("{name}", {value});'
    for position, name in enumerate(node.inputs):
        if name in CONSTANTS:
            values = literals.attr_value("list_int", CONSTANTS[name])
            yield f'node.state->constants["args{position}"].values = {values};'
    yield f"Print(domi::{node.framework.upper()}, node); }}"


@pytest.fixture(scope="module")
def parsed(project, tmp_path_factory):
    folder = tmp_path_factory.mktemp("host")
    libraries = [each for each in host_libraries(project) if each.path.startswith("framework/")]
    lines = [f'#include "{unit.source}"' for unit in distinct_units(libraries)]
    body = [line for node in NODES for line in statements(node)]
    lines += ['#include "driver.h"', "int main() {", *body, "}"]
    sources = host_sources(project) | {"main.cpp": "\n".join(lines)}
    write_files(folder / "tree", {path: text.encode() for path, text in sources.items()})
    fake = Path(__file__).parent / "fake_parser"
    command = [*find_compiler().command, "-std=c++11", "-I.", f"-I{fake}", "main.cpp", "-o", "main"]
    subprocess.run(command, cwd=folder / "tree", check=True)
    printed = subprocess.run([folder / "tree/main"], capture_output=True, text=True, check=True)
    return [json.loads(line) for line in printed.stdout.splitlines()]


@pytest.mark.parametrize("index", range(len(NODES)))
def test_cpp_and_python_agree(project, parsed, index):
    node, result = NODES[index], parsed[index]
    try:
        mapped = PluginTable(project.operators).map(node, CONSTANTS)
    except OperatorError:
        assert result is None
        return

    [operator] = [each for each in project.operators if each.type == mapped.op_type]
    assert result["type"] == mapped.op_type
    for attr in operator.prototype.attrs:
        value = mapped.attrs.get(attr.name)
        value = DTYPES[value].ge_value if value and attr.type == "type" else value
        if isinstance(value, float):
            value = pytest.approx(value, rel=1e-7)
        assert result["attrs"].get(attr.name) == as_lists(value)

    ports = [tensor for tensor in operator.prototype.inputs if tensor.name in mapped.inputs]
    wanted = [name for tensor in ports for name in mapped.inputs[tensor.name]]
    positions = list(result["sources"].values()) or result["order"] or range(len(wanted))
    assert [node.inputs[position] for position in positions] == wanted
    dynamic = [tensor.name for tensor in ports if tensor.kind == "dynamic"]
    assert result["counts"] == {name: len(mapped.inputs[name]) for name in dynamic}


def test_outputs_are_reordered(parsed):
    node = other("tensorflow", "ConcatV2", ("a", "b", "three"), N=2)
    assert parsed[NODES.index(node)]["outputs"] == [1, 0]
