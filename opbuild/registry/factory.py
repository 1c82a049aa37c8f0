"""OperatorFactory: every operator type of a project, and the functions registered for each."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Self

import msgspec

from opbuild.model.diagnostic import suggest
from opbuild.model.encoding import decode_project
from opbuild.model.operator import Operator
from opbuild.model.project import Project
from opbuild.registry.declaration import Declaration
from opbuild.registry.errors import OperatorError
from opbuild.registry.functions import functions_of
from opbuild.registry.instance import Functions, Instance, Step, TilingFunction
from opbuild.registry.resolution import Request, Resolution, find_chip, find_config, resolve
from opbuild.workers.collector import without_collector

Creator = Callable[[str], Instance]


class Registry:
    def __init__(self, project: Project, root: str | PathLike[str] = ".") -> None:
        """`root` is the project's folder, in which hook files are found."""
        self.project = project
        self.root = Path(root).absolute()
        self.chips = project.settings.chip_table()
        self._operators = {operator.type: operator for operator in project.operators}
        self._declarations: dict[str, Declaration] = {}
        self._functions: dict[str, Functions] = {}
        self._creators: dict[str, Creator] = {}

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Reads a project's build/registry.json."""
        file = Path(path).absolute()
        try:
            with without_collector():
                project = decode_project(file.read_bytes())
        except (OSError, msgspec.DecodeError) as error:
            message = f"cannot read {path}: {error}; `doit registry` writes it"
            raise OperatorError("bad-registry", message) from None
        return cls(project, file.parent.parent)

    def op_types(self) -> list[str]:
        return sorted(self._operators.keys() | self._creators.keys())

    def __contains__(self, op_type: object) -> bool:
        return op_type in self._operators or op_type in self._creators

    def operator(self, op_type: str) -> Operator:
        """The declaration of a type."""
        if op_type not in self._operators:
            message = f"unknown operator '{op_type}'; {suggest(op_type, self.op_types())}"
            raise OperatorError("unknown-operator", message)
        return self._operators[op_type]

    def create(self, name: str, op_type: str) -> Instance:
        if creator := self._creators.get(op_type):
            return creator(name)
        return self.instantiate(name, self.operator(op_type))

    def instantiate(self, name: str, operator: Operator) -> Instance:
        """An instance of any declaration, without its creator. Creators start from this."""
        if operator.prototype is None:
            message = f"{operator.type} has only INI files, and so no prototype; add an op.yaml"
            raise OperatorError("no-prototype", message, operator.location)
        declaration = self._declarations.get(operator.type)
        if declaration is None or declaration.operator is not operator:
            declaration = self._declarations[operator.type] = Declaration(operator)
        functions = self.functions(operator.type)
        instance = Instance(name, declaration, functions, self.chips)
        if functions.create:
            functions.create(instance)
        return instance

    def resolve(self, op_type: str, soc: str, request: Request) -> Resolution:
        """The columns that fit a request. It needs no prototype and no shapes."""
        operator = self.operator(op_type)
        return resolve(operator, find_config(operator, find_chip(self.chips, soc)), request)

    def functions(self, op_type: str) -> Functions:
        """What runs for a type. The operator's hooks file is executed on first use."""
        if op_type not in self._functions:
            self._functions[op_type] = functions_of(self.root, self.operator(op_type))
        return self._functions[op_type]

    def register_creator(self, op_type: str, creator: Creator) -> None:
        """`creator(name)` makes the instances of a type, which can be a new one."""
        self._creators[op_type] = creator
        if op_type not in self._operators:
            self._functions.setdefault(op_type, Functions())

    def register_verify(self, op_type: str, function: Step) -> None:
        self.functions(op_type).verify = function

    def register_infer_shape(self, op_type: str, function: Step) -> None:
        self.functions(op_type).infer_shape = function

    def register_infer_format(self, op_type: str, function: Step) -> None:
        self.functions(op_type).infer_format = function

    def register_tiling(self, op_type: str, function: TilingFunction) -> None:
        self.functions(op_type).tile = function
