"""Hides from host code the platform names that the project's release does not have."""

import re

from msgspec.structs import replace

from opbuild.model.diagnostic import Finding
from opbuild.model.releases import RELEASES, Release, choose_release_hint

_NPU_ARCH = "GetCurNpuArch"


def release_flags(release: Release) -> tuple[str, ...]:
    """The macros that platform_ascendc.h reads."""
    members = "".join(f"{name}," for name in release.later_soc_versions)
    hidden = () if release.has_npu_arch else ("-DOPBUILD_NO_NPU_ARCH",)
    return (f"-DOPBUILD_LATER_SOC_VERSIONS={members}", *hidden)


def with_release_hint(finding: Finding, release: Release) -> Finding:
    """Explains the compiler's error about a hidden name."""
    # What follows a semicolon is the compiler's guess at another name.
    error = finding.message.partition(";")[0]
    if not re.search("SocVersion|PlatformAscendC", error):
        return finding
    for word in re.findall(r"\w+", error):
        first = next((row for row in RELEASES if word in _names(row)), None)
        if first and first.number > release.number:
            message = f"CANN {release.name} has no {word}: {choose_release_hint(first)}"
            return replace(finding, message=message)
    return finding


def _names(release: Release) -> tuple[str, ...]:
    return (*release.later_soc_versions, *([_NPU_ARCH] if release.has_npu_arch else []))
