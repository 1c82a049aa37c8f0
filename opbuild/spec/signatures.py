"""Checks that entry functions and golden.py take the arguments that they will be given."""

import ast
import re
from collections.abc import Iterator

from opbuild.model.diagnostic import Location, suggest
from opbuild.model.info import InfoEntry, attr_names, tensor_groups
from opbuild.model.names import python_name
from opbuild.model.operator import LAST_BUFFERS, Kernel
from opbuild.model.prototype import Prototype
from opbuild.spec.reading import Reading
from opbuild.spec.sources import Sources

MAX_KERNEL_ARGUMENTS = 192


def check_kernel(sources: Sources, kernel: Kernel, entry: InfoEntry) -> None:
    """CANN builds the arguments from the SoC's entry, which may be shorter than the prototype."""
    groups = [*tensor_groups(entry, "input"), *tensor_groups(entry, "output")]
    tensors = [group.get("name", "") for group in groups]
    buffers = [*tensors, *LAST_BUFFERS] if kernel.mode == "ascendc" else tensors
    if len(buffers) > MAX_KERNEL_ARGUMENTS:
        message = f"the kernel would take {len(buffers)} arguments"
        hint = f"a kernel has at most {MAX_KERNEL_ARGUMENTS} arguments"
        sources.reading.report("limit", kernel.location, message, hint)
    if kernel.args is not None:
        _check_args(sources.reading, kernel, buffers)
    elif kernel.mode == "ascendc":
        _check_cpp_entry(sources, kernel, buffers)
    elif kernel.file.endswith(".py"):
        function = _find_function(sources, kernel.file, kernel.entry, kernel.location)
        if function is not None:
            expected = [*tensors, *attr_names(entry), "kernel_name"]
            _check_python_entry(sources.reading, kernel.file, function, expected)


def _check_args(reading: Reading, kernel: Kernel, buffers: list[str]) -> None:
    """The compiler checks the rest."""
    for name in kernel.args or ():
        if isinstance(name, str) and name not in (*buffers, *reading.lost_names):
            message = f"`args` has '{name}', which is no input or output"
            reading.report("unknown-name", kernel.location, message, suggest(name, buffers))


def check_golden(sources: Sources, file: str, prototype: Prototype) -> None:
    function = _find_function(sources, file, "golden", Location(file))
    if function is None:
        return
    given = (*prototype.inputs, *prototype.prefilled)
    names = [tensor.name for tensor in given] + [attr.name for attr in prototype.attrs]
    known = [*map(python_name, names), "dtypes"]
    lost = {python_name(name) for name in sources.reading.lost_names}
    for parameter in _without_default(function.args):
        if parameter.arg not in known and parameter.arg not in lost:
            at = Location(file, parameter.lineno, parameter.col_offset + 1)
            message = f"'{parameter.arg}' is neither an input nor an attribute"
            sources.reading.report("golden-signature", at, message, suggest(parameter.arg, known))


def defines(sources: Sources, file: str, name: str) -> bool:
    module = sources.python(file) if file.endswith(".py") else None
    return module is not None and name in dict(_definitions(module))


def _find_function(sources: Sources, file: str, name: str, at: Location) -> ast.FunctionDef | None:
    """None also where the name is imported or assigned, so that only running it can tell more."""
    module = sources.python(file)
    if module is None:
        return None
    definitions = dict(_definitions(module))
    if name not in definitions and "*" not in definitions:
        functions = [key for key, node in definitions.items() if isinstance(node, ast.FunctionDef)]
        message = f"{file} has no function '{name}'"
        sources.reading.report("missing-entry", at, message, suggest(name, functions))
    found = definitions.get(name)
    return found if isinstance(found, ast.FunctionDef) else None


def _definitions(scope: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name, node
        elif isinstance(node, ast.alias):
            yield node.asname or node.name, node
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id, node
        else:
            yield from _definitions(node)


def _without_default(arguments: ast.arguments) -> list[ast.arg]:
    positional = [*arguments.posonlyargs, *arguments.args]
    keyword_only = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    return [
        *positional[: len(positional) - len(arguments.defaults)],
        *(parameter for parameter, default in keyword_only if default is None),
    ]


def _check_python_entry(
    reading: Reading, file: str, function: ast.FunctionDef, expected: list[str]
) -> None:
    problem = _misfit(function.args, expected)
    if problem is not None:
        at = Location(file, function.lineno, function.col_offset + 1)
        hint = f"CANN passes, by position: {', '.join(expected)}"
        reading.report("kernel-signature", at, f"{function.name}() {problem}", hint)


def _misfit(arguments: ast.arguments, expected: list[str]) -> str | None:
    names = [parameter.arg for parameter in (*arguments.posonlyargs, *arguments.args)]
    if len(names) < len(expected) and arguments.vararg is None:
        return f"takes {len(names)} parameters, but gets {len(expected)}"
    for parameter in _without_default(arguments):
        if parameter.arg not in names[: len(expected)]:
            return f"needs '{parameter.arg}', but gets only {len(expected)} arguments"
    # Kernels name their parameters freely, and `y` is as often an input as an output. Only a
    # misplaced kernel_name, or two names that trade places, is surely a mistake.
    given = dict(zip(names, expected, strict=False))
    if "kernel_name" in names and given.get("kernel_name") != "kernel_name":
        actual, wanted = names.index("kernel_name"), len(expected) - 1
        return f"has {actual} parameters before kernel_name, but gets {wanted}"
    for name, received in given.items():
        if name != received and given.get(received) == name:
            return f"has '{name}' and '{received}' in each other's place"
    return None


def _check_cpp_entry(sources: Sources, kernel: Kernel, expected: list[str]) -> None:
    if not sources.reading.exists(kernel.file):
        return
    name = re.escape(kernel.entry.encode())
    source = sources.cpp(kernel.file)
    match = re.search(rb"\bvoid\s+%b\s*\(([^(){};#]*)\)\s*\{" % name, source)
    if match is None:
        # A macro or a header may define it; then the compiler is the judge.
        texts = [source, *map(sources.cpp, kernel.helpers)]
        if not any(re.search(rb"\b%b\b" % name, text) for text in texts):
            defined = re.findall(rb"__global__[\w\s]*?(\w+)\s*\(", source)
            message = f"{kernel.file} has no function '{kernel.entry}'"
            hint = suggest(kernel.entry, [function.decode() for function in defined])
            sources.reading.report("missing-entry", kernel.location, message, hint)
        return
    count = match[1].count(b",") + 1
    # A buffer for output shapes may precede the workspace.
    if count - len(expected) in (0, 1):
        return
    at = Location(kernel.file, source.count(b"\n", 0, match.start()) + 1)
    message = f"{kernel.entry}() takes {count} parameters, but gets {len(expected)}"
    hint = f"CANN passes: {', '.join(expected)}"
    # The simulator can leave the workspace and the tiling off; CANN's compiler cannot.
    simulates = len(expected) - count in (1, 2)
    sources.reading.report(
        "kernel-signature", at, message, hint, "warning" if simulates else "error"
    )
