"""An operator's signature and inference rules: all that is the same on every SoC."""

from typing import Any, Literal

from opbuild.model.diagnostic import Location
from opbuild.model.expression import Binding, Expression
from opbuild.model.record import Record

TensorKind = Literal["required", "optional", "dynamic"]

# msopgen's attribute types, each with its spelling in the information library.
ATTR_TYPES = {
    "int": "int",
    "float": "float",
    "bool": "bool",
    "string": "str",
    "type": "type",
    "tensor": "tensor",
    "list_int": "listInt",
    "list_float": "listFloat",
    "list_bool": "listBool",
    "list_string": "listStr",
    "list_type": "listType",
    "list_tensor": "listTensor",
    "list_list_int": "listListInt",
}
# What an optional attribute with no default holds.
ATTR_ZEROS = {"int": 0, "float": 0.0, "bool": False, "string": ""}

ANY_DIMS = "..."


class ShapePattern(Record, frozen=True):
    """A name binds a dim, a number fixes one, and one `ANY_DIMS` stands for any run of them."""

    dims: tuple[int | str, ...]
    location: Location


class ShapeRule(Record, frozen=True):
    """A shape to compute: one expression for all of it, or one for each dim."""

    whole: Expression | None = None
    dims: tuple[Expression, ...] = ()


class Handle(Record, frozen=True):
    """ShapeAndType: one tensor behind a resource."""

    shape: ShapeRule
    dtype: Expression


class Tensor(Record, frozen=True):
    name: str
    location: Location
    kind: TensorKind = "required"
    # A key of DTYPES, a variant or a `type` attribute; None where the kernel selects it.
    dtype: str | None = None
    # One of FORMATS, or a variant.
    format: str = "ND"
    # The format for dynamic shapes, where the information library states one: like `format`.
    unknownshape_format: str | None = None
    # None means `default_origin` of the format in use.
    origin_format: str | None = None
    doc: str = ""

    @property
    def cann_name(self) -> str:
        return self.name


class Input(Tensor, frozen=True):
    pattern: ShapePattern | None = None
    equal_shape: Expression | None = None
    # HostInputs: the data stays in host memory.
    on_host: bool = False
    # Declares a data dependency for hand-written code; reading `.value` declares it as well.
    value_read_by: Literal["infer", "tiling"] | None = None
    # The kernel may change it, with no output to alias it.
    in_place: bool = False


class Output(Tensor, frozen=True):
    shape: ShapeRule | None = None
    # OutputShapeDependOnCompute: the kernel decides the shape, up to this one.
    max_shape: ShapeRule | None = None
    # The input whose memory this output is.
    alias: str | None = None
    # The caller fills it, so the kernel may read it and leave parts unwritten.
    prefilled: bool = False
    infer_dtype: Expression | None = None
    infer_format: Expression | None = None
    # How many tensors a dynamic output has. Its other rules see each one's position as `index`.
    count: Expression | None = None
    handles: tuple[Handle, ...] = ()

    @property
    def cann_name(self) -> str:
        """CANN knows an in-place output only by its having the input's name."""
        return self.alias or self.name


class Attr(Record, frozen=True):
    name: str
    type: str  # a key of ATTR_TYPES
    location: Location
    # Without a default, the attribute is required unless it says that it is optional.
    required: bool = True
    default: Any = None
    # The only values allowed; empty allows all.
    values: tuple[Any, ...] = ()
    # PrivateAttr: host code sees it, but it is no part of the signature.
    private: bool = False
    doc: str = ""


class Check(Record, frozen=True):
    condition: Expression
    message: str


class Prototype(Record, frozen=True):
    inputs: tuple[Input, ...] = ()
    outputs: tuple[Output, ...] = ()
    attrs: tuple[Attr, ...] = ()
    lets: tuple[Binding, ...] = ()
    checks: tuple[Check, ...] = ()
    # InferenceContext marks, as an expression that gives a list of strings.
    marks: Expression | None = None

    @property
    def results(self) -> tuple[Tensor, ...]:
        """What the kernel writes: the outputs, then the inputs that it changes in place."""
        return (*self.outputs, *(tensor for tensor in self.inputs if tensor.in_place))

    @property
    def prefilled(self) -> tuple[Output, ...]:
        return tuple(output for output in self.outputs if output.prefilled)

    @property
    def takes_copied_inputs(self) -> bool:
        """Whether aclnn may copy strided inputs. It copies back only one that an output aliases."""
        return not any(tensor.in_place for tensor in self.inputs)

    @property
    def is_untyped(self) -> bool:
        """Whether it has tensors, and names a dtype for none of them."""
        tensors = (*self.inputs, *self.outputs)
        return bool(tensors) and all(tensor.dtype is None for tensor in tensors)
