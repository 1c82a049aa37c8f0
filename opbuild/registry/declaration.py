"""What is worked out once for an operator type."""

from functools import cached_property
from typing import Any

from opbuild.expr import Rules, ValueDependencies, rules_of
from opbuild.model.info import Column
from opbuild.model.operator import Operator
from opbuild.model.support import DtypeRow, dtype_rows
from opbuild.registry.attributes import host_default


class Declaration:
    def __init__(self, operator: Operator) -> None:
        self.operator = operator
        self.rules: Rules = rules_of(operator)
        self.prototype = self.rules.prototype

    @cached_property
    def dependencies(self) -> ValueDependencies:
        return self.rules.value_dependencies()

    @cached_property
    def dtype_rows(self) -> list[DtypeRow]:
        return dtype_rows(self.operator)

    @cached_property
    def columns(self) -> dict[str, list[Column]]:
        return {config.soc: config.columns() for config in self.operator.socs}

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return {attr.name: host_default(attr) for attr in self.prototype.attrs}
