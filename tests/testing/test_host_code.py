"""An author's own C++ decides shapes and tiling when `host:` provides them."""

import os

import pytest

from opbuild.runtime.host_build import launches_when_empty
from opbuild.spec.project import load_project
from tests.projects import Workspace, write_files

SPEC = """
op: Head
inputs:
  x: {dtype: int32}
attrs:
  count: {type: int}
outputs:
  y: {dtype: int32}
kernel: {mode: tik, file: head.py}
host: {files: [host.cpp], provides: [infer, tiling]}
"""

HOST = """
#include "register/op_impl_registry.h"

static ge::graphStatus Infer(gert::InferShapeContext *context) {
    *context->GetOutputShape(0) = gert::Shape({*context->GetAttrs()->GetInt(0)});
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tile(gert::TilingContext *context) {
    const int64_t count = *context->GetAttrs()->GetInt(0);
    if (count % 8 != 0) {
        printf("count must be whole blocks\\n");
        return ge::GRAPH_FAILED;
    }
    context->GetRawTilingData()->Append<int64_t>(count == 24 ? *(int *)nullptr : count / 8);
    return context->SetBlockDim(1);
}

IMPL_OP(Head).InferShape(Infer).Tiling(Tile);
"""

KERNEL = """
from tbe import tik

def head(x, y, count, kernel_name):
    t = tik.Tik()
    source, result = (t.Tensor("int32", (4096,), name=n, scope=tik.scope_gm) for n in "xy")
    blocks = t.InputScalar(dtype="int64", name="blocks")
    buffer = t.Tensor("int32", (4096,), name="buffer", scope=tik.scope_ubuf)
    t.data_move(buffer, source, 0, 1, blocks, 0, 0)
    t.data_move(result, buffer, 0, 1, blocks, 0, 0)
    t.BuildCCE(kernel_name, inputs=[source], outputs=[result], flowtable=[blocks])
"""

CASES = """
cases:
  good: {inputs: {x: {shape: [40]}}, attrs: {count: 16}}
  refused: {inputs: {x: {shape: [40]}}, attrs: {count: 3}, error: whole blocks}
  crashes: {inputs: {x: {shape: [40]}}, attrs: {count: 24}}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Workspace(tmp_path_factory.mktemp("host"))
    files = {"op.yaml": SPEC, "host.cpp": HOST, "head.py": KERNEL, "tests.yaml": CASES}
    files["golden.py"] = "def golden(x, count):\n    return x[:count]\n"
    write_files(project.root / "operators/head", files)
    return project


def verdicts(project):
    project.doit("ut")
    return {
        case["name"]: [(f["code"], f["file"], f["line"]) for f in case["findings"]]
        for case in project.cases()
    }


def test_results_refusals_and_crashes(project):
    crash = ("crash", "operators/head/host.cpp", 15)
    assert verdicts(project) == {"good": [], "refused": [], "crashes": [crash]}


def test_st_fails_for_a_header_that_does_not_ship(project):
    project.build("st", "case=good")
    project.write("elsewhere/limits_of_ours.h", "")
    project.append("operators/head/host.cpp", "#include <limits_of_ours.h>\n")
    try:
        build = project.doit("st", "case=good", env=os.environ | {"CPATH": "elsewhere"})
        assert "error[not-installed]: elsewhere/limits_of_ours.h is read from" in build.output
    finally:
        project.write("operators/head/host.cpp", HOST)


def test_a_compile_error_is_no_refusal(project):
    project.append("operators/head/host.cpp", "#error whole blocks\n")
    try:
        assert ("compile-error", "operators/head/host.cpp", 20) in verdicts(project)["refused"]
    finally:
        project.write("operators/head/host.cpp", HOST)


def test_a_case_gives_the_shape_where_the_host_code_infers_none(tmp_path):
    project = Workspace(tmp_path)
    case = "{inputs: {x: {shape: [40]}}, attrs: {count: 16}, outputs: {y: [16]}}"
    files = {
        "op.yaml": SPEC.replace("infer, ", ""),
        "host.cpp": HOST.replace(".InferShape(Infer)", ""),
        "head.py": KERNEL,
        "tests.yaml": f"cases: {{shaped: {case}}}",
    }
    write_files(project.root / "operators/head", files)
    assert verdicts(project) == {"shaped": []}


def test_an_inferred_shape_too_large_for_memory_is_held_against_the_case(tmp_path):
    project = Workspace(tmp_path)
    case = f"{{inputs: {{x: {{shape: [40]}}}}, attrs: {{count: {2**50}}}, outputs: {{y: [16]}}}}"
    files = {
        "op.yaml": SPEC.replace(", tiling", ""),
        "host.cpp": HOST,
        "head.py": KERNEL,
        "tests.yaml": f"cases: {{huge: {case}}}",
    }
    write_files(project.root / "operators/head", files)
    assert verdicts(project) == {"huge": [("mismatch", "operators/head/tests.yaml", 1)]}


PLUGIN = """\
#include "register/register.h"
#include "proto/onnx/ge_onnx.pb.h"
#if PLUGINS
namespace domi { REGISTER_CUSTOM_OP("Head").FrameworkType(ONNX); }
#endif
"""


@pytest.mark.parametrize(
    "mention",
    [
        "// plugin.cpp has the REGISTER_CUSTOM_OP",
        'const char *kHint = "REGISTER_CUSTOM_OP";',
        '#if !PLUGINS\nREGISTER_CUSTOM_OP("Head");\n#endif',
    ],
    ids=["comment", "string", "dead branch"],
)
def test_only_a_plugin_is_left_out_of_the_build(project, mention):
    spec = SPEC.replace("[host.cpp]", "[host.cpp, plugin.cpp]")
    spec += "compile: {defines: {PLUGINS: 1}}\n"
    files = {"op.yaml": spec, "host.cpp": f"{HOST}{mention}\n", "plugin.cpp": PLUGIN}
    write_files(project.root / "operators/head", files)
    try:
        assert verdicts(project)["good"] == []
    finally:
        write_files(project.root / "operators/head", {"op.yaml": SPEC, "host.cpp": HOST})


@pytest.mark.parametrize(
    ("code", "is_asked"),
    [
        ("AICore().LaunchWithZeroEleOutputTensors( true );", True),
        ("#define ON true\nAICore().LaunchWithZeroEleOutputTensors(ON);", True),
        ("AICore().LaunchWithZeroEleOutputTensors(false);", False),
        ("#if 0\nAICore().LaunchWithZeroEleOutputTensors(true);\n#endif", False),
    ],
)
def test_whether_an_op_def_asks_for_launches_with_empty_outputs(tmp_path, code, is_asked):
    root = Workspace(tmp_path).root
    files = {"op.yaml": SPEC, "host.cpp": f"{code}\n", "head.py": KERNEL}
    write_files(root / "operators/head", files)
    project = load_project(root)
    assert launches_when_empty(project, root, project.operators[0]) is is_asked
