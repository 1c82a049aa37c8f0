"""`opbuild init` and `opbuild new`: a project, and an operator that passes its tests at once."""

import keyword
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from opbuild.importers.draft import EVERY_SOC, Draft, KernelChoice, StatedSignature
from opbuild.importers.ir import ir_operators
from opbuild.importers.op_yaml import OpYaml
from opbuild.importers.placement import check_room, folder_names
from opbuild.importers.project_files import is_project, stage_project
from opbuild.importers.rendering import render, schema_hint
from opbuild.importers.scaffold_kernel import (
    FIXED_SHAPE,
    addable_dtypes,
    adds_inputs,
    kernel_and_golden,
    model_input,
    output_name,
)
from opbuild.importers.signature import signature_of
from opbuild.importers.source_tree import ImportedTree
from opbuild.importers.staging import staged
from opbuild.importers.starter_cases import case_fields, rank_for
from opbuild.importers.yaml_text import yaml_text
from opbuild.model.diagnostic import Location, UserError, suggest
from opbuild.model.expression import Expression
from opbuild.model.info import split_list
from opbuild.model.names import python_name, snake_case
from opbuild.model.operator import KernelMode
from opbuild.model.prototype import Input, Output, Prototype, ShapePattern, ShapeRule
from opbuild.spec.folder import read_folder
from opbuild.spec.op_types import is_built_in
from opbuild.spec.project import SpecError

_TYPE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,99}")
_SUFFIXES = {"dsl": ".py", "tik": ".py", "ascendc": ".cpp", "aicpu": ".cc"}
_AICPU_BLOCKS = {
    "opInfo.functionName": "RunCpuKernelWithBlock",
    "opInfo.flagSupportBlockDim": True,
    "opInfo.blockDimByIndex": -1,
}
# Each case is named for the trap that it sets. An operator's rank takes the last dims.
_CASES = {
    "whole_blocks": [1, 2, 16, 8, 16],
    "tail": [1, 1, 3, 5, 37],
    "several_tiles_a_core": [1, 1, 17, 997, 1009],
}


def init_project(project: Path, vendor: str | None, socs: Sequence[str]) -> list[str]:
    """Adds the files that the folder lacks, and gives their names."""
    if is_project(project) and (vendor or socs):
        raise UserError(f"{project} is a project already; change its opbuild.yaml instead")
    with staged(project) as stage:
        stage_project(stage, vendor, socs)
    (project / "operators").mkdir(exist_ok=True)
    return sorted(stage.files)


def new_operator(project: Path, op_type: str, mode: KernelMode, ir: Path | None) -> list[str]:
    """Gives the names of the new files."""
    name = snake_case(op_type)
    if not _TYPE_NAME.fullmatch(op_type) or keyword.iskeyword(name):
        raise UserError(f"'{op_type}' cannot be an operator's type; write one like ScaleRows")
    folder = folder_names([op_type])[op_type]
    if (project / folder).exists():
        raise UserError(f"{project / folder} exists already")
    check_room(project, {op_type: folder})

    draft = _from_ir(project, op_type, ir) if ir else _sum_of_two(op_type, mode)
    draft.kernels[EVERY_SOC] = KernelChoice(mode, name + _SUFFIXES[mode])
    with staged(project) as stage:
        context = stage_project(stage, None, ())
        for file, text in _files(draft, mode).items():
            stage.write(f"{folder}/{file}", text)
        found = read_folder(stage.root, context, folder).diagnostics
        if errors := [item for item in found if item.severity == "error"]:
            raise SpecError(stage.root, errors)
    return sorted(stage.files)


def _sum_of_two(op_type: str, mode: KernelMode) -> Draft:
    at = Location("op.yaml")
    group = {"dtype": ",".join(addable_dtypes(mode))}
    prototype = Prototype((Input("x1", at), Input("x2", at)), (Output("y", at),))
    entry = dict.fromkeys(("input0", "input1", "output0"), group)
    return Draft(op_type, at, {EVERY_SOC: entry}, StatedSignature(prototype))


def _from_ir(project: Path, op_type: str, ir: Path) -> Draft:
    """The operator of that type, or else the file's only one."""
    tree = ImportedTree(ir, project)
    drafts = {draft.op_type: draft for draft in ir_operators(tree)}
    tree.raise_mistakes()
    if op_type not in drafts and len(drafts) != 1:
        raise UserError(f"{ir} has no operator {op_type}: {suggest(op_type, drafts)}")
    draft = drafts.get(op_type) or drafts.popitem()[1]
    draft.op_type = op_type
    assert draft.declaration is not None
    kinds = {output.kind for output in draft.declaration.prototype.outputs}
    if not kinds or "dynamic" in kinds:
        hint = f"`opbuild import {ir}` writes its op.yaml alone"
        raise UserError(f"no kernel can be written without a fixed number of outputs; {hint}")
    return draft


def _files(draft: Draft, mode: KernelMode) -> dict[str, str]:
    groups = draft.entries[EVERY_SOC].values()
    dtypes = list(dict.fromkeys(word for each in groups for word in split_list(each["dtype"])))
    rank = rank_for(draft)
    prototype = signature_of(draft).prototype
    is_sum = adds_inputs(prototype, dtypes, mode)
    prototype = _with_shapes(prototype, rank, is_sum=is_sum)
    draft.declaration = StatedSignature(prototype, doc="Adds its inputs." if is_sum else "")

    rules = [_checks(prototype), _launch(prototype, mode, is_sum=is_sum)]
    rules += [{"allow": ["builtin-clash"]}] if is_built_in(draft.op_type) else []
    spec = OpYaml(draft, (), str).text(*rules)
    kernel, golden = kernel_and_golden(draft.op_type, prototype, dtypes, mode)
    cases = {name: case_fields(prototype, _shape(dims, rank)) for name, dims in _CASES.items()}
    return {
        "op.yaml": f"{schema_hint('op', 2)}\n{spec}",
        draft.kernels[EVERY_SOC].file: kernel,
        "golden.py": golden,
        "tests.yaml": render("tests.yaml", cases=yaml_text({"cases": cases})),
    }


def _shape(dims: list[int], rank: int | None) -> list[int]:
    """Blocked formats pad the channels sixteenfold, so their largest case is kept smaller."""
    return dims[-2:] if rank is None else [min(dim, 67) for dim in dims[-rank:]]


def _with_shapes(prototype: Prototype, rank: int | None, *, is_sum: bool) -> Prototype:
    at = Location("op.yaml")
    model = model_input(prototype)
    shape = Expression(f"{model}.shape" if model else FIXED_SHAPE, at)
    pattern = ShapePattern(tuple(f"D{axis}" for axis in range(rank)), at) if rank else None
    inputs = (
        replace(tensor, pattern=pattern)
        if python_name(tensor.name) == model
        else replace(tensor, equal_shape=shape if is_sum else None)
        for tensor in prototype.inputs
    )
    outputs = (
        replace(each, shape=None if each.alias else ShapeRule(shape)) for each in prototype.outputs
    )
    return replace(prototype, inputs=tuple(inputs), outputs=tuple(outputs))


def _checks(prototype: Prototype) -> dict[str, Any]:
    model = model_input(prototype)
    check = {"check": f"{model}.size > 0", "message": f"{model} must not be empty"}
    return {"verify": [check]} if model else {}


def _launch(prototype: Prototype, mode: KernelMode, *, is_sum: bool) -> dict[str, Any]:
    if mode != "ascendc":
        return {"info": _AICPU_BLOCKS} if mode == "aicpu" else {}
    data: dict[str, str] = {}
    for output in prototype.outputs:
        name = python_name(output.name)
        size = f"prod({name}.storage_shape)"
        data |= (
            {"size": size}
            if is_sum
            else {f"{output_name(output)}_bytes": f"{size} * {name}.itemsize"}
        )
    # Each core gets at least one whole block.
    first = f"prod({python_name(prototype.outputs[0].name)}.storage_shape)"
    return {"tiling": {"data": data, "block_dim": f"max(1, min(soc.cores, {first} // 1024))"}}
