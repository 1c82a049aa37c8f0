"""The report of `opbuild doctor`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from opbuild.model.diagnostic import Severity
from opbuild.package import layout
from opbuild.package.archive import is_precompiled, read_installer
from opbuild.package.inspection import (
    Inspection,
    aclnn_lack,
    inspect_built_in,
    inspect_vendor,
    release_problem,
    shadowing,
    skip_reason,
)
from opbuild.package.manifest import decode_manifest
from opbuild.package.search_order import CUSTOM_PATH, OPP_PATH, Problem, search_order
from opbuild.package.toolkit import Toolkit, find_toolkit

_NO_PACKAGE = (
    "found no custom operator package to check; source the toolkit's set_env.sh and the "
    "package's bin/set_env.bash, or name a .run file"
)


def checkup(environment: Mapping[str, str], installers: Sequence[Path]) -> tuple[list[str], bool]:
    """The report's lines, and whether it is free of errors."""
    toolkit = find_toolkit(environment)
    order = search_order(environment)
    packages = [inspect_vendor(place.folder, toolkit) for place in order.vendors]
    places = [
        f"{place.folder} ({_summary(package)}; from {place.listed_in})"
        for place, package in zip(order.vendors, packages, strict=True)
    ]
    if order.built_in:
        socs = {soc for package in packages for soc in package.op_types}
        packages.append(inspect_built_in(order.built_in, socs))
        places.append(str(order.built_in))
    problems = order.problems + [problem for package in packages for problem in package.problems]
    for installer in installers:
        files = read_installer(installer)
        problems.append(_installer_verdict(installer, files, toolkit))
        if lack := aclnn_lack(files):
            problems.append(Problem("note", installer, lack))

    lines = [f"Toolkit: {_describe_toolkit(toolkit)}", "Search order:"]
    lines += [f"  {number}. {place}" for number, place in enumerate(places, start=1)]
    if not places:
        lines.append(f"  empty: neither {CUSTOM_PATH} nor {OPP_PATH} leads to a package")
    lines += _shadowing_lines(packages)
    lines += [f"{severity}: {place}: {message}" for severity, place, message in problems]
    severities = {problem.severity for problem in problems}
    if not (order.vendors or installers):
        # A toolkit before its first install is no fault, but it proves nothing either.
        severity: Severity = "warning" if order.built_in else "error"
        severities.add(severity)
        lines.append(f"{severity}: {_NO_PACKAGE}")
    if severities <= {"note"}:
        lines.append("No problems found.")
    return lines, "error" not in severities


def _describe_toolkit(toolkit: Toolkit | None) -> str:
    if toolkit is None:
        return f"none at ASCEND_HOME_PATH or {OPP_PATH}, so package versions are not checked"
    compilers = f"compilers {toolkit.accepted}" if toolkit.accepted else "any compiler"
    return f"{toolkit.folder} (version {toolkit.version or 'unknown'}; loads from {compilers})"


def _summary(package: Inspection) -> str:
    manifest = package.manifest
    name = f"{manifest.vendor} {manifest.version}" if manifest else "no opbuild manifest"
    return f"{name}; SKIPPED" if package.skipped else name


def _shadowing_lines(packages: Sequence[Inspection]) -> Iterator[str]:
    contested = shadowing(packages)
    if contested:
        yield "Shadowing:"
    for (op_type, (winner, *losers)), socs in contested.items():
        yield f"  {op_type} on {', '.join(socs)}: {winner} shadows {', '.join(map(str, losers))}"


def _installer_verdict(
    installer: Path, files: Mapping[str, bytes], toolkit: Toolkit | None
) -> Problem:
    if toolkit is None:
        return Problem("warning", installer, "is intact, but there is no toolkit to check it with")
    # The installer gives any other package the version of the toolkit that it finds.
    version_info = files.get(layout.VERSION_INFO, b"") if is_precompiled(files) else b""
    if reason := skip_reason(version_info, toolkit):
        return Problem("error", installer, reason)
    manifest = decode_manifest(files.get(layout.MANIFEST, b""), installer)
    accepted = Problem("note", installer, "is intact, and this toolkit accepts its version")
    return release_problem(installer, manifest, toolkit) or accepted
