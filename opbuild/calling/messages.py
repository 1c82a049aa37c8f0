"""What the caller's process and its worker say to each other. Tensors stay in shared memory."""

from typing import Any, NamedTuple

from opbuild.model.diagnostic import Finding
from opbuild.model.project import Project

Shape = tuple[int, ...]
# A tensor's shape and dtype.
Form = tuple[Shape, str]
# Where a tensor lies: the number of its block, and its offset in bytes.
Address = tuple[int, int]

# Both by the name of an input or output, with an item for each of its tensors.
Forms = dict[str, list[Form]]
Addresses = dict[str, list[Address]]


class CallSignature(NamedTuple):
    """All that a call's kernel and tiling depend on, but for the elements of its inputs."""

    # With the prefilled outputs that the caller has passed.
    inputs: Forms
    # Those that the caller has passed.
    outputs: Forms
    attrs: dict[str, Any]


class CallRequest(NamedTuple):
    op_type: str
    soc: str
    # With this operator alone. It is sent only once to a worker.
    project: Project | None
    # Pickled, which makes it a key in both processes.
    signature: bytes
    block_paths: dict[int, str]
    inputs: Addresses
    # The memory that the caller offers for outputs.
    output_forms: Forms
    outputs: Addresses
    # The reply then only says which outputs it would want.
    infers_only: bool = False


class Reply(NamedTuple):
    # Set if the kernel did not run because it needs other memory for its outputs.
    wanted: Forms | None = None
    # The shapes that the outputs ended with. None if the kernel did not start.
    shapes: dict[str, list[Shape]] | None = None
    findings: tuple[Finding, ...] = ()
    printed: str = ""
    # Whether the worker used what it had prepared before, and so read no source.
    is_repeat: bool = False
