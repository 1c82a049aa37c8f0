"""Reads one folder of operators/. The result depends on no other operator, so it can be cached."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from opbuild.model.cases import Generation, Suite
from opbuild.model.diagnostic import Diagnostic, Finding, Location
from opbuild.model.operator import Operator, SocConfig
from opbuild.model.record import Record
from opbuild.model.sources import SourcedOperator, Unread
from opbuild.spec.cases import read_cases
from opbuild.spec.context import ProjectContext
from opbuild.spec.document import Document, find_yaml, read_document
from opbuild.spec.generation import read_generation
from opbuild.spec.node_cases import read_node_cases
from opbuild.spec.op_file import read_operator
from opbuild.spec.op_types import check_not_built_in
from opbuild.spec.overlays import IniReader, SocName, find_overlays, is_ini
from opbuild.spec.reading import Reading, project_path
from opbuild.spec.signatures import check_golden
from opbuild.spec.sourced import find_sourced, found_spec, joined_spec
from opbuild.spec.sources import Sources
from opbuild.spec.strays import SPEC_SUFFIXES, report_strays, tests_without_spec
from opbuild.spec.tolerances import read_tolerances
from opbuild.spec.vendor_tests import is_for_ttk, prepares_inputs
from opbuild.spec.vocabulary import WAIVABLE_DIAGNOSTICS
from opbuild.spec.waivers import without_waived

_SOURCE_SUFFIXES = (".py", ".cpp", ".cc")
_ASSETS = "tests/assets"
_INPUT_SCRIPTS = ("input.py", "inputs.py", "golden.py")
_ABOUT_PACKAGES = (*WAIVABLE_DIAGNOSTICS, "file-outside")


class Folder(Record, frozen=True):
    # Several only where the folder has nothing but INIs, with several sections.
    operators: tuple[Operator, ...]
    suite: Suite
    diagnostics: tuple[Diagnostic, ...]
    # Files outside the folder on which this result depends.
    outside_files: tuple[str, ...]
    # In place of an operator that lies in a source, and could not be read.
    unread: Unread | None = None


def read_folder(root: Path, context: ProjectContext, folder: str) -> Folder:
    reading = Reading(root, context.settings.release)
    sources = Sources(reading)
    names = [name for name in reading.names_in(folder) if not name.startswith(".")]
    overlays = find_overlays(reading, context.chips, folder) if "soc" in names else []
    operators: tuple[Operator, ...] = ()
    suite = Suite()

    sourced = find_sourced(reading, context.settings, folder)
    if sourced and sourced.findings:
        unread = Unread(sourced.type, sourced.findings)
        return Folder((), suite, (), _outside(reading, folder), unread)

    spec_file = find_yaml(reading, f"{folder}/op")
    if sourced or spec_file:
        if sourced:
            spec = joined_spec(reading, folder, sourced, spec_file)
        else:
            spec = read_document(reading, str(spec_file), "op")
        if spec is not None:
            operators = (read_operator(sources, context, spec, overlays, sourced),)
        else:
            _check_alone(reading, overlays)
        suite = _read_suite(sources, context, folder, spec, operators)
        report_strays(reading, folder, names, _sources_of(operators))
        if spec is not None and spec.lost_part_of("op"):
            operators = ()
    else:
        operators = _info_only_operators(reading, context, folder, overlays)
        _report_unread_files(reading, folder, names, overlays)

    for operator in operators:
        reading.diagnostics += check_not_built_in(operator, reading.release)
    allowed = {*context.settings.allow, *(code for op in operators for code in op.allow)}
    if not all(operator.is_packaged for operator in operators):
        allowed.update(_ABOUT_PACKAGES)
    diagnostics = without_waived(reading.diagnostics, (w for op in operators for w in op.waivers))
    result = Folder(operators, suite, unwaived(diagnostics, allowed), _outside(reading, folder))
    return _with_faults_of_source(result, folder, sourced) if sourced else result


def read_as_found(
    root: Path, context: ProjectContext, folder: str, sourced: SourcedOperator
) -> Folder:
    """Without what the operator's folder adds."""
    reading = Reading(root, context.settings.release)
    spec = found_spec(reading, folder, sourced)
    operators = (read_operator(Sources(reading), context, spec, [], sourced),) if spec else ()
    return Folder(operators, Suite(), (), ())


def _outside(reading: Reading, folder: str) -> tuple[str, ...]:
    return tuple(sorted(file for file in reading.files if not file.startswith(f"{folder}/")))


def _with_faults_of_source(result: Folder, folder: str, sourced: SourcedOperator) -> Folder:
    """A mistake in the source fails that operator, and never stops the others."""
    own = tuple(each for each in result.diagnostics if each.location.file.startswith(f"{folder}/"))
    findings = tuple(
        Finding(each.code, "error", each.location.file, each.location.line, each.message)
        for each in result.diagnostics
        if each.severity == "error" and each not in own
    )
    if not findings:
        return replace(result, diagnostics=own)
    return Folder((), Suite(), own, result.outside_files, Unread(sourced.type, findings))


def unwaived(diagnostics: Iterable[Diagnostic], allowed: Iterable[str]) -> tuple[Diagnostic, ...]:
    """In file order, and once each: a mistake in op.yaml shows again for every SoC."""
    codes = set(allowed)
    kept = {(item.location, item.message): item for item in diagnostics if item.code not in codes}
    return tuple(sorted(kept.values(), key=lambda diagnostic: diagnostic.location))


def _read_suite(
    sources: Sources,
    context: ProjectContext,
    folder: str,
    spec: Document | None,
    operators: tuple[Operator, ...],
) -> Suite:
    reading = sources.reading
    file = find_yaml(reading, f"{folder}/tests")
    tests = read_document(reading, file, "tests") if file else None
    golden = f"{folder}/golden.py"
    has_golden = sources.python(golden) is not None
    if spec is None:
        return Suite()

    [operator] = operators
    assets = project_path(operator.home, _ASSETS) if operator.home else folder
    if operator.home and not reading.exists(golden):
        golden = f"{assets}/golden.py"
        has_golden = is_ttk_golden = is_for_ttk(reading, golden)
    else:
        is_ttk_golden = has_golden and is_for_ttk(reading, golden)
    if has_golden and not is_ttk_golden and operator.prototype is not None:
        check_golden(sources, golden, operator.prototype)
    scripts = (f"{assets}/{name}" for name in _INPUT_SCRIPTS if operator.home)
    cases = read_cases(reading, context, tests, operator) if tests else ()
    generation = read_generation(reading, tests.fields.get("generate") if tests else None, operator)
    has_plugins = not spec.lost_part_of("inputs", "outputs", "attrs", "plugins")
    nodes = read_node_cases(reading, tests, operator) if tests and has_plugins else ()
    tolerance = read_tolerances(reading, tests.fields.get("tolerance") if tests else None, operator)
    if operator.home and not (tests and "generate" in tests.fields):
        # An OpDef says nothing of the shapes that its kernel takes.
        generation = Generation(count=0)
    input_scripts = tuple(file for file in scripts if prepares_inputs(reading, file))
    found = golden if has_golden else None
    return Suite(cases, found, generation, nodes, tolerance, is_ttk_golden, input_scripts)


def _check_alone(reading: Reading, overlays: list[SocName]) -> None:
    """Finds the mistakes that overlays have by themselves, when op.yaml cannot be read."""
    inis = IniReader(reading)
    for overlay in overlays:
        if is_ini(overlay):
            inis.read(overlay)
        else:
            read_document(reading, overlay.location.file, "overlay")


def _info_only_operators(
    reading: Reading, context: ProjectContext, folder: str, overlays: list[SocName]
) -> tuple[Operator, ...]:
    inis = IniReader(reading)
    configs: dict[str, list[SocConfig]] = {}
    for overlay in filter(is_ini, overlays):
        chips = context.chips_to_test(overlay)
        for section in inis.read(overlay):
            config = SocConfig(overlay.family, section.location, section.entry, (), True, chips)
            configs.setdefault(section.op_type, []).append(config)
    return tuple(
        Operator(op_type, folder, socs[0].location, None, tuple(socs))
        for op_type, socs in configs.items()
    )


def _sources_of(operators: tuple[Operator, ...]) -> set[str]:
    kernels = (kernel for op in operators for config in op.socs for kernel in config.kernels)
    return {file for kernel in kernels for file in (kernel.file, *kernel.helpers)}


def _report_unread_files(
    reading: Reading, folder: str, names: list[str], overlays: list[SocName]
) -> None:
    """Without op.yaml nothing but soc/*.ini is built. A folder of shared helpers is fine."""
    if overlays:
        suffixes = SPEC_SUFFIXES + _SOURCE_SUFFIXES
        unread = [f"{folder}/{name}" for name in names if name.lower().endswith(suffixes)]
        unread += [overlay.location.file for overlay in overlays if not is_ini(overlay)]
    else:
        unread = [
            str(path.relative_to(reading.root))
            for path in sorted((reading.root / folder).rglob("[!.]*"))
            if path.suffix.lower() in SPEC_SUFFIXES or path.name == "golden.py"
        ] or tests_without_spec(reading, folder, names)
    if unread:
        message = f"this file is left out of the build, because {folder} has no op.yaml"
        hint = "declare the operator and its kernel in op.yaml, one folder below operators/"
        reading.report("missing-spec", Location(unread[0]), message, hint)
