"""Finds what op_build or aclnn cannot take of an Ascend C operator."""

from collections.abc import Iterator, Sequence

from opbuild.model.diagnostic import Diagnostic, Location
from opbuild.model.dtype_attrs import as_integers
from opbuild.model.info import tensor_groups
from opbuild.model.operator import SocConfig
from opbuild.model.prototype import Attr, Prototype
from opbuild.model.releases import Release

_ATTR_TYPES = ("int", "float", "bool", "string", "list_int", "list_float", "list_bool")
_OTHER_ARRAYS = {"float32", "bool"}


def aclnn_limits(
    configs: Sequence[SocConfig], prototype: Prototype, release: Release
) -> Iterator[Diagnostic]:
    """`configs` are the operator's Ascend C ones."""
    yield from _check_value_dependencies(configs, prototype, release)
    for attr in prototype.attrs:
        yield from _check_attr(attr)


def _limit(at: Location, message: str, remedy: str) -> Diagnostic:
    hint = f"{remedy}; for an operator that only graphs use, add `allow: [aclnn-limit]`"
    return Diagnostic("aclnn-limit", at, message, hint)


def _check_value_dependencies(
    configs: Sequence[SocConfig], prototype: Prototype, release: Release
) -> Iterator[Diagnostic]:
    """aclnn takes such an input as a host array, of which there are three kinds."""
    for position, tensor in enumerate(prototype.inputs):
        reading = [config for config in configs if position in _read_inputs(config)]
        found = {dtype for config in reading for dtype in _dtypes(config, position)}
        refusal = f"the host reads the data of {tensor.name}, and op_build of CANN {release.name}"
        if not any(found <= group for group in release.value_depend_dtypes):
            message = f"{refusal} refuses that for {' with '.join(sorted(found))}"
            choices = " or ".join("/".join(sorted(group)) for group in release.value_depend_dtypes)
            yield _limit(tensor.location, message, f"make it always {choices}")
        elif lone := {d for config in reading for d in _without_int64_twin(config, position)}:
            message = f"{refusal} takes {' or '.join(sorted(lone))} for it only beside int64"
            remedy = "add the same variants with int64 for every integer input that the host reads"
            yield _limit(tensor.location, message, remedy)


def _read_inputs(config: SocConfig) -> list[int]:
    groups = enumerate(tensor_groups(config.entry, "input"))
    return [at for at, group in groups if group.get("valueDepend") in ("optional", "required")]


def _dtypes(config: SocConfig, position: int) -> set[str]:
    return set(filter(None, (column.inputs[position].dtype for column in config.columns())))


def _without_int64_twin(config: SocConfig, position: int) -> Iterator[str]:
    """A host array of integers is int64, so each column must also exist with that dtype."""
    integers = [at for at in _read_inputs(config) if not _dtypes(config, at) & _OTHER_ARRAYS]
    rows = {
        tuple(cell.dtype for cell in (*column.inputs, *column.outputs))
        for column in config.columns()
    }
    for row in rows if position in integers else ():
        twin = tuple("int64" if at in integers else dtype for at, dtype in enumerate(row))
        if (dtype := row[position]) and dtype != "int64" and twin not in rows:
            yield dtype


def _check_attr(attr: Attr) -> Iterator[Diagnostic]:
    if attr.private and attr.required:
        message = f"aclnn passes no private attribute, so tiling would never get '{attr.name}'"
        yield _limit(attr.location, message, "give it a default")
    elif not attr.private and as_integers(attr).type not in _ATTR_TYPES:
        message = f"op_build refuses an attribute of type {attr.type}, which aclnn does not have"
        yield _limit(attr.location, message, f"choose from {', '.join(_ATTR_TYPES)}")
