"""`opbuild.load`, and the objects that it gives."""

import sys
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

from opbuild.calling.project import LoadedProject
from opbuild.calling.runs import Outputs, RunReport
from opbuild.runtime.torch_tensors import as_array, as_tensor, converted, is_array, is_tensor
from opbuild.sim.kernel import Array, KernelError, Unsupported

DEFAULT_TIMEOUT_SECONDS = 300


def load(
    path: str | PathLike[str] = ".",
    soc: str | None = None,
    *,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
) -> "Operators":
    """The operators of the project in the folder `path`, as attributes named by their types.

    Without `soc`, each runs on the first SoC of the project that has it. `timeout` is the most
    seconds that one call may take.
    """
    return Operators(LoadedProject(Path(path).resolve(), soc, timeout))


class Operators:
    def __init__(self, project: LoadedProject) -> None:
        self._project = project

    def __getattr__(self, op_type: str) -> "LoadedOperator":
        if op_type.startswith("_"):
            raise AttributeError(op_type)
        self._project.declared(op_type)
        operator = self.__dict__[op_type] = LoadedOperator(self._project, op_type)
        return operator

    def __dir__(self) -> list[str]:
        return [*self._project.op_types(), "close", "register_torch"]

    def __repr__(self) -> str:
        return f"<the operators of {self._project.root}>"

    def register_torch(self) -> None:
        """Makes `torch.ops.<vendor>.<snake_case_type>` of each operator."""
        from opbuild.calling.torch_operators import register

        for op_type in self._project.op_types():
            register(self._project, op_type, getattr(self, op_type).checked)

    def close(self) -> None:
        """Ends the process in which the kernels run. A later call starts another."""
        self._project.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class LoadedOperator:
    """Takes the inputs and then the attributes, by position or by name.

    An array that is passed under an output's name is filled.
    """

    def __init__(self, project: LoadedProject, op_type: str) -> None:
        self._project = project
        self.type = op_type

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        """The output, or a tuple of several. Raises KernelError or Unsupported."""
        outputs = self.checked(*arguments, **keywords)
        return tuple(outputs) if len(outputs) > 1 else next(iter(outputs), None)

    def checked(self, /, *arguments: Any, **keywords: Any) -> Outputs:
        run = self.run(*arguments, **keywords)
        if run.printed:
            sys.stdout.write(run.printed)
        if errors := run.errors:
            if all(error.code == "unsupported" for error in errors):
                raise Unsupported(errors[0])
            raise KernelError(*errors, *(each for each in run.findings if each not in errors))
        return run.outputs

    def run(self, /, *arguments: Any, **keywords: Any) -> RunReport:
        """Raises only for a mistake in the arguments or in the project's specs."""
        # By the identity of its array.
        tensors: dict[int, Any] = {}

        def remembered(tensor: Any) -> Array:
            array = as_array(tensor)
            tensors[id(array)] = tensor
            return array

        positional, named = (converted(v, is_tensor, remembered) for v in (arguments, keywords))
        run = self._project.run(self.type, positional, named)
        if not tensors:
            return run

        def for_caller(array: Array) -> Any:
            return tensors[id(array)] if id(array) in tensors else as_tensor(array)

        return replace(
            run, outputs=Outputs.of(converted(run.outputs.by_name, is_array, for_caller))
        )

    def __repr__(self) -> str:
        return f"<the operator {self.type}>"
