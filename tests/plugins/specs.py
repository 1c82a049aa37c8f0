"""Operators whose plugins use every kind of mapping, and nodes to try on them."""

from opbuild.model.plugins import FrameworkNode
from tests.projects import Workspace

BLEND = """\
op: BlendOp
inputs:
  x: {dtype: float16}
  y: {dtype: float16}
  mask: {dtype: float16, kind: optional}
attrs:
  weight: {type: float}
  axes: {type: list_int, default: [0]}
  keep: {type: bool, default: false}
  mode: {type: string, default: plain}
  to: {type: type, default: float16}
outputs:
  z: {dtype: float16, shape: x.shape}
"""

BLEND_PLUGINS = """\
plugins:
  onnx:
    - op: Blend
      domain: com.acme
      opsets: [1, 2]
      attrs:
        weight: {from: 1 - alpha, default: 0.5}
        keep: keepdims
      node_attrs:
        level: {type: int, default: 0}
        layout: {type: string, values: [rows]}
      when: level < 3
    - op: 'Swapped "blend"??/'
      domain: com.acme
      inputs: [y, x, axes]
      attrs:
        weight: {value: 2}
  tensorflow:
    op: Blend
    inputs: [y, x]
    attrs: {weight: lambda_}
  caffe:
    op: Blend
    inputs: [y, x]
    attrs:
      weight: scale * len(dims)
    node_attrs:
      dims: {type: list_int, default: [1]}
"""

JOIN = """\
op: JoinOp
allow: [partial-plugin]
inputs:
  parts: {dtype: float16, kind: dynamic}
attrs:
  axis: {type: int}
outputs:
  joined: {dtype: float16, shape: "parts[0].shape"}
  sizes: {dtype: int32, shape: [1]}
plugins:
  onnx: {op: Concat, opsets: {from: 11, to: 13}, attrs: {axis: axis}}
  tensorflow:
    op: ConcatV2
    inputs: [parts, axis]
    outputs: [sizes, joined]
"""

PLAIN = """\
op: PlainOp
inputs: {x: {dtype: float16}, y: {dtype: float16}}
outputs: {z: {dtype: float16, shape: x.shape}}
plugins:
  tensorflow: [{op: Plain}, {op: Turned, inputs: [y, x]}]
"""

CONSTANTS = {"one_two": [1, 2], "three": [3]}


def write(root, **specs):
    workspace = Workspace(root)
    for name, text in specs.items():
        workspace.write(f"operators/{name}/op.yaml", text)
    return workspace


def blend(inputs=("a", "b"), outputs=("z",), opset=1, op="Blend", **attrs):
    return FrameworkNode("onnx", op, "com.acme", opset, attrs, inputs, outputs)


def swapped(*inputs):
    return blend(inputs, op='Swapped "blend"??/')


def other(framework, op, inputs, **attrs):
    return FrameworkNode(framework, op, attrs=attrs, inputs=inputs)


def concat(inputs, opset=13, **attrs):
    return FrameworkNode("onnx", "Concat", "ai.onnx", opset, attrs, inputs, ("z",))
