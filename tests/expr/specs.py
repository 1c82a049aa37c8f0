"""Small projects for the tests of expressions, the registry and generated C++."""

import re
import textwrap

from opbuild.registry import TensorDesc
from opbuild.spec import load_project
from tests.expr.random_expressions import blurred
from tests.projects import REPOSITORY, write_files

KERNEL_FILES = {
    "tik": ("kernel.py", "def run(*args, **kwargs):\n    pass\n"),
    "ascendc": ("kernel.cpp", 'extern "C" __global__ __aicore__ void run() {}\n'),
}


def ini_section(op_type):
    """An entry with one float16 input and one output."""
    settings = ("dtype=float16", "format=ND", "paramType=required")
    lines = [f"[{op_type}]", "input0.name=x", "output0.name=y"]
    lines += [f"{tensor}.{setting}" for tensor in ("input0", "output0") for setting in settings]
    return "\n".join(lines) + "\n"


def write_project(root, specs, files=None, settings="socs: [ascend910b, ascend310p]"):
    """Each spec gets a folder named after its type. `files` are by path below operators/."""
    write_files(root, {"opbuild.yaml": f"vendor: acme\nversion: 1.0.0\n{settings}\n"})
    contents = {}
    for spec in map(textwrap.dedent, specs):
        op_type = re.search(r"^op: (\w+)", spec, re.MULTILINE)[1]
        contents[f"{op_type}/op.yaml"] = spec.lstrip("\n")
        for name, text in KERNEL_FILES.values():
            if name in spec:
                contents[f"{op_type}/{name}"] = text
    write_files(root / "operators", contents | (files or {}))
    return root


def project_of(root, *specs, **options):
    return load_project(write_project(root, specs, **options))


def documented_specs():
    """The operators under "Shape rules" in the manual."""
    page = (REPOSITORY / "docs" / "expressions.md").read_text()
    return re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)


def instance(registry, op_type, inputs, attrs=None):
    op = registry.create("node", op_type)
    for name, port in inputs.items():
        op.set_input(name, port)
    for name, value in (attrs or {}).items():
        op.set_attr(name, value)
    return op


def blurred_inputs(rng, inputs):
    """The same request with some dims, ranks and values unknown."""

    def blur(desc):
        shape, ranges = blurred(rng, desc.shape) if rng.random() < 0.7 else (desc.shape, None)
        value = desc.value if rng.random() < 0.7 else None
        return TensorDesc(shape, desc.dtype, desc.format, desc.origin_format, value, ranges)

    return {
        name: [blur(desc) for desc in port] if isinstance(port, list) else port and blur(port)
        for name, port in inputs.items()
    }
