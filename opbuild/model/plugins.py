"""How the nodes of ONNX, TensorFlow and Caffe become an operator."""

from typing import Any, Literal

from opbuild.model.diagnostic import Location
from opbuild.model.expression import Expression
from opbuild.model.prototype import Attr
from opbuild.model.record import Record

Framework = Literal["onnx", "tensorflow", "caffe"]
FRAMEWORKS: tuple[Framework, ...] = ("onnx", "tensorflow", "caffe")

ONNX_DOMAIN = "ai.onnx"
# What a plugin for ONNX's own domain claims, unless it says otherwise.
FIRST_ONNX_OPSET, LAST_ONNX_OPSET = 8, 29
# ONNX's TensorProto.DataType, from 1.
ONNX_DTYPES = (
    *("float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool"),
    *("float16", "float64", "uint32", "uint64", "complex64", "complex128", "bfloat16"),
)

# How CANN's parser is told to connect the node: as it stands, through InputReorderVector, or
# through a one-operator graph that replaces the node after the whole model is read.
Route = Literal["direct", "reorder", "subgraph"]


class NodePort(Record, frozen=True):
    """What one position among a node's inputs or outputs is."""

    name: str
    # A `constant` names a node attribute, which takes the value of that input.
    kind: Literal["single", "dynamic", "constant"] = "single"
    # The node attribute that counts a dynamic one's tensors. Without it, the rest are.
    count: str | None = None


class AttrRule(Record, frozen=True):
    """Where an attribute of the operator gets its value."""

    name: str
    # Over the node's attributes. None leaves only the default.
    value: Expression | None
    # For a node that lacks what `value` reads. None leaves the operator's own default.
    default: Any = None


class CaffeParameter(Record, frozen=True):
    """The field of Caffe's LayerParameter that holds a layer's attributes."""

    name: str
    number: int


class Plugin(Record, frozen=True):
    """One REGISTER_CUSTOM_OP, with all that op.yaml leaves implicit filled in."""

    framework: Framework
    location: Location
    op_types: tuple[str, ...]
    domain: str = ""
    opsets: tuple[int, ...] = ()
    node_attrs: tuple[Attr, ...] = ()
    attrs: tuple[AttrRule, ...] = ()
    when: Expression | None = None
    inputs: tuple[NodePort, ...] = ()
    outputs: tuple[NodePort, ...] = ()
    route: Route = "direct"
    parameter: CaffeParameter | None = None
    # False for a mapping that serves only the tests.
    ship: bool = True

    def origin_types(self) -> list[str]:
        """The node types as CANN's parser spells them."""
        if self.framework != "onnx":
            return list(self.op_types)
        return [f"{self.domain}::{opset}::{op}" for op in self.op_types for opset in self.opsets]


class FrameworkNode(Record, frozen=True):
    """A node of a model, as far as a plugin sees it."""

    framework: Framework
    op_type: str
    domain: str = ""
    opset: int = 0
    attrs: dict[str, Any] = {}
    # The tensor at each position; an empty name leaves an optional one out.
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
