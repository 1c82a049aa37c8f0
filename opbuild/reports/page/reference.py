"""An operator's spec as the tables of its reference page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opbuild.expr import rules_of
from opbuild.model.operator import Operator, SocConfig
from opbuild.model.plugins import Plugin
from opbuild.registry import summary
from opbuild.registry.resolution import tensor_names

Row = tuple[str, ...]


class Table(NamedTuple):
    title: str
    headings: Row
    rows: Sequence[Row]
    notes: Sequence[str] = ()


def tables(operator: Operator) -> list[Table]:
    """Without the columns and tables that would be empty."""
    every = (*_signature(operator), *_socs(operator))
    return [_without_empty_columns(table) for table in every if table.rows or table.notes]


def _signature(operator: Operator) -> Iterator[Table]:
    if operator.prototype is None:
        return
    rules = rules_of(operator)
    tensor = ("kind", "dtype", "format", "shape", "meaning")
    inputs = [(*summary.input_row(each), each.doc) for each in rules.prototype.inputs]
    yield Table("Inputs", ("name", *tensor), inputs)
    attrs = [(*summary.attr_row(each), each.doc) for each in rules.prototype.attrs]
    yield Table("Attributes", ("name", "type", "default", "limits", "meaning"), attrs)
    outputs = [(*summary.output_row(each), each.output.doc) for each in rules.outputs]
    yield Table("Outputs", ("name", *tensor), outputs)
    yield Table("Names", ("name", "value"), [(n, term.text) for n, term in rules.lets.items()])
    checks = [(check.term.text, check.message) for check in rules.checks]
    yield Table("Rules", ("must hold", "or else"), checks)
    yield Table("Host", ("feature", "for"), summary.host_facts(operator, rules))
    yield Table(
        "Plugins", ("framework", "node", "opsets", "when"), [*map(_plugin, operator.plugins)]
    )


def _plugin(plugin: Plugin) -> Row:
    nodes = ", ".join(f"{plugin.domain}::{op}".removeprefix("::") for op in plugin.op_types)
    opsets = ", ".join(map(str, plugin.opsets))
    return plugin.framework, nodes, opsets, plugin.when.text if plugin.when else ""


def _socs(operator: Operator) -> Iterator[Table]:
    """SoCs that do not differ share a table."""
    support: dict[str, tuple[Row, tuple[Row, ...]]] = {}
    for configs in operator.configs_by_entry():
        support |= dict.fromkeys((each.soc for each in configs), _support(operator, configs[0]))
    socs: dict[tuple[Row, tuple[Row, ...], Row], list[str]] = {}
    for config in operator.socs:
        notes = tuple(line.strip() for line in summary.kernel_lines(config))
        socs.setdefault((*support[config.soc], notes), []).append(config.soc)
    for contents, names in socs.items():
        yield Table(", ".join(names), *contents)


def _support(operator: Operator, config: SocConfig) -> tuple[Row, tuple[Row, ...]]:
    """The headings, and a row for each combination of dtypes and formats."""
    columns = config.columns()
    inputs = tensor_names(operator, config, "input")[: len(columns[0].inputs)]
    outputs = tensor_names(operator, config, "output")[: len(columns[0].outputs)]
    headings = (*inputs, *(f"→ {name}" for name in outputs))
    rows = (tuple(map(summary.cell_text, (*each.inputs, *each.outputs))) for each in columns)
    return headings, tuple(filter(None, rows))


def _without_empty_columns(table: Table) -> Table:
    columns = zip(table.headings, *table.rows, strict=False)
    kept = [column for column in columns if any(column[1:])]
    headings, *rows = zip(*kept, strict=True) if kept else [()]
    return table._replace(headings=headings, rows=rows)
