"""Operators as lines of text, for `opbuild show`, `opbuild why` and the report's page."""

import json
from collections.abc import Iterable, Iterator, Sequence

from opbuild.expr import Rules, rules_of
from opbuild.expr.rules import OutputRules
from opbuild.model.info import Cell, Column
from opbuild.model.operator import AICPU, Operator, SocConfig
from opbuild.model.plugins import Plugin
from opbuild.model.prototype import Attr, Input, Tensor
from opbuild.model.tiling_layout import lay_out
from opbuild.registry.factory import Registry
from opbuild.registry.resolution import find_chip, tensor_names
from opbuild.registry.verification import allowed_values, pattern_text


def overview(registry: Registry, soc: str | None = None) -> list[str]:
    operators = sorted(registry.project.operators, key=lambda operator: operator.type)
    if soc:
        chip = find_chip(registry.chips, soc)
        operators = [each for each in operators if each.config_for(chip.family if chip else AICPU)]
    rows = [("OPERATOR", "KERNELS", "SOCS")]
    for operator in operators:
        modes = sorted({kernel.mode for config in operator.socs for kernel in config.kernels})
        socs = ", ".join(config.soc for config in operator.socs)
        rows.append((operator.type, ", ".join(modes) or "none", socs))
    return _table(rows, "")


def details(operator: Operator, configs: Iterable[SocConfig]) -> list[str]:
    lines = [f"{operator.type}  ({operator.location})", *_indented(operator.doc.splitlines())]
    if operator.prototype is None:
        lines += ["", "no prototype: the folder has only INI files"]
    else:
        rules = rules_of(operator)
        prototype = rules.prototype
        sections = {
            "inputs": _table(map(input_row, prototype.inputs)),
            "attributes": _table(map(attr_row, prototype.attrs)),
            "outputs": _table(map(output_row, rules.outputs)),
            "let": _indented(f"{name} = {term.text}" for name, term in rules.lets.items()),
            "verify": _indented(f"{check.term.text}: {check.message}" for check in rules.checks),
            "host": _table(host_facts(operator, rules)),
            "plugins": _table(map(plugin_row, operator.plugins)),
        }
        for title, body in sections.items():
            lines += ["", title, *body] if body else []
    for config in configs:
        origin = "overlay" if config.from_overlay else "AddConfig"
        lines += ["", f"{config.soc}  ({origin}, {config.location})"]
        lines += soc_details(operator, config, config.columns())
    return lines


def soc_details(operator: Operator, config: SocConfig, columns: Sequence[Column]) -> list[str]:
    inputs = tensor_names(operator, config, "input")[: len(columns[0].inputs)]
    outputs = tensor_names(operator, config, "output")[: len(columns[0].outputs)]
    rows = [(*inputs, "->", *outputs)]
    rows += [(*map(cell_text, each.inputs), "", *map(cell_text, each.outputs)) for each in columns]
    return [*(_table(rows) if inputs or outputs else ()), *_indented(kernel_lines(config))]


def kernel_lines(config: SocConfig) -> Iterator[str]:
    for kernel in config.kernels:
        when = f" when {kernel.when.text}" if kernel.when else ""
        yield f"{kernel.mode} kernel {kernel.entry} in {kernel.file}{when}"
        if tiling := kernel.tiling:
            size = f"{lay_out(tiling, kernel.mode).size_bytes} of at most {tiling.max_bytes} bytes"
            yield f"  tiling, {size}: {', '.join(field.name for field in tiling.fields)}"
            if tiling.compile_info:
                yield f"  TilingParse: {', '.join(field.name for field in tiling.compile_info)}"
            if tiling.placements != ("host",):
                yield f"  placements: {', '.join(tiling.placements)}"
    if not config.kernels:
        yield "no kernel: the entry is information only"
    elif config.needs_selector:
        yield "deploys through the AscendCL operator selector, not the graph engine"


def cell_text(cell: Cell) -> str:
    return f"{cell.dtype or 'any'} {cell.format or ''}".rstrip()


def _tensor(tensor: Tensor) -> tuple[str, ...]:
    return (tensor.name, tensor.kind, tensor.dtype or "any", tensor.format)


def input_row(tensor: Input) -> tuple[str, ...]:
    if tensor.pattern:
        shape = pattern_text(tensor.pattern)
    else:
        shape = tensor.equal_shape.text if tensor.equal_shape else "any shape"
    return (*_tensor(tensor), shape + "; changed in place" * tensor.in_place)


def output_row(rules: OutputRules) -> tuple[str, ...]:
    output = rules.output
    facts = {
        "": rules.shape and rules.shape.text,
        "at most ": rules.max_shape and rules.max_shape.text,
        "count ": rules.count and rules.count.text,
        "alias of ": output.alias,
        "dtype ": output.infer_dtype and output.infer_dtype.text,
        "format ": output.infer_format and output.infer_format.text,
        "holds ": ", ".join(f"{each.dtype.text} {each.shape.text}" for each in rules.handles),
    }
    stated = "; ".join(f"{label}{text}" for label, text in facts.items() if text)
    return (*_tensor(output), (stated or "no shape rule") + "; prefilled" * output.prefilled)


def attr_row(attr: Attr) -> tuple[str, ...]:
    default = "optional" if attr.default is None else f"= {json.dumps(attr.default)}"
    notes = ["private"] if attr.private else []
    if attr.values:
        notes.append(f"one of {allowed_values(attr.values)}")
    return (attr.name, attr.type, "required" if attr.required else default, "; ".join(notes))


def plugin_row(plugin: Plugin) -> tuple[str, ...]:
    opsets = f"{plugin.domain} opsets {', '.join(map(str, plugin.opsets))}" if plugin.opsets else ""
    return plugin.framework, ", ".join(plugin.op_types), opsets


def host_facts(operator: Operator, rules: Rules) -> list[tuple[str, str]]:
    prototype, read = rules.prototype, rules.value_dependencies()
    facts: dict[str, Iterable[str | None]] = {
        "InputsDataDependency": read.infer,
        "TilingInputsDataDependency": read.tiling,
        "HostInputs": (tensor.name for tensor in prototype.inputs if tensor.on_host),
        "OutputShapeDependOnCompute": (each.name for each in prototype.outputs if each.max_shape),
        "GenSimplifiedKey": [rules.simplified_key.text] if rules.simplified_key else [],
        "OpExecuteFunc": [operator.host.execute],
        "marks": [rules.marks.text] if rules.marks else [],
        "own C++": operator.host.files,
        "provides": operator.host.provides,
        "CANN's own": ("proto", "infer") if operator.host.builtin else (),
        "Python hooks": [operator.hooks],
    }
    joined = ((label, ", ".join(filter(None, items))) for label, items in facts.items())
    return [(label, text) for label, text in joined if text]


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _table(rows: Iterable[Sequence[str]], indent: str = "  ") -> list[str]:
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=False)]
    return [(indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in table]
