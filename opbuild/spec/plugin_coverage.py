"""Warns of plugins that would break models, or that the package must leave out."""

from collections.abc import Iterator
from functools import cache

from opbuild.model.diagnostic import Diagnostic
from opbuild.model.operator import Operator
from opbuild.model.plugins import ONNX_DOMAIN, Plugin
from opbuild.model.prototype import ANY_DIMS, Prototype
from opbuild.model.soc import DATA_FOLDER
from opbuild.model.support import dtype_rows
from opbuild.spec.op_types import is_built_in


def check_shipped_plugins(operator: Operator, prototype: Prototype) -> Iterator[Diagnostic]:
    for plugin in operator.plugins:
        if not plugin.ship:
            continue
        if not operator.reaches_graph:
            message = f"this plugin is not shipped: only a selector can launch {operator.type}"
            hint = "write `ship: false` in it, or give the operator one kernel with no InputScalar"
            yield Diagnostic("selector-only", plugin.location, message, hint, "warning")
            continue
        for name in _standard_types(plugin):
            if gap := next(_gaps(operator, prototype, plugin, name), None):
                message = f"the package would take every {plugin.framework} {name} node, but {gap}"
                hint = (
                    "a model with such a node would no longer convert; write `ship: false` to use "
                    "the plugin only in tests, or add `allow: [partial-plugin]`"
                )
                yield Diagnostic("partial-plugin", plugin.location, message, hint, "warning")


def _standard_types(plugin: Plugin) -> list[str]:
    """Those of its types that models have without this package."""
    if plugin.framework == "caffe":
        return [] if plugin.parameter else list(plugin.op_types)
    if plugin.framework == "onnx":
        standard = _onnx_operators() if plugin.domain == ONNX_DOMAIN else {}
        return [name for name in plugin.op_types if name in standard]
    # CANN names most of its own operators after TensorFlow's, and the rest are mostly ONNX's too.
    return [name for name in plugin.op_types if is_built_in(name) or name in _onnx_operators()]


def _gaps(operator: Operator, prototype: Prototype, plugin: Plugin, name: str) -> Iterator[str]:
    """Each reason for which a valid node may be refused."""
    if plugin.when:
        yield f"it needs {plugin.when.text}"
    for attr in (*plugin.node_attrs, *prototype.attrs):
        if attr.values:
            yield f"it takes only some values of {attr.name}"
    inputs = [tensor.name for tensor in prototype.inputs]
    if plugin.framework == "onnx" and plugin.inputs and plugin.inputs[0].name in inputs:
        first = plugin.inputs[0].name
        taken = {row[inputs.index(first)] for row in dtype_rows(operator)}
        missing = [dtype for dtype in _onnx_operators()[name] if dtype not in taken]
        if missing and None not in taken:
            yield f"{first} cannot be {' or '.join(missing)}"
    for check in prototype.checks:
        yield f"it needs {check.condition.text}"
    yield from _shape_gaps(prototype)


def _shape_gaps(prototype: Prototype) -> Iterator[str]:
    """A pattern such as [..., N] only names a dim, and refuses no more than a scalar."""
    named: set[int | str] = set()
    for tensor in prototype.inputs:
        if tensor.equal_shape:
            yield f"it needs {tensor.name} to have the shape {tensor.equal_shape.text}"
        if tensor.pattern:
            dims = [dim for dim in tensor.pattern.dims if dim != ANY_DIMS]
            has_fixed_rank = ANY_DIMS not in tensor.pattern.dims
            if has_fixed_rank or any(isinstance(dim, int) or dim in named for dim in dims):
                shape = ", ".join(map(str, tensor.pattern.dims))
                yield f"it needs {tensor.name} to have the shape [{shape}]"
            named.update(dims)


@cache
def _onnx_operators() -> dict[str, list[str]]:
    """Those of ONNX 1.24, each with the common dtypes that its first input may have."""
    rows = map(str.split, (DATA_FOLDER / "onnx_operators.txt").read_text().splitlines())
    return {name: dtypes for name, *dtypes in rows}
