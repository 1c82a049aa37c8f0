"""In-place outputs, padding and tiling in OpUT cases."""

import os

from tests.testing.vendor_files import OPUT_HEADER, bare_project, verdicts

SCATTER = """\
from tbe import tik


def bump(var, var_out, kernel_name="bump"):
    instance = tik.Tik()
    memory = instance.Tensor("float16", (128,), name="var", scope=tik.scope_gm)
    unused = instance.Tensor("float16", (128,), name="var_out", scope=tik.scope_gm)
    buffer = instance.Tensor("float16", (128,), name="buffer", scope=tik.scope_ubuf)
    instance.data_move(buffer, memory, 0, 1, 1, 0, 0)
    instance.vec_adds(16, buffer, buffer, 1, 1, 8, 8)
    instance.data_move(memory, buffer, 0, 1, 1, 0, 0)
    instance.BuildCCE(kernel_name, [memory], [unused])
"""

SCATTER_CASE = """
ut_case = OpUT("Bump")
ut_case.add_precision_case("all", {
    "case_name": "NAME",
    "params": [tensor("input", (128,)), tensor("output", (128,))],
    "calc_expect_func": lambda var, out: var["value"] + (np.arange(128) < 16),
})
"""

SCATTER_SPEC = """\
op: {op}
inputs:
  var: {{dtype: float16}}
outputs:
  result: {{dtype: float16, shape: var.shape{alias}}}
"""

PADDED_KERNEL = """\
from tbe import tik


def pad(x, y, kernel_name="pad"):
    instance = tik.Tik()
    source, target = (instance.Tensor("float16", (256,), tik.scope_gm, name) for name in "xy")
    buffer = instance.Tensor("float16", (256,), tik.scope_ubuf, "buffer")
    instance.data_move(buffer, source, 0, 1, 3, 0, 0)
    instance.data_move(target, buffer, 0, 1, 3, 0, 0)
    instance.BuildCCE(kernel_name, [source], [target])
"""

PADDED_CASES = """
ut_case = OpUT("Pad")
for rows in (3, 4):
    blocked = dict(shape=(1, 1, 16, 16), format="FRACTAL_NZ", ori_shape=(rows, 16))
    ut_case.add_precision_case("all", {
        "case_name": f"rows_{rows}",
        "params": [tensor("input", **blocked), tensor("output", **blocked)],
        "calc_expect_func": lambda x, y: x["value"],
    })
"""

TILED_KERNEL = """\
from tbe import tik


def first(x, y, kernel_name="first"):
    instance = tik.Tik()
    source, target = (instance.Tensor("float16", (4096,), tik.scope_gm, name) for name in "xy")
    blocks = instance.InputScalar("int64", "blocks")
    buffer = instance.Tensor("float16", (4096,), tik.scope_ubuf, "buffer")
    instance.data_move(buffer, source, 0, 1, blocks, 0, 0)
    instance.data_move(target, buffer, 0, 1, blocks, 0, 0)
    instance.BuildCCE(kernel_name, [source], [target], flowtable=[blocks])
"""

TILED_SPEC = """\
op: TiledCopy
inputs:
  x: {dtype: float16}
outputs:
  y: {dtype: float16, shape: x.shape}
kernel: {mode: tik, file: first.py}
tiling:
  data:
    blocks: x.size // 16
"""

TILED_CASE = """
ut_case = OpUT("First", "impl.dynamic.first")
ut_case.add_precision_case("all", {
    "case_name": "NAME",
    "params": [tensor(kind, (-1,), run_shape=(48,)) for kind in ("input", "output")],
    "calc_expect_func": lambda x, y: x["value"],
})
"""


def test_memory_and_tiling_follow_from_the_case_and_op_yaml(tmp_path):
    project = bare_project(tmp_path)
    for name, kernel, spec in (
        ("namesake", SCATTER, None),
        ("stranger", SCATTER.replace("var, var_out", "var, result"), None),
        ("aliased", SCATTER, SCATTER_SPEC.format(op="Aliased", alias=", alias: var")),
        ("apart", SCATTER, SCATTER_SPEC.format(op="Apart", alias="")),
    ):
        project.write(f"operators/{name}/bump.py", kernel)
        test = OPUT_HEADER + SCATTER_CASE.replace("NAME", name)
        project.write(f"operators/{name}/test_bump_impl.py", test)
        if spec:
            project.write(f"operators/{name}/op.yaml", spec)
    for name in ("tiled", "untiled"):
        project.write(f"operators/{name}/first.py", TILED_KERNEL)
        test = OPUT_HEADER + TILED_CASE.replace("NAME", name)
        project.write(f"operators/{name}/test_first_impl.py", test)
    project.write("operators/tiled/op.yaml", TILED_SPEC)
    project.write("elsewhere/impl/pad.py", PADDED_KERNEL)
    project.write("operators/pad/test_pad_impl.py", OPUT_HEADER + PADDED_CASES)

    build = project.doit("ut", env=os.environ | {"PYTHONPATH": str(tmp_path / "elsewhere")})
    not_in_place = ("failed", ["input-modified", "mismatch", "unwritten-output"])
    found = {name: (status, sorted(codes)) for name, (status, codes) in verdicts(project).items()}
    assert found == {
        "namesake": ("passed", []),
        "stranger": not_in_place,
        "aliased": ("passed", []),
        "apart": not_in_place,
        "tiled": ("passed", []),
        "untiled": ("unsupported", ["unsupported"]),
        "rows_3": ("passed", []),
        "rows_4": ("failed", ["mismatch", "unwritten-output"]),
    }, build.output
