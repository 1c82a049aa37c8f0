"""The generated C++ gives what the registry gives, down to the text of each error."""

import random
import shutil
from operator import attrgetter

import pytest
from msgspec.structs import replace

from opbuild.emit.cpp import host_sources
from opbuild.emit.cpp.literals import camel_case
from opbuild.expr.primitives import PRIMITIVES
from opbuild.native.host import HandleSpec, Node, TensorSpec
from opbuild.registry import Registry, TensorDesc
from opbuild.spec import load_project
from tests.emit.cpp.specs import (
    CHOOSER,
    EVERYTHING,
    FILES,
    HOSTILE,
    TWICE,
    TWICE_FILES,
    random_operator,
)
from tests.emit.cpp.twins import Twins, load_generated, node_of, outcome
from tests.expr.random_expressions import random_facts, random_shape
from tests.expr.shape_cases import CASES
from tests.expr.specs import REPOSITORY, blurred_inputs, documented_specs, instance, write_project
from tests.native.projects import Project

EXPRESSIONS = 256
EXAMPLES = ("batch_norm_custom", "variable_custom", "read_variable_custom")


def with_rare_field_types(operator):
    """bfloat16 and float64 in the fields that are named after them."""
    rare = {"brain": "bfloat16", "double_": "float64"}

    def changed(kernel):
        fields = (replace(f, dtype=rare.get(f.name, f.dtype)) for f in kernel.tiling.fields)
        return replace(kernel, tiling=replace(kernel.tiling, fields=tuple(fields)))

    socs = (replace(soc, kernels=tuple(map(changed, soc.kernels))) for soc in operator.socs)
    return replace(operator, socs=tuple(socs))


def as_one_kernel(operator):
    """Its tilings all serve one function, so that the graph engine can choose among them."""

    def changed(kernel):
        return replace(kernel, entry="run", has_input_scalars=False)

    socs = (replace(soc, kernels=tuple(map(changed, soc.kernels))) for soc in operator.socs)
    return replace(operator, socs=tuple(socs))


@pytest.fixture(scope="module")
def built(tmp_path_factory, cache_folder):
    workplace = Project(tmp_path_factory.mktemp("parity"), cache_folder)
    specs = [
        *documented_specs(),
        EVERYTHING,
        CHOOSER,
        TWICE,
        random_operator(random.Random(4), EXPRESSIONS),
    ]
    write_project(workplace.root, specs, FILES | TWICE_FILES)
    for name in EXAMPLES:
        shutil.copytree(REPOSITORY / "operators" / name, workplace.root / "operators" / name)
    project = load_project(workplace.root)
    operators = (
        with_rare_field_types(o) if o.type == "Everything" else as_one_kernel(o)
        for o in project.operators
    )
    project = replace(project, operators=tuple(operators))
    return Registry(project), load_generated(project, workplace)


@pytest.fixture
def registry(built):
    return built[0]


@pytest.fixture
def twins(built):
    return Twins(built[1])


def test_these_operators_call_every_primitive(registry):
    text = "".join(t for path, t in host_sources(registry.project).items() if "/rules.cpp" in path)
    unused = [name for name in PRIMITIVES if f"{camel_case(name)}(" not in text]
    assert unused == []


def test_random_expressions(registry, twins):
    rng = random.Random(5)
    for number in range(8 * EXPRESSIONS):
        shapes, elements, attrs = random_facts(rng)
        descs = {name: [TensorDesc(s, "float32") for s in each] for name, each in shapes.items()}
        inputs = {name: next(iter(each), None) for name, each in descs.items()}
        inputs |= {"ts": descs["ts"], "k": TensorDesc([len(elements)], "int64", value=elements)}
        if number >= 4 * EXPRESSIONS:
            inputs = blurred_inputs(rng, inputs)
        twins.infer(
            instance(registry, "Generated", inputs, attrs | {"which": number % EXPRESSIONS})
        )
    assert twins.answered > 5000 and twins.refused > 500


@pytest.mark.parametrize("op_type", CASES)
def test_the_shape_rules_of_the_manual(registry, twins, op_type):
    rng = random.Random(op_type)
    for _ in range(60):
        inputs, attrs, _ = CASES[op_type](rng)
        for variant in (inputs, blurred_inputs(rng, inputs)):
            op = instance(registry, op_type, variant, attrs)
            if op_type == "MySplit":
                op.set_output("y", count=len(attrs["sizes"]) + (rng.random() < 0.1))
            twins.infer(op)
    assert twins.answered > 100


def everything(registry, rng):
    def rarely(usual, *others):
        return rng.choice(others) if rng.random() < 0.04 else usual

    dtype = rarely(rng.choice(["float16", "float32", "int8"]), "int16")
    stored = rng.choice(["ND", "NC1HWC0"]) if dtype == "float16" else "ND"
    shape = [rng.randint(1, 5) for _ in range(4)]
    shape[2] = rarely(4, 3)
    shape[0], shape[1], shape[3] = rarely(shape[0], 0, 6), rarely(shape[1], 0), rarely(shape[3], 0)
    counts = [
        rarely(rng.randrange(9), -200, 200, -1) for _ in range(rarely(rng.randint(1, 3), 0, 5))
    ]
    scales = [1, -3] if dtype == "int8" else [0.25, 2**-20] if dtype == "float16" else [0.7, 1e-3]
    inputs = {
        "x": TensorDesc(shape, dtype, stored),
        "like_x": rng.choice([None, TensorDesc(rarely(shape, [1]), rarely(dtype, "float32"))]),
        "counts": TensorDesc([len(counts)], "int32", value=rarely(counts, None)),
        "scales": rng.choice([None, TensorDesc([2], dtype, value=scales)]),
    }
    attrs = {
        "hidden": rng.randrange(4),
        "unset": rng.choice(["int8", "int16"]),
        "to": rarely("int64", "nothing"),
        "i": rarely(rng.randrange(2), 2, 3, 300),
        "real": rarely(rng.uniform(-9, 9) * 10 ** rng.randint(-9, 3), 0.0, 3e38, 3e-44, 21840.0),
    }
    optional = {"zero": rarely(5, 4), "texts": ["", HOSTILE], "p_reals": [0.3, 2]}
    optional |= {"rows": [[3], [4, 5]], "types": ["half", "int64"], "bools": [True, True]}
    attrs |= {name: value for name, value in optional.items() if rng.random() < 0.3}
    return instance(registry, "Everything", inputs, attrs)


def compile_info(rng):
    reported = {"lanes": rng.randrange(4), "gain": rng.choice([1, 0.1, -2e-5]), "on": True}
    reported |= {"tag": rng.choice([HOSTILE, "\n😀"]), "sizes": [7] * rng.randrange(3)}
    if rng.random() < 0.1:
        reported[rng.choice(list(reported))] = rng.choice([None, "x", [0.5], {"a": [1]}, 2**70])
    elif rng.random() < 0.05:
        del reported[rng.choice(list(reported))]
    return rng.choice([reported, {"vars": reported, "pattern": {"deep": [None, {}]}}])


def test_every_kind_of_attribute_and_tiling_field(registry, twins):
    rng = random.Random(6)
    tiled = Twins(twins.library)
    for _ in range(600):
        op = everything(registry, rng)
        twins.infer(op)
        tiled.tile(op, rng.choice(["ascend910b", "Ascend910B4", "ascend310p"]), compile_info(rng))
    assert min(twins.answered, twins.refused, tiled.answered, tiled.refused) > 80


def test_choosing_among_kernels_and_socs(registry, twins):
    rng = random.Random(7)
    for _ in range(300):
        xs = [TensorDesc(random_shape(rng), "float16") for _ in range(rng.randint(1, 3))]
        op = instance(registry, "Chooser", {"xs": xs}, {"n": rng.choice([-1, 0, 3, 9, 200])})
        op.set_output("ys", count=len(xs))
        twins.infer(op)
        twins.tile(op, rng.choice(["ascend910b", "ascend310p", "ascend310"]))
    assert twins.answered > 300 and twins.refused > 30


def test_the_batch_norm_example(registry, twins):
    rng = random.Random(8)
    for _ in range(300):
        shape = [rng.choice([0, 1, 2, 3, 17, 64, 300, 5000]) for _ in range(4)]
        dtype = rng.choice(["float16", "float32"])
        inputs = dict.fromkeys(
            ["scale", "offset", "mean", "variance"], TensorDesc(shape[1:2], dtype)
        )
        op = instance(registry, "BatchNormCustom", inputs | {"x": TensorDesc(shape, dtype, "NCHW")})
        twins.infer(op)
        twins.tile(op, rng.choice(["ascend910b", "ascend310p"]))
    assert twins.answered > 400 and twins.refused > 100


@pytest.fixture
def plain(registry):
    inputs = {"x": TensorDesc([1, 2, 4, 3], "int8"), "counts": TensorDesc([1], "int32", value=[1])}
    return instance(registry, "Everything", inputs, {"hidden": 1, "i": 1, "unset": "int16"})


def test_the_verifier_wants_required_attributes(twins, plain):
    del plain.attrs["i"]
    twins.agree(plain, plain.verify, lambda: twins.library.verify(node_of(plain)))
    assert "attribute i is required" in outcome(plain.verify)


def test_a_type_attribute_can_be_absent(twins, plain):
    del plain.attrs["unset"]
    assert twins.library.infer(node_of(plain)).node.outputs[1].dtype == "int64"
    assert plain.infer()["facts"].dtype == "int64"


def test_formats_and_the_simplified_key(twins, plain):
    node = node_of(plain.set_attr("layout", "NHWC"))
    found = [spec.origin_format for spec in twins.library.infer_format(node).node.outputs]
    assert found == [desc.origin_format for desc in plain.infer().values()] == ["ND", "NHWC"]

    node, chip = node_of(plain, plain.infer()), plain.chips.find("ascend910b")
    assert plain.simplified_key("ascend910b") == "int8,ND,ND/1"
    assert twins.library.simplified_key(node, chip, prefix="Op/") == "Op/int8,ND,ND/1"


def test_what_impl_op_declares(twins, plain):
    found = twins.library.operators["Everything"]
    assert (found.tiling_values, found.host_inputs) == ((2, 3), (2,))
    assert (found.max_tiling_bytes, found.placements) == (512, ("host", "aicpu"))
    assert twins.library.operators["MyReduce"].infer_values == (1,)
    assert twins.library.operators["MyNonZero"].computed_outputs == (0,)

    def described(attr):
        return attr.name, attr.default if attr.name != "p_reals" else pytest.approx(attr.default)

    private = [attr for attr in plain.declaration.prototype.attrs if attr.private]
    assert [(a.name, a.default) for a in found.attrs if a.private] == list(map(described, private))


def test_the_registered_struct_has_the_layout_of_the_data(twins, plain):
    reported = {"lanes": 1, "gain": 1, "on": True, "tag": "", "sizes": []}
    data = plain.tile("ascend910b", reported).data
    struct = twins.library.operators["Everything"].tiling_struct(0)
    assert struct.size_bytes == len(data.data)
    place = attrgetter("name", "offset_bytes", "count")
    assert list(map(place, struct.layout())) == list(map(place, data.layout))


def test_handles_and_marks_pass_between_the_resource_examples(registry, twins):
    attrs = {"shape": [3, 5], "dtype": "float16", "shared_name": "weights"}
    variable = instance(registry, "VariableCustom", {}, attrs)
    made = twins.library.infer(node_of(variable)).node
    assert (made.outputs[0].handles, made.marks) == ((HandleSpec((3, 5), "float16"),), ("weights",))

    for dtype in ("float16", "float32"):
        read = instance(registry, "ReadVariableCustom", {}, {"dtype": dtype})
        read.connect("handle", variable, "handle")
        twins.agree(
            read,
            lambda read=read: read.infer()["value"].shape,
            lambda read=read: twins.library.infer(node_of(read)).node.outputs[0].shape,
        )
    assert (twins.answered, twins.refused) == (1, 1)


def test_an_authors_parts_stand_in_for_generated_ones(twins):
    parts = twins.library.operators["Twice"].parts
    assert set(parts) == {"proto", "verify", "infer_shape", "execute"}
    node = Node("Twice", (TensorSpec("int32", (1,), value=(21).to_bytes(4, "little")),))
    assert twins.library.infer_shape(node).node.outputs[0].shape == (42,)
