"""What CANN refuses, or what would break its models, is found by `validate`."""

import json

import pytest

from opbuild.emit.cpp import host_sources
from opbuild.emit.ops_info import entry_text
from opbuild.registry import Registry
from opbuild.runtime.tbe_kernels import entry_arguments
from opbuild.spec import load_project, read_project
from tests.expr.specs import write_project

SPEC = """
op: Probe
variants: {T: [float16, float32]}
inputs: {x: {dtype: T}, k: {dtype: int64}}
outputs: {y: {dtype: T, shape: x.shape}}
kernel: {mode: ascendc, file: kernel.cpp, entry: run}
"""
READS_K = SPEC + 'tiling: {data: {k: "k.value[0]"}}\n'
TWO_WIDTHS = "{T: [float16, float32], K: [int32, int64]}"
TIK = SPEC.replace("ascendc, file: kernel.cpp", "tik, file: kernel.py") + "tiling: {data: {n: 1}}\n"
SCALARS = {"Probe/kernel.py": "def run(*args):\n    t.InputScalar('int64')\n"}
FILES = {"Probe/kernel.cpp": "DEFINE(run)", "Probe/kernel.py": "def run(*args): pass # InputScalar"}
AICPU = """
op: Probe
inputs: {x: {dtype: float32, shape: [N]}}
outputs: {y: {dtype: float32, max_shape: [N]}}
kernel: {mode: aicpu, file: kernel.cpp}
"""
AICPU_FILES = {"Probe/kernel.cpp": 'REGISTER_CPU_KERNEL("Probe", Kernel);'}


def found(root, spec, files=None, cann="8.1"):
    write_project(root, [spec], FILES | (files or {}), f"socs: [ascend910b]\ncann: {cann}")
    diagnostics = read_project(root)[1]
    return [f"{each.severity} {each.code}" for each in diagnostics]


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (SPEC + "tiling: {workspace: [8, 8]}", ["error host-limit"]),
        (SPEC + "tiling: {workspace: [16]}", []),
        (TIK.replace("{data:", "{workspace: [8, 8], data:"), []),
        (SPEC + "attrs: {a: {type: list_list_int}}", ["error aclnn-limit"]),
        (SPEC + "attrs: {a: {type: list_string}}", ["error aclnn-limit"]),
        (SPEC + "attrs: {a: {type: list_type}}", []),
        (SPEC + "attrs: {a: {type: int, private: true}}", ["error aclnn-limit"]),
        (SPEC + "attrs: {a: {type: int, private: true, default: 1}}", []),
        (SPEC + "attrs: {a: {type: list_string}}\nallow: [aclnn-limit]", []),
    ],
)
def test_what_cann_cannot_build(tmp_path, spec, expected):
    assert found(tmp_path, spec) == expected


@pytest.mark.parametrize(
    ("dtype", "cann", "is_refused"),
    [
        ("int64", "8.1", False),
        ("int32", "8.5", True),
        ("K", "8.5", True),
        ("K", "9.0", False),
        ("int32", "9.0", True),
        ("T", "9.0", True),
    ],
)
def test_value_dependencies_follow_the_release(tmp_path, dtype, cann, is_refused):
    spec = READS_K.replace("int64", dtype).replace("k.value[0]", "int(k.value[0])")
    if dtype == "K":
        spec = spec.replace("{T: [float16, float32]}", TWO_WIDTHS)
    assert found(tmp_path, spec, cann=cann) == ["error aclnn-limit"] * is_refused


def test_each_narrow_integer_column_needs_its_own_int64_twin(tmp_path):
    variants = "[{T: float16, K: int32}, {T: float32, K: int64}]"
    spec = READS_K.replace("int64", "K").replace("{T: [float16, float32]}", variants)
    assert found(tmp_path, spec, cann="9.0") == ["error aclnn-limit"]


@pytest.mark.parametrize(
    ("code", "is_flagged"),
    [
        ("COMMON_INFER_FUNC_REG(Probe, Infer);", True),
        ('op.SetAttr("_unknown_shape_type", 3); INFER_FUNC_REG(Probe, Infer);', False),
        ("INFER_FUNC_REG(Other, Infer); IMPL_OP(Probe).InferShape(Infer);", False),
    ],
)
def test_an_authors_inference_marks_a_shape_that_the_kernel_decides(tmp_path, code, is_flagged):
    spec = SPEC.replace("shape: x", "max_shape: x") + "host: {files: [a.cpp], provides: [infer]}"
    expected = ["warning shape-not-fetched"] * is_flagged
    assert found(tmp_path, spec, {"Probe/a.cpp": code}) == expected


@pytest.mark.parametrize(
    ("header", "kernel", "is_flagged"),
    [
        ("// REGISTER_TILING_DATA_CLASS", "", True),
        ("REGISTER_TILING_DATA_CLASS(Probe, Data)", "", False),
        ("", "REGISTER_TILING_DEFAULT(Data);", False),
    ],
)
def test_an_authors_tiling_registers_a_struct(tmp_path, header, kernel, is_flagged):
    spec = SPEC + "host: {files: [a.cpp], provides: [tiling]}"
    files = {
        "Probe/a.cpp": '#include "a.h"',
        "Probe/a.h": header,
        "Probe/kernel.cpp": f"DEFINE(run) {kernel}",
    }
    assert found(tmp_path, spec, files) == ["warning no-tiling-struct"] * is_flagged


@pytest.mark.parametrize(
    ("call", "is_flagged"),
    [("; // AutoContiguous", True), (".AutoContiguous();", False), (".IgnoreContiguous();", False)],
)
def test_an_authors_op_def_says_what_happens_to_strided_inputs(tmp_path, call, is_flagged):
    spec = SPEC + "host: {files: [def.cpp], provides: [opdef]}"
    files = {"Probe/def.cpp": '#include "def.h"', "Probe/def.h": f'Input("x"){call}'}
    assert found(tmp_path, spec, files) == ["warning not-contiguous"] * is_flagged


def test_an_aicpu_entry_says_that_the_kernel_decides_a_shape(tmp_path):
    [operator] = load_project(write_project(tmp_path, [AICPU], AICPU_FILES)).operators
    entry = json.loads("{" + entry_text("Probe", operator.config_for("aicpu")) + "}")
    assert entry["Probe"]["opInfo"]["subTypeOfInferShape"] == "3"
    overridden = AICPU + "info: {opInfo.subTypeOfInferShape: 1}"
    assert found(tmp_path, overridden, AICPU_FILES) == ["error ini-mismatch"]


@pytest.mark.parametrize(
    ("plugins", "is_partial"),
    [
        ("{onnx: {op: Add}}", True),
        ("{onnx: {op: Add, ship: false}}", False),
        ("{onnx: {op: Add, domain: com.acme}}", False),
        ("{onnx: {op: Probe}}", False),
        ("{onnx: {op: PRelu}}", True),
        ("{onnx: {op: Sin}}", False),
        ("{onnx: {op: Sin, node_attrs: {a: {type: int, values: [0]}}}}", True),
        ("{tensorflow: {op: AddV2}}\nverify: [{check: x.rank < 4}]", True),
        ("{tensorflow: {op: Probe}}\nverify: [{check: x.rank < 4}]", False),
        ("{caffe: {op: ReLU, param: false}}\nverify: [{check: x.rank < 4}]", True),
    ],
)
def test_a_plugin_for_part_of_a_standard_operator(tmp_path, plugins, is_partial):
    assert found(tmp_path, f"{SPEC}plugins: {plugins}") == ["warning partial-plugin"] * is_partial


@pytest.mark.parametrize(
    ("x", "k", "is_partial"),
    [
        ("[..., N]", "[..., M]", False),
        ("[N, C]", "[...]", True),
        ("[..., 16]", "[...]", True),
        ("[..., N]", "[..., N]", True),
        ("[...]", "x.shape", True),
    ],
)
def test_an_inputs_shape_can_make_a_plugin_partial(tmp_path, x, k, is_partial):
    spec = SPEC.replace("T}, k", f"T, shape: {x}}}, k").replace("int64", f"int64, shape: {k}")
    plugin = "plugins: {tensorflow: {op: AddV2}}"
    assert found(tmp_path, spec + plugin) == ["warning partial-plugin"] * is_partial


@pytest.mark.parametrize("has_scalars", [False, True])
def test_a_selector_only_operator_ships_nothing_for_graphs(tmp_path, has_scalars):
    files = SCALARS if has_scalars else {}
    spec = TIK + "plugins: {onnx: {op: Probe}}"
    assert found(tmp_path, spec, files) == ["warning selector-only"] * has_scalars
    sources = host_sources(load_project(tmp_path))
    assert "operators/Probe/selector.cpp" in sources
    for name in ("onnx_plugin.cpp", "tiling.cpp"):
        assert (f"operators/Probe/{name}" in sources) != has_scalars


def test_a_plugin_that_does_not_ship_is_not_generated(tmp_path):
    root = write_project(tmp_path, [SPEC + "plugins: {onnx: {ship: false}}"], FILES)
    assert not any("onnx_plugin" in path for path in host_sources(load_project(root)))


def test_a_python_kernel_and_a_plugin_get_a_dtype_as_an_integer(tmp_path):
    spec = TIK + "attrs: {to: {type: type, default: int32}}\nplugins: {tensorflow: {op: Probe}}"
    project = load_project(write_project(tmp_path, [spec], FILES))
    op = Registry(project).create("probe", "Probe")
    entry = project.operators[0].socs[0].entry
    assert entry_arguments(op, entry, hides_shapes=False)[-1] == 3
    assert '{"to", kIntAttr' in host_sources(project)["operators/Probe/tensorflow_plugin.cpp"]
