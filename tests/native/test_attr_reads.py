"""An attribute that host code reads as a type which CANN does not store."""

import pytest

from opbuild.native.host import HostError, Node
from tests.native.projects import CHIPS, Project

# The default of each attribute, in the order of the OpDef.
DEFAULTS = ("Int(3)", "Float(0.5)", "ListInt({1, 2})", 'String("mean")', "Bool(true)")
RIGHT = [
    *((0, "int64_t"), (0, "int32_t"), (0, "uint32_t"), (1, "float"), (1, "uint32_t")),
    *((2, "gert::ContinuousVector"), (2, "gert::TypedContinuousVector<int64_t>")),
    *((3, "char"), (4, "bool"), (4, "int")),
]
WRONG = {
    (0, "float"): "has the type int, but is read as a float; use GetAttrPointer<int64_t>",
    (0, "gert::ContinuousVector"): "is read as a list",
    (1, "double"): "is read as a double; use GetAttrPointer<float>",
    (1, "int64_t"): "is read as an integer",
    (2, "int64_t"): "is read as an integer; use GetAttrPointer<gert::ContinuousVector>",
    (2, "std::vector<int64_t>"): "is read as a std::vector",
    (3, "std::string"): "use GetAttrPointer<char>",
}
READS = [*RIGHT, *WRONG]
FIRST_READ_LINE = 4


def source():
    reads = (
        f"case {number}: attrs->GetAttrPointer<{c_type}>({index}); break;"
        for number, (index, c_type) in enumerate(READS)
    )
    attrs = (f'Attr("a{i}").AttrType(OPTIONAL).{default};' for i, default in enumerate(DEFAULTS))
    return "\n".join(
        (
            "ge::graphStatus Tile(gert::TilingContext *context) {",
            "const gert::RuntimeAttrs *attrs = context->GetAttrs();",
            "switch (*attrs->GetInt(0)) {",
            *reads,
            "} return ge::GRAPH_SUCCESS; }",
            "namespace ops { struct Reader : OpDef { Reader(const char *name) : OpDef(name) {",
            *attrs,
            'AICore().SetTiling(Tile).AddConfig("ascend910b"); } }; OP_ADD(Reader); }',
        )
    )


@pytest.fixture(scope="module")
def tile(tmp_path_factory, cache_folder):
    library = Project(tmp_path_factory.mktemp("reader"), cache_folder).host(source())
    chip = CHIPS.find("ascend910b")
    return lambda read: library.tile(Node("Reader", attrs={"a0": READS.index(read)}), chip)


@pytest.mark.parametrize("read", RIGHT)
def test_read_that_works_on_the_device(tile, read):
    assert tile(read).warnings == ()


@pytest.mark.parametrize("read", WRONG)
def test_read_that_gives_garbage_is_an_error_at_its_line(tile, read):
    with pytest.raises(HostError) as raised:
        tile(read)
    (finding,) = raised.value.findings
    assert (finding.code, finding.line) == ("attr-type", FIRST_READ_LINE + READS.index(read))
    assert WRONG[read] in finding.message
