"""Host code sees the platform names of the project's release, and no later ones."""

import pytest

from opbuild.native.compile_errors import CompileError

SOURCE = """\
#include "tiling/platform/platform_ascendc.h"
using namespace platform_ascendc;
bool ByName(const PlatformAscendC &chip) { return chip.GetSocVersion() == SocVersion::ASCEND950; }
bool ByCore(const PlatformAscendC &chip) { return chip.GetCurNpuArch() == NpuArch::DAV_3510; }
"""


def test_a_later_name_is_an_error_that_names_its_release(project):
    with pytest.raises(CompileError) as raised:
        project.host(SOURCE, cann=(8, 1))
    assert [(each.line, each.message.partition(";")[0]) for each in raised.value.findings] == [
        (3, "CANN 8.1 has no ASCEND950: it came with CANN 9.0"),
        (4, "CANN 8.1 has no GetCurNpuArch: it came with CANN 8.5"),
    ]
    project.host(SOURCE, cann=(9, 1))
