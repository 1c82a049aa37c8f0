"""Checks every expression of an operator, and gathers them as `Rules`."""

from collections.abc import Collection

from opbuild.expr import types
from opbuild.expr.checker import Symbol
from opbuild.expr.rules import Condition, HandleRules, KernelRules, OutputRules, Rules
from opbuild.expr.scope import (
    ANYWHERE,
    DTYPE_INFERENCE,
    FORMAT_INFERENCE,
    INFERENCE,
    TILING,
    Scope,
    Stage,
)
from opbuild.expr.soc_names import renamed_socs
from opbuild.expr.tree import Call, Constant, ListOf, Name, NameKind, Node, Term
from opbuild.expr.types import BOOL, DTYPE, FLOAT, FORMAT, INT, SHAPE, STRING, TENSOR, Type, list_of
from opbuild.model.diagnostic import Diagnostic
from opbuild.model.dtypes import DTYPES
from opbuild.model.expression import Expression
from opbuild.model.formats import FORMATS, default_origin
from opbuild.model.operator import Kernel, Operator
from opbuild.model.prototype import ANY_DIMS, Output, Prototype, ShapeRule, Tensor
from opbuild.model.support import dtype_rows
from opbuild.model.tiling import Tiling, TilingField
from opbuild.model.tiling_layout import lay_out

SOC_FACTS = {"name": STRING, "ub_bytes": INT, "cores": INT, "cube_cores": INT}

_SOC = Symbol(
    members=tuple(Name(type_, "soc", name) for name, type_ in SOC_FACTS.items()),
    reads=frozenset({"soc"}),
)
_MARKS = Symbol(Name(list_of(STRING), "marks", ""), reads=frozenset({"handles"}))
_INDEX = Symbol(Name(INT, "index", ""))
_READS_SHAPE = frozenset({"shape"})


def compile_operator(
    operator: Operator, lost_names: Collection[str] = ()
) -> tuple[Rules, list[Diagnostic]]:
    """The rules can be run only if there are no diagnostics."""
    prototype = operator.prototype or Prototype()
    scope = Scope(lambda: _float_inputs(operator, prototype), lost_names)
    scope.soc_names = renamed_socs(config.soc for config in operator.socs)
    _declare_prototype(prototype, scope)
    lets = scope.bind(prototype.lets)
    equal_shapes = {
        position: scope.term(tensor.equal_shape, SHAPE, INFERENCE)
        for position, tensor in enumerate(prototype.inputs)
        if tensor.equal_shape
    }
    checks = tuple(
        Condition(scope.term(check.condition, BOOL, ANYWHERE), check.message)
        for check in prototype.checks
    )
    outputs = tuple(_output_rules(output, prototype, scope) for output in prototype.outputs)
    marks = _optional(scope, prototype.marks, list_of(STRING), INFERENCE)

    _declare_outputs(prototype, scope)
    key = _optional(scope, operator.simplified_key, STRING, TILING)
    distinct = dict.fromkeys(kernel for config in operator.socs for kernel in config.kernels)
    checked = {kernel: _kernel_rules(kernel, scope) for kernel in distinct}
    kernels = {config.soc: tuple(checked[k] for k in config.kernels) for config in operator.socs}
    rules = Rules(prototype, lets, equal_shapes, checks, outputs, marks, key, kernels)
    return rules, list(scope.diagnostics)


def _declare_prototype(prototype: Prototype, scope: Scope) -> None:
    for tensor in prototype.inputs:
        scope.declare(tensor.name, "input", tensor.location, Symbol(_tensor(tensor, "input")))
    for attr in prototype.attrs:
        type_ = types.ATTR_TYPES.get(attr.type)
        symbol = Symbol(Name(type_, "attr", attr.name)) if type_ else None
        scope.declare(attr.name, "attribute", attr.location, symbol)
        if symbol is None:
            scope.hints[attr.name] = "expressions cannot read an attribute that holds tensors"
    _declare_dims(prototype, scope)
    for output in prototype.outputs:
        scope.hints[output.name] = "only tiling reads outputs; share a rule through `let`"
    for tensor in prototype.inputs:
        if tensor.kind == "required" and tensor.dtype and tensor.dtype not in DTYPES:
            scope.offer(tensor.dtype, Symbol(_read(DTYPE, "dtype_of", tensor)))
    scope.offer("soc", _SOC)
    scope.offer("marks", _MARKS)
    scope.hints["index"] = "only the rules of a dynamic output have an index"
    scope.hints["compile_info"] = "declare its fields under the tiling's compile_info"


def _declare_dims(prototype: Prototype, scope: Scope) -> None:
    bound = {ANY_DIMS}
    for pattern in (tensor.pattern for tensor in prototype.inputs if tensor.pattern):
        for dim in pattern.dims:
            if isinstance(dim, str) and dim not in bound:
                bound.add(dim)
                symbol = Symbol(Name(INT, "dim", dim), reads=_READS_SHAPE)
                scope.declare(dim, "dimension", pattern.location, symbol)


def _declare_outputs(prototype: Prototype, scope: Scope) -> None:
    """An output may share an input's name, which then still means the input."""
    inputs = {tensor.name for tensor in prototype.inputs}
    for output in prototype.outputs:
        if output.name not in inputs:
            symbol = Symbol(_tensor(output, "output"), reads=frozenset({"output"}))
            scope.declare(output.name, "output", output.location, symbol)


def _float_inputs(operator: Operator, prototype: Prototype) -> frozenset[str]:
    return frozenset(
        tensor.name
        for row in dtype_rows(operator)
        for tensor, dtype in zip(prototype.inputs, row, strict=False)
        if dtype and DTYPES[dtype].kind == "float"
    )


def _tensor(tensor: Tensor, kind: NameKind) -> Name:
    type_ = list_of(TENSOR) if tensor.kind == "dynamic" else TENSOR
    return Name(type_, kind, tensor.name, (tensor.name,) if kind == "input" else ())


def _read(result: Type, primitive: str, tensor: Tensor, position: Node | None = None) -> Node:
    """A property of an input; of a dynamic one's tensor at `position`, by default its first."""
    node: Node = _tensor(tensor, "input")
    if tensor.kind == "dynamic":
        node = Call(TENSOR, "at", (node, position or Constant(INT, 0)))
    return Call(result, primitive, (node,))


def _optional(scope: Scope, source: Expression | None, wanted: Type, stage: Stage) -> Term | None:
    return scope.term(source, wanted, stage) if source else None


def _output_rules(output: Output, prototype: Prototype, scope: Scope) -> OutputRules:
    count = _optional(scope, output.count, INT, INFERENCE)
    if output.kind == "dynamic":
        scope = scope.nested()
        scope.offer("index", _INDEX)
    shape = _shape(output.shape, output, scope, bool(output.max_shape)) if output.shape else None
    max_shape = _shape(output.max_shape, output, scope) if output.max_shape else None
    aliased = next((tensor for tensor in prototype.inputs if tensor.name == output.alias), None)
    if aliased and not (shape or max_shape):
        node = _read(SHAPE, "shape_of", aliased, _INDEX.node if output.kind == "dynamic" else None)
        shape = Term(node, f"{aliased.name}.shape", output.location, _READS_SHAPE)
    if aliased and not count and aliased.kind == output.kind == "dynamic":
        node = Call(INT, "len", (_tensor(aliased, "input"),))
        count = Term(node, f"len({aliased.name})", output.location)
    dtype = _optional(scope, output.infer_dtype, DTYPE, DTYPE_INFERENCE)
    format_ = _optional(scope, output.infer_format, FORMAT, FORMAT_INFERENCE)
    handles = tuple(
        HandleRules(
            _shape(handle.shape, output, scope, allow_unknown=True),
            scope.term(handle.dtype, DTYPE, INFERENCE),
        )
        for handle in output.handles
    )
    dtype = dtype or _declared_dtype(output, prototype)
    format_ = format_ or _declared_origin(output)
    return OutputRules(output, shape, max_shape, dtype, format_, count, handles)


def _shape(rule: ShapeRule, output: Output, scope: Scope, allow_unknown: bool = False) -> Term:
    """With `allow_unknown`, a dim written as -1 is left open."""
    if rule.whole:
        return scope.term(rule.whole, SHAPE, INFERENCE)
    dims = [scope.term(dim, INT, INFERENCE) for dim in rule.dims]
    nodes = []
    for dim in dims:
        is_open = dim.node == Constant(INT, -1)
        if is_open and not allow_unknown:
            hint = "compute it, as reshape(...) does; if the kernel decides it, give max_shape"
            scope.report("expression-type", dim.location, "a dimension cannot be -1", hint)
        nodes.append(Call(INT, "unknown_dim", ()) if is_open else dim.node)
    text = f"[{', '.join(dim.text for dim in dims)}]"
    reads = frozenset(read for dim in dims for read in dim.reads)
    location = dims[0].location if dims else output.location
    return Term(ListOf(SHAPE, tuple(nodes)), text, location, reads)


def _declared_dtype(output: Output, prototype: Prototype) -> Term | None:
    name = output.dtype
    node: Node
    if any(attr.name == name and attr.type == "type" for attr in prototype.attrs):
        node = Name(DTYPE, "attr", name or "")
    elif name in DTYPES:
        node = Constant(DTYPE, name)
    else:
        sources = [
            tensor
            for tensor in prototype.inputs
            if tensor.name == output.alias
            or (name and tensor.dtype == name and tensor.kind != "optional")
        ]
        if not sources:
            return None
        source = min(sources, key=lambda tensor: tensor.kind != "required")
        node, name = _read(DTYPE, "dtype_of", source), f"{source.name}.dtype"
    return Term(node, name or "", output.location)


def _declared_origin(output: Output) -> Term | None:
    origin = output.origin_format
    if origin is None and output.format in FORMATS and default_origin(output.format) != "ND":
        origin = default_origin(output.format)
    return Term(Constant(FORMAT, origin), origin, output.location) if origin else None


def _kernel_rules(kernel: Kernel, outer: Scope) -> KernelRules:
    tiling = kernel.tiling or Tiling(kernel.location)
    scope = outer.nested()
    if tiling.compile_info:
        members = tuple(
            Name(types.ATTR_TYPES[field.type], "compile_info", field.name)
            for field in tiling.compile_info
        )
        scope.offer("compile_info", Symbol(members=members))
    lets = scope.bind(tiling.lets)
    _check_layout(tiling, kernel, scope)
    return KernelRules(
        kernel,
        _optional(scope, kernel.when, BOOL, TILING),
        tiling,
        lets,
        tuple(_field_term(field, scope) for field in tiling.fields),
        _optional(scope, tiling.block_dim, INT, TILING),
        _optional(scope, tiling.key, INT, TILING),
        tuple(scope.term(size, INT, TILING) for size in tiling.workspace_bytes),
    )


def _field_term(field: TilingField, scope: Scope) -> Term:
    is_float = DTYPES[field.dtype].kind == "float"
    element = FLOAT if is_float else INT
    if field.count is None:
        return scope.term(field.value, element, TILING)
    term = scope.term(field.value, list_of(element), TILING)
    if isinstance(term.node, ListOf) and len(term.node.items) > field.count:
        message = f"'{field.name}' holds {field.count} values, but gets {len(term.node.items)}"
        scope.report("bad-value", term.location, message, "raise its `count`")
    return term


def _check_layout(tiling: Tiling, kernel: Kernel, scope: Scope) -> None:
    if (size := lay_out(tiling, kernel.mode).size_bytes) > tiling.max_bytes:
        message = f"the tiling data takes {size} bytes, but max_bytes is {tiling.max_bytes}"
        hint = "use narrower fields, or raise max_bytes"
        scope.report("tiling-too-large", tiling.location, message, hint)
