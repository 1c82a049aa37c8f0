import math
import random

import numpy as np
import pytest

from opbuild.native.host import HostError, Node, TensorSpec, info_entry
from tests.native.projects import CHIPS, load_source

CHIP = CHIPS.find("ascend910b")
X = TensorSpec("float32", (2, 3))


@pytest.fixture(scope="module")
def library(cache_folder):
    return load_source(cache_folder, "op_defs.cpp", standard="c++11")


@pytest.fixture
def scale(library):
    return library.operators["Scale"].definition


def decoded(data):
    return {
        field.name: np.frombuffer(data.data, field.dtype, field.count, field.offset_bytes)
        .squeeze()
        .tolist()
        for field in data.layout
    }


def test_add_config_gives_the_entry_that_op_build_writes(scale):
    entry = info_entry(scale, "ascend910b")
    assert entry["input1"] == {
        "name": "mask",
        "dtype": "int8,bool",
        "format": "ND,ND",
        "shape": "all",
        "paramType": "optional",
    }
    assert (entry["output0"]["dtype"], entry["output0"]["format"]) == ("float16,float32", "ND,NCHW")
    defaults = [entry[f"attr_{name}"]["defaultValue"] for name in entry["attr"]["list"].split(",")]
    assert defaults == ["0.123457", "false", "[1,2]"]
    assert list(entry)[-10:] == [
        "dynamicCompileStatic",
        "dynamicFormat",
        "dynamicRankSupport",
        "dynamicShapeSupport",
        "needCheckSupport",
        "precision_reduce",
        "prebuildPattern",
        "coreType",
        "opFile",
        "opInterface",
    ]


def test_add_config_replaces_an_overlay_whole(library, scale):
    overlay, replaced = scale.configs["ascend310p"], scale.configs["ascend910b"]
    assert (overlay.from_overlay, overlay.settings["dynamicFormat.flag"]) == (True, "false")
    assert (replaced.from_overlay, replaced.settings["dynamicFormat.flag"]) == (False, "true")
    assert "Unknown" not in library.operators


def test_a_restated_tensor_loses_what_it_leaves_out(scale):
    entry = info_entry(scale, "ascend310b")
    assert entry["input1"] == {
        "name": "mask",
        "dtype": "uint8,uint8",
        "shape": "all",
        "paramType": "required",
    }
    assert entry["input2"]["name"] == "maks"
    assert entry["opFile"] == {"value": "other"}
    assert not {"dynamicFormat", "coreType"} & set(entry)


def test_lists_of_different_lengths_are_a_problem(scale):
    assert "x has 1 dtypes" in scale.configs["ascend910"].problem
    assert scale.configs["ascend910b"].problem is None


def test_data_type_lists_multiply_and_followers_keep_step(library):
    gather = library.operators["Gather"]
    config = gather.definition.configs["ascend910b"]
    x, index, fill = config.inputs
    assert x.dtypes == ("float16", "float16", "float32", "float32")
    assert fill.dtypes == config.outputs[0].dtypes == x.dtypes
    assert index.dtypes == ("int32", "int64") * 2
    assert (gather.infer_values, config.outputs[0].init_values) == ((1,), (0,))


def test_follow_and_the_columns_stand_in_for_infer_functions(library):
    assert library.infer(Node("Scale", (X,))).node.outputs == (X,)
    with pytest.raises(HostError, match="InferShape is not registered"):
        library.infer(Node("Gather", (X, X, X)))


def test_a_check_function_gets_the_operator(library):
    assert library.check("check_supported", Node("Scale", (X,), name="scale0")) == "scale0"


def test_tiling_structs_are_aligned_nested_and_kept_by_key(library):
    op = library.operators["Scale"]
    outer = op.tiling_struct(1)
    assert [field.offset_bytes for field in outer.fields] == [0, 8, 16, 18, 24]
    assert (outer.size_bytes, outer.fields[-1].struct) == (32, op.tiling_struct(2))
    assert (op.tiling_struct(2).name, op.tiling_struct(2).size_bytes) == ("Inner", 8)


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize(
    ("soc", "cores", "ub_bytes", "workspace_mib"),
    [("ascend910b", 48, 192 * 1024 - 256, 16), ("ascend310p", 8, 256 * 1024, 2)],
)
def test_tiling_answers_from_the_chip(library, in_place, soc, cores, ub_bytes, workspace_mib):
    node = Node("Scale", (X,), attrs={"rate": 0.5, "in_place": in_place})
    launch = library.tile(node, CHIPS.find(soc))
    assert decoded(launch.data) == {
        "cores": cores,
        "ub": ub_bytes,
        "flag": True,
        "dims": [7, 8, 9],
        "inner.rate": 0.5,
    }
    assert launch.workspace_bytes == (workspace_mib << 20,)


def test_a_struct_larger_than_the_buffer_is_an_overflow(library):
    with pytest.raises(HostError, match=r"tiling-overflow.*needs 32 bytes"):
        library.tile(Node("Scale", (X,)), CHIP, capacity_bytes=16)


def test_matmul_tiling_obeys_the_documented_rules(library):
    generator = random.Random(1)
    for _ in range(100):
        m, n, k = (generator.randint(1, 2 ** generator.randint(1, 13)) for _ in range(3))
        dtype = generator.choice(["float16", "float32", "int8"])
        fixed_m = generator.choice([-1, 32, 512])
        launch = library.tile(
            Node("Product", (TensorSpec(dtype, (m, n, k)),), attrs={"base_m": fixed_m}), CHIP
        )
        tiling = decoded(launch.data)
        base_m, base_n, base_k = (tiling[f"base{axis}"] for axis in "MNK")
        cores = math.ceil(m / tiling["singleCoreM"]) * math.ceil(n / tiling["singleCoreN"])
        assert tiling["usedCoreNum"] == cores <= 6
        assert (tiling["M"], tiling["N"], tiling["Ka"], tiling["singleCoreK"]) == (m, n, k, k)
        assert base_m % 16 == base_n % 16 == base_k % 16 == 0
        assert fixed_m in (-1, base_m)
        assert max(base_m, base_n) * base_k * np.dtype(dtype).itemsize <= CHIP.l0a_bytes
        assert base_m * base_n * 4 <= CHIP.l0c_bytes
        assert [(note.code, note.file) for note in launch.warnings] == [("stand-in", "op_defs.cpp")]


def test_matmul_tiling_fails_when_a_fixed_block_cannot_fit(library):
    with pytest.raises(HostError, match="refused"):
        library.tile(
            Node("Product", (TensorSpec("float32", (9, 9, 9)),), attrs={"base_m": 4096}), CHIP
        )


def test_softmax_tiling_covers_every_row(library):
    tiling = decoded(library.tile(Node("SoftMax"), CHIP).data)
    assert [tiling[name] for name in ("splitM", "rangeM", "tailM", "srcSize")] == [3, 3, 1, 320]


def test_working_space_of_the_softmax_family(library):
    sizes = np.frombuffer(library.tile(Node("SoftMaxFamily"), CHIP).data.data, np.uint32)
    floats = [32 + 3 * 1024 + 64, 16 * (8 + 1024 + 64), 16 + 1024 + 64, 8 * (8 + 128)]
    assert (sizes // 4).tolist() == floats


def test_tiling_of_the_calls_on_matrices(library):
    figures = np.frombuffer(library.tile(Node("Matrices"), CHIP).data.data, np.uint32)
    assert figures.tolist() == [0b10, 20 * 64, 32 * 16 * 6, 7, 6, 4, 48 + 2 * 5 * 64]


def test_tiling_of_the_norms_and_layouts(library):
    figures = np.frombuffer(library.tile(Node("Layouts"), CHIP).data.data, np.uint32)
    assert figures.tolist() == [10, 24 + 7 * 64, 5 * 8 * 64, 32, 256, 33 * 32 * 2, 1216 * 11 + 512]
