"""Holds what an operator did against the shapes and the tiling that its case expects."""

import math
import os.path
from collections.abc import Iterator
from typing import Any

from opbuild.model.cases import Case
from opbuild.model.diagnostic import Finding
from opbuild.registry import Instance, Launch
from opbuild.registry.attributes import as_lists
from opbuild.registry.descriptions import admits, tensors_of
from opbuild.runtime.failure import error_at


def check_shapes(case: Case, op: Instance) -> Iterator[Finding]:
    for name, expected in () if case.is_shipped else case.output_shapes.items():
        descs = tensors_of(op.outputs.get(name))
        if len(descs) != len(expected) or not all(map(admits, descs, expected)):
            inferred = " and ".join(str(list(desc.shape)) for desc in descs)
            stated = " and ".join(str(list(shape)) for shape in expected)
            message = f"{name} is inferred as {inferred}, but the case expects {stated}"
            yield error_at("mismatch", case.location, message)


def check_tiling(case: Case, launch: Launch) -> Iterator[Finding]:
    kernel = launch.kernel
    facts = {"block_dim": launch.block_dim, "key": launch.key, "kernel": kernel.entry}
    facts |= {"workspace": launch.workspace_bytes, **launch.values}
    for name, expected in case.tiling.items():
        actual = facts.get(name)
        if name == "kernel" and expected == os.path.basename(kernel.file):
            continue
        if name == "workspace" and not isinstance(expected, list):
            expected = [expected]
        if not _is_same(as_lists(actual), expected):
            message = f"tiling gives {name} = {actual}, but the case expects {expected}"
            yield error_at("mismatch", case.location, message)


def _is_same(actual: Any, expected: Any) -> bool:
    if isinstance(actual, list) and isinstance(expected, list):
        return len(actual) == len(expected) and all(map(_is_same, actual, expected))
    if isinstance(actual, float) and isinstance(expected, int | float):
        # The field holds the nearest float32.
        return math.isclose(actual, expected, rel_tol=2**-23)
    return bool(actual == expected)
