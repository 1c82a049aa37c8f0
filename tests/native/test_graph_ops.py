import struct

import pytest

from opbuild.native.host import HandleSpec, HostError, Node, TensorSpec
from tests.native.projects import CHIPS, load_source

CHIP = CHIPS.find("ascend310p")


@pytest.fixture(scope="module")
def library(cache_folder):
    return load_source(cache_folder, "graph_ops.cpp", standard="c++11")


def floats(*shape, **more):
    return TensorSpec("float32", shape, **more)


def output(library, *arguments, **options):
    return library.infer(Node(*arguments, **options)).node.outputs[0]


def test_reg_op_gives_the_prototype(library):
    join = library.operators["Join"]
    assert [(port.name, port.kind) for port in join.inputs] == [
        ("extra", "optional"),
        ("parts", "dynamic"),
        ("rows", "required"),
    ]
    assert [(attr.name, attr.type, attr.default) for attr in join.attrs] == [
        ("scale", "int", None),
        ("mode", "string", "sum"),
        ("rate", "float", 0.1),
        ("pads", "list_list_int", [[1, 2], [3]]),
        ("names", "list_string", ["a", "b"]),
        ("to", "type", "int8"),
    ]


def test_the_first_infer_function_sees_optional_dynamic_and_constant_inputs(library):
    parts = (floats(1), floats(5), floats(2))
    rows = TensorSpec("int32", (1,), value=struct.pack("i", 9))
    y = output(library, "Join", (None, parts, rows), attrs={"scale": 2})
    assert (y.shape, y.dtype) == ((9, 3, 10, 0), "int8")
    y = output(
        library, "Join", (floats(), parts, TensorSpec("int32")), attrs={"scale": 1, "to": "half"}
    )
    assert (y.shape, y.dtype) == ((-1, 3, 5, 1), "float16")


def test_a_verifier_that_fails_gives_what_it_printed(library):
    inputs = (None, (), floats())
    library.verify(Node("Join", inputs, attrs={"scale": 1}))
    with pytest.raises(HostError, match="verifier of Join failed: scale is unset"):
        library.verify(Node("Join", inputs))


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (Node("Jion"), "did you mean 'Join'"),
        (Node("Join", (None, ())), "input rows is required"),
        (Node("Join", (None, (), floats()), attrs={"scal": 1}), "did you mean 'scale'"),
        (Node("Join", (None, (), floats()), attrs={"scale": 1.5}), "cannot be 1.5"),
        (Node("Join", (None, (), floats()), attrs={"scale": 2**63}), "has the type int"),
        (Node("Shrink", (floats(), floats())), "only 1"),
    ],
)
def test_a_node_that_does_not_fit_is_refused(library, node, message):
    with pytest.raises(HostError, match=message):
        library.infer(node)


@pytest.mark.parametrize(
    ("shape", "sizes_and_ranks"),
    [
        ((), (0, 0, 1, 0)),
        ((-1, -1), (-1, 2, 1, 2)),
        ((-2,), (-1, 0, -2, 1)),
        ((2, 3), (6, 2, 6, 2)),
    ],
)
def test_the_two_shape_classes_disagree_as_in_cann(library, shape, sizes_and_ranks):
    assert output(library, "Measure", (floats(*shape),)).shape == sizes_and_ranks


def test_broadcast_infer_refuses_what_canns_does(library):
    assert output(library, "Sum", (floats(3, 1), floats(2, 1, 4))).shape == (2, 3, 4)
    for first, second in ((-1, 4), (-1, 1), (0, 1), (2, 3)):
        with pytest.raises(HostError):
            output(library, "Sum", (floats(first), floats(second)))


def test_handles_and_marks_pass_through_the_inference_context(library):
    held = HandleSpec((4, 2), "int64")
    resource = TensorSpec("resource", handles=(held,))
    node = library.infer(Node("Read", (resource,), marks=("made",))).node
    assert (node.outputs[0].shape, node.outputs[0].handles) == ((4, 2), (held, held))
    assert node.marks == ("read", "made")
    with pytest.raises(HostError):
        library.infer(Node("Read", (TensorSpec("resource"),)))


def test_formats_come_from_the_function_or_else_spread(library):
    assert library.infer_format(Node("Read", (floats(),))).node.outputs[0].format == "NHWC"
    node = library.infer_format(Node("Sum", (floats(), floats(format="NCHW")))).node
    assert [tensor.format for tensor in (*node.inputs, *node.outputs)] == ["NCHW"] * 3


def test_the_last_registration_of_a_member_wins_and_masks_are_replaced(library):
    repeat, shrink = library.operators["Repeat"], library.operators["Shrink"]
    assert repeat.infer_values == (2,)
    assert (repeat.attrs[-1].name, repeat.attrs[-1].private) == ("factor", True)
    assert (shrink.computed_outputs, shrink.host_inputs, shrink.tiling_values) == ((0,),) * 3
    assert shrink.placements == ("aicpu",)
    assert output(library, "Repeat", (None, floats(2))) == floats(6)


def test_private_attributes_and_constants_reach_inference(library):
    assert output(library, "Repeat", (None, floats(2)), attrs={"factor": 4}).shape == (8,)
    times = TensorSpec("int64", value=struct.pack("q", 5))
    assert output(library, "Repeat", (None, floats(2), times)).shape == (10,)


@pytest.mark.parametrize(("given", "expected"), [((1, 8), (3, 24)), ((2, -1), (6, -1))])
def test_without_a_range_function_the_shape_function_runs_on_both_bounds(library, given, expected):
    y = output(library, "Repeat", (None, floats(-1, shape_range=(given,))))
    assert (y.shape, y.shape_range) == ((-1,), (expected,))


def test_a_range_function_runs_only_on_inputs_with_ranges(library):
    assert output(library, "Shrink", (floats(-1),)).shape_range is None
    assert output(library, "Shrink", (floats(-1, shape_range=((4, 9),)),)).shape_range == ((2, 9),)
    with pytest.raises(HostError, match="no shape range"):
        library.infer_range(Node("Shrink", (floats(1),)))


def test_tiling_sees_storage_shapes_and_compile_info_but_no_undeclared_value(library):
    x = TensorSpec(
        "float32",
        (1, 16, 2, 2),
        format="NC1HWC0",
        origin_format="NCHW",
        storage_shape=(1, 1, 2, 2, 16),
        value=bytes(256),
    )
    launch = library.tile(Node("Repeat", (None, x)), CHIP, {"cores": 8})
    assert launch.data.data == struct.pack("<iqqq?", 4, 5, 1, 2, False) + b'{"cores":8}'
    assert (launch.key, launch.block_dim, launch.workspace_bytes) == (2**63, 5, (0, 64))
    assert launch.data.layout == ()


def test_a_failed_tiling_parse_stops_tiling(library):
    for call in (library.tile, library.parse_compile_info):
        with pytest.raises(HostError, match="TilingParse of Repeat failed"):
            call(Node("Repeat", (None, floats(1))), CHIP)


def test_simplified_key_and_execute(library):
    key = library.simplified_key(Node("Repeat", (None, floats(1))), CHIP, {"a": 1}, prefix="p/")
    assert key == "p/Repeat"
    x, y = (TensorSpec("int32", value=struct.pack("i", value)) for value in (4, 0))
    assert library.execute(Node("Shrink", (x,), (y,))).node.outputs[0].value == struct.pack("i", -4)


def test_two_libraries_with_one_operator_keep_apart(project):
    text = """
        inline int &Calls() { static int calls; return calls; }
        ge::graphStatus Infer(gert::InferShapeContext *context) {
          *context->GetOutputShape(0) = {NUMBER, ++Calls()};
          return 0;
        }
        IMPL_OP_INFERSHAPE(Twin).InferShape(Infer);
    """
    libraries = [project.host(text, flags=[f"-DNUMBER={number}"]) for number in (1, 2)]
    shapes = [output(library, "Twin", outputs=(TensorSpec(),)).shape for library in libraries * 2]
    assert shapes == [(1, 1), (2, 1), (1, 2), (2, 2)]
