"""The generated functions in each of the contexts that the parts of CANN give them."""

import struct

import pytest
from msgspec.structs import replace

from opbuild.emit.cpp import host_sources
from opbuild.model.soc import ChipTable
from opbuild.native.host import HostError, Node, TensorSpec
from opbuild.native.host.definition import info_entry
from opbuild.spec import load_project
from tests.emit.cpp.specs import CHOOSER, CHOOSER_FILES
from tests.emit.cpp.twins import load_generated
from tests.expr.specs import write_project
from tests.native.projects import Project

CALLERS = ("graph", "static", "aclnn")
CHIP = ChipTable().find("ascend910b")
X = TensorSpec("float16", (4, 8))

PRIVATE = """
    attrs:
      p: {type: int, default: 5, private: true}
      a: {type: int, default: 3}
      q: {type: list_int, default: [6, 7], private: true}
    tiling: {data: {a: a, p: p, q: "q[1]"}}
"""
DTYPES = """
    attrs:
      to: {type: type, default: float32}
      each: {type: list_type, default: [int8]}
    tiling: {data: {a: to.itemsize, b: "each[-1].itemsize"}}
"""
DEFAULTS = """
    attrs:
      long_float: {type: float, default: 0.123456789}
      whole_float: {type: float, default: 2}
      listed: {type: int, values: [1, 2]}
      no_text: {type: string, required: false}
      no_list: {type: list_float, required: false}
      no_dtype: {type: type, required: false}
"""
OPTIONAL_OUTPUTS = """
    outputs:
      first: {dtype: float16, shape: [1]}
      mask: {dtype: uint8, kind: optional, shape: [2]}
      middle: {dtype: float16, shape: [3]}
      rest: {dtype: float16, kind: optional, shape: [4]}
      last: {dtype: float16, shape: [5]}
    tiling:
      data: {sizes: {count: 5, value: "[t.size for t in [first, mask, middle, rest, last]]"}}
"""
BODIES = {
    "Private": PRIVATE,
    "Dtypes": DTYPES,
    "Defaults": DEFAULTS,
    "Optional": OPTIONAL_OUTPUTS,
    "NoData": "tiling: {block_dim: 8, workspace: 64}",
    "Compact": 'outputs: {y: {dtype: float16, max_shape: "[x.size]"}}',
    "Waiting": "",
    "Relaxed": "tiling: {schedule_mode: 0}",
}


def spec(op_type, body):
    lines = [line.removeprefix("    ") for line in body.splitlines()]
    if "outputs" not in body:
        lines.append("outputs: {y: {dtype: float16, shape: x.shape}}")
    lines += [f"op: {op_type}", "inputs: {x: {dtype: float16}}"]
    return "\n".join([*lines, "kernel: {mode: ascendc, file: kernel.cpp, entry: run}"])


@pytest.fixture(scope="module")
def built(tmp_path_factory, cache_folder):
    workplace = Project(tmp_path_factory.mktemp("callers"), cache_folder)
    files = {f"{name}/kernel.cpp": "DEFINE(run) // no SyncAll\n" for name in BODIES}
    files |= {f"{name}/kernel.cpp": '#include "../sync.h"\n' for name in ("Waiting", "Relaxed")}
    files |= {"sync.h": "DEFINE(run) { AscendC::SyncAll(); }\n"} | CHOOSER_FILES
    write_project(workplace.root, [*map(spec, BODIES, BODIES.values()), CHOOSER], files)
    project = load_project(workplace.root)
    return project, load_generated(project, workplace, ("proto", "infer", "tiling", "op_def"))


@pytest.fixture
def library(built):
    return built[1]


def tiled(library, op_type, caller="graph", outputs=(X,), **attrs):
    return library.tile(Node(op_type, (X,), outputs, attrs), CHIP, caller=caller)


def numbers(launch):
    return [number for (number,) in struct.iter_unpack("<q", launch.data.data)]


def test_inference_marks_a_node_whose_kernel_decides_a_shape(library):
    assert library.infer(Node("Compact", (X,))).node.has_computed_shapes
    assert not library.infer(Node("NoData", (X,))).node.has_computed_shapes


@pytest.mark.parametrize(("caller", "private"), [("graph", 9), ("static", 9), ("aclnn", 5)])
def test_private_attributes(library, caller, private):
    assert numbers(tiled(library, "Private", caller, a=1, p=9)) == [1, private, 7]


@pytest.mark.parametrize("caller", CALLERS)
def test_dtypes_arrive_as_integers(library, caller):
    int16, int64 = 6, 9
    assert numbers(tiled(library, "Dtypes", caller)) == [4, 1]
    assert numbers(tiled(library, "Dtypes", caller, to=int64, each=[int64, int16])) == [8, 2]


def test_the_prototype_and_the_information_library_agree_on_dtype_attributes(built):
    project, library = built
    assert [attr.type for attr in library.operators["Dtypes"].attrs] == ["int", "list_int"]
    entry = next(op for op in project.operators if op.type == "Dtypes").socs[0].entry
    stated = [(entry[g]["type"], entry[g]["defaultValue"]) for g in ("attr_to", "attr_each")]
    assert stated == [("int", "0"), ("listInt", "[2]")]


@pytest.mark.parametrize("caller", CALLERS)
def test_a_kernel_without_data_keeps_its_launch(library, caller):
    launch = tiled(library, "NoData", caller)
    assert (launch.block_dim, launch.workspace_bytes) == (8, (64,))
    assert len(launch.data.data) == library.operators["NoData"].tiling_struct(0).size_bytes


@pytest.mark.parametrize("caller", CALLERS)
@pytest.mark.parametrize("absent", [(), (1,), (3,), (1, 3)])
def test_absent_outputs_leave_the_others_in_place(library, caller, absent):
    outputs = [TensorSpec("uint8" if size == 2 else "float16", (size,)) for size in range(1, 6)]
    outputs[-1] = replace(outputs[-1], shape=(50,))
    given = tuple(None if position in absent else each for position, each in enumerate(outputs))
    assert numbers(tiled(library, "Optional", caller, given)) == [1, 2, 3, 4, 50]


@pytest.mark.parametrize(("op_type", "mode"), [("Waiting", 1), ("Relaxed", 0), ("NoData", 0)])
def test_blocks_start_together_for_sync_all(library, op_type, mode):
    assert tiled(library, op_type).schedule_mode == mode


def test_graph_tiling_refuses_a_soc_that_needs_the_selector(library):
    node = Node("Chooser", ((X,),), ((X,),), {"n": 1})
    with pytest.raises(HostError) as caught:
        library.tile(node, CHIP)
    assert "only through its selector" in caught.value.printed
    assert library.tile(node, ChipTable().find("ascend310")).data.data


@pytest.mark.parametrize("in_place", [False, True])
def test_aclnn_copies_strided_inputs_unless_the_kernel_changes_one(tmp_path, in_place):
    text = spec("Strided", "").replace(
        "float16}}", f"float16, in_place: {str(in_place).lower()}}}}}"
    )
    root = write_project(tmp_path, [text], {"Strided/kernel.cpp": "DEFINE(run)"})
    op_def = host_sources(load_project(root))["operators/Strided/op_def.cpp"]
    assert op_def.count(".AutoContiguous()") == (0 if in_place else 1)


def test_the_op_def_gives_exactly_the_entry(built):
    project, library = built
    for operator in project.operators:
        if operator.type in ("Private", "Dtypes", "Defaults"):
            definition = library.operators[operator.type].definition
            assert info_entry(definition, "ascend910b") == operator.config_for("ascend910b").entry


def test_a_static_compile_discards_the_launch_without_a_struct(library):
    node, chip = Node("Chooser", ((X,),), ((X,),), {"n": 1}), ChipTable().find("ascend310")
    assert [library.tile(node, chip, caller=each).block_dim for each in CALLERS] == [1, 0, 1]
