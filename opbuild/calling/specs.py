"""Reads the specs that calls need. An operator is read when it is first used."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from opbuild.calling.arguments import Parameters
from opbuild.model.diagnostic import Diagnostic, Finding, UserError, suggest
from opbuild.model.operator import Operator
from opbuild.model.project import Project, Settings
from opbuild.model.prototype import Prototype
from opbuild.registry.resolution import find_chip
from opbuild.runtime.source_tree import SourceTree
from opbuild.spec.project import SpecError, read_context, read_project, read_project_and_paths
from opbuild.store.places import SETTINGS_FILES

# A call does not use these, so their mistakes do not stop it.
_FOR_TESTS = ("tests.yaml", "tests.yml", "golden.py")


class Declared:
    """One operator, as the caller's process knows it."""

    def __init__(self, root: Path, settings: Settings, operator: Operator, soc: str | None) -> None:
        self.operator = operator
        self.project = Project(settings, (operator,))
        self.prototype = operator.prototype or Prototype()
        self.parameters = Parameters(operator.type, self.prototype)
        self.soc = _named_soc(settings, operator, soc) if soc else _first_soc(settings, operator)
        self._files = SourceTree(root)

    def with_source_name(self, finding: Finding) -> Finding:
        return replace(finding, file=self._files.source_of(self.operator, finding.file))


def check_settings(root: Path, soc: str | None) -> Settings:
    if not any((root / name).is_file() for name in SETTINGS_FILES):
        raise UserError(f"{root} is no project: it has no {SETTINGS_FILES[0]}")
    context, diagnostics = read_context(root)
    _refuse_mistakes(root, diagnostics)
    if soc is not None:
        find_chip(context.settings.chip_table(), soc)
    return context.settings


def read_operator(root: Path, op_type: str, soc: str | None) -> tuple[Declared, list[str]]:
    """Also gives the paths that its spec was read from."""
    project, diagnostics, paths = read_project_and_paths(root, [op_type])
    _refuse_mistakes(root, (d for d in diagnostics if Path(d.location.file).name not in _FOR_TESTS))
    operator = next((each for each in project.operators if each.type == op_type), None)
    if operator is None:
        known = [each.type for each in read_project(root)[0].operators]
        raise AttributeError(f"the project has no operator '{op_type}'; {suggest(op_type, known)}")
    if operator.prototype is None:
        raise AttributeError(f"{op_type} has only INI files, so it cannot be called")
    return Declared(root, project.settings, operator, soc), paths


def _refuse_mistakes(root: Path, diagnostics: Iterable[Diagnostic]) -> None:
    if errors := [each for each in diagnostics if each.severity == "error"]:
        raise SpecError(root, errors)


def _named_soc(settings: Settings, operator: Operator, soc: str) -> str:
    """As in tests, a short name means the project's chip of that family."""
    config = operator.config_for(settings.chip_table().canonical(soc) or soc)
    return next(iter(config.chips), soc) if config else soc


def _first_soc(settings: Settings, operator: Operator) -> str:
    """In the order of opbuild.yaml, among those for which the operator has a kernel."""
    own = [soc for config in operator.socs if config.kernels for soc in config.chips]
    return next(iter([*(soc for soc in settings.socs if soc in own), *own, *settings.socs]))
