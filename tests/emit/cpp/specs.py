"""Operators that use every feature of the generated code."""

import json

from tests.expr.random_expressions import DECLARATIONS, random_expression

# It ends a comment, continues a line, holds a trigraph and closes a string.
HOSTILE = 'é */ ??/ "); %s \\'
_QUOTED_DOC = json.dumps(f"{HOSTILE}\n#error", ensure_ascii=False)

EVERYTHING = f"""
op: Everything
doc: {_QUOTED_DOC}
allow: [aclnn-limit]
variants:
  - {{T: float16, U: float32, F: [ND, NC1HWC0]}}
  - {{T: float32, U: float32, F: ND}}
  - {{T: int8, U: int32, F: ND}}
inputs:
  x: {{dtype: T, format: F, shape: [N, C, 4, W], doc: 'ends in \\'}}
  like_x: {{dtype: T, kind: optional, shape: x.shape}}
  counts: {{dtype: int32, shape: [K], on_host: true}}
  scales: {{dtype: T, kind: optional}}
attrs:
  hidden: {{type: int, private: true}}
  i: {{type: int, values: [0, 1, 2, 300]}}
  real: {{type: float, default: 0.1}}
  text: {{type: string, default: '{HOSTILE}'}}
  layout: {{type: string, default: NCHW}}
  to: {{type: string, default: int64}}
  unset: {{type: type, required: false}}
  zero: {{type: int, required: false, values: [5]}}
  bools: {{type: list_bool, default: [true, false]}}
  texts: {{type: list_string, default: [a, b]}}
  types: {{type: list_type, default: [int8]}}
  rows: {{type: list_list_int, default: [[1, 2], []]}}
  p_int: {{type: int, default: 5, private: true}}
  p_ints: {{type: list_int, default: [0], private: true}}
  p_text: {{type: string, default: p, private: true}}
  p_real: {{type: float, default: 0.5, private: true}}
  p_bool: {{type: bool, default: true, private: true}}
  p_reals: {{type: list_float, default: [0.7], private: true}}
verify:
  - check: N < 6
    message: '{HOSTILE}'
  - check: W * 40000 <= soc.ub_bytes
outputs:
  y: {{dtype: U, format: F, shape: x.shape}}
  facts:
    dtype: int64
    infer_dtype: str(unset) if unset.present and unset != int8 else to
    infer_format: layout
    shape: >-
      [sum(bools), len(texts), int(text == texts[-1]), sum(t.itemsize for t in types), zero]
      + [sum(row) for row in rows] + [hidden, p_int, *p_ints, int(p_text == "p"), int(p_bool)]
      + [int(10 * r) for r in p_reals + [p_real]]
simplified_key: f"{{x.dtype}},{{x.format}},{{x.origin_format}}/{{i}}"
kernel: {{mode: ascendc, file: kernel.cpp, entry: run}}
tiling:
  max_bytes: 512
  placements: [host, aicpu]
  compile_info: {{lanes: int, gain: float, on: bool, tag: string, sizes: list_int}}
  data:
    small: {{type: int8, value: "i - counts.value[0]"}}
    wide: prod(y.storage_shape) * soc.cube_cores
    unsigned_: {{type: uint16, value: N - 1}}
    truth: {{type: bool, value: i}}
    half: {{type: float16, value: real * 3}}
    single: {{type: float32, value: real / 3 + compile_info.gain}}
    brain: {{type: float32, value: real / 7}}
    double_: {{type: float32, value: sum(scales.value) if scales.present else -0.0}}
    dims: {{type: uint32, value: counts.value + compile_info.sizes, count: 5}}
    tagged: int(compile_info.on and compile_info.tag == text)
  block_dim: min(C, soc.cores)
  key: int(soc.name == "ascend310p") * 10 + compile_info.lanes
  workspace: x.size * x.itemsize + W - 1
"""

CHOOSER = """
op: Chooser
inputs:
  xs: {dtype: float16, kind: dynamic}
attrs:
  n: {type: int}
outputs:
  ys: {alias: xs}
kernel:
  - when: xs[0].size < n
    mode: tik
    file: kernel.py
    entry: run
    tiling:
      data: {a: {type: int32, value: len(xs)}, class: n}
  - when: xs[0].rank > 1
    mode: tik
    file: kernel.py
    entry: other
    tiling:
      data: {a: {type: int8, value: n}, b: {type: float32, value: 1 / n}}
      block_dim: soc.cores
      workspace: [n * 2, 32]
"""

TWICE = """
op: Twice
inputs: {x: {dtype: int32, value_read_by: infer}}
outputs: {y: {dtype: int32}}
host: {files: [host.cpp], provides: [infer, opdef], execute: RunTwice}
"""
TWICE_FILES = {
    "Twice/host.cpp": """
        #include "register/op_impl_registry.h"

        static ge::graphStatus Infer(gert::InferShapeContext *context) {
          const int32_t size = *context->GetInputTensor(0)->GetData<int32_t>();
          *context->GetOutputShape(0) = gert::Shape({2 * size});
          return ge::GRAPH_SUCCESS;
        }
        IMPL_OP(Twice).InferShape(Infer);

        ge::graphStatus RunTwice(gert::OpExecuteContext *) { return ge::GRAPH_SUCCESS; }
    """,
}

CHOOSER_FILES = {
    "Chooser/kernel.py": "def run(*args): pass\ndef other(*args): pass\n",
    "Chooser/soc/ascend310.yaml": """
        kernel: {mode: tik, file: kernel.py, entry: run}
        tiling: {data: {only: soc.ub_bytes}}
        info: {heavyOp.flag: true, input0.reshapeType: NC}
    """,
}
FILES = CHOOSER_FILES | {
    "Everything/kernel.cpp": """
        void run(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR d, GM_ADDR e, GM_ADDR f) {}
    """,
}

# How a value of each kind shows in a shape, which holds no negative number.
_AS_SHAPE = {
    "I": "[max({0}, 0), max(-{0}, 0)]",
    "F": "[abs(floor({0} * 1000) % 1000003)]",
    "B": "[int({0})]",
    "L": "[max(d, -2 * d) for d in {0}[:20]]",
    "S": "[int({0} == 'a'), int({0} == 'é??/a'), int({0} == '1'), int({0} == 'float32')]",
}


def random_operator(rng, count):
    """Its attribute `which` picks one of `count` random expressions, a power of two."""
    lets = {}
    for number in range(count):
        kind = rng.choice("IIIIFBBLLLS")
        lets[f"e{number}"] = random_expression(rng, kind, rng.randint(1, 3))
        lets[f"s{number}_1"] = _AS_SHAPE[kind].format(f"e{number}")
    width = 1
    while width < count:
        for start in range(0, count, 2 * width):
            low, high = f"s{start}_{width}", f"s{start + width}_{width}"
            lets[f"s{start}_{2 * width}"] = f"{low} if which < {start + width} else {high}"
        width *= 2
    lines = "".join(f'  {name}: "{text}"\n' for name, text in lets.items())
    output = f"outputs:\n  y: {{dtype: float32, shape: s0_{count}}}\n"
    return f"op: Generated{DECLARATIONS}let:\n{lines}{output}"
