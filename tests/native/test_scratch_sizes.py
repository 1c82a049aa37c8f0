"""The working space that host code is told. The figures are those of the vendor's CANN 8.5."""

import pytest

from opbuild.model.releases import NEWEST_RELEASE
from opbuild.model.scratch_sizes import scratch_sizes
from opbuild.native.host import Node
from opbuild.sim.ascendc.api.library_needs import need_for
from tests.native.projects import CHIPS, Project

# Each call with the two numbers that it gives on Ascend910B, and on Ascend310P where they differ.
CALLS = [
    ("GetSinMaxMinTmpSize(matrix, 4, false", (12288, 768), None),
    ("GetSinMaxMinTmpSize(matrix, 4, true", (8192, 512), None),
    ("GetSinMaxMinTmpSize(one, 2, true", (2048, 2048), None),
    ("GetExpMaxMinTmpSize(matrix, 2, false", (16384, 1024), None),
    ("GetAcoshMaxMinTmpSize(one, 4, false", (1024, 256), None),
    ("GetLogMaxMinTmpSize(matrix, 4, false", (0, 0), None),
    ("GetGeluMaxMinTmpSize(matrix, 2", (12288, 768), None),
    ("GetErfTmpBufferFactorSize(2", (8, 0), None),
    ("GetRoundMaxMinTmpSize(platform, matrix, 4, false", (0, 0), (4096, 256)),
    ("GetPowerMaxMinTmpSize(one, matrix, false, 4, false", (20736, 1536), (24832, 1792)),
    ("GetPowerTmpBufferFactorSize(true, true, true, 4", (6, 0), (7, 0)),
    ("GetSumMaxMinTmpSize(1000, 4, false", (64, 64), None),
    ("GetMeanMaxMinTmpSize(100, 2, 4, false", (480, 480), None),
    (
        "GetReduceSumMaxMinTmpSize(matrix, ge::DT_FLOAT, ReducePattern::AR, true, false",
        (2048, 2048),
        None,
    ),
    (
        "GetReduceMaxMaxMinTmpSize(matrix, ge::DT_FLOAT16, ReducePattern::RA, true, false",
        (1024, 1024),
        None,
    ),
    (
        "GetBroadCastMaxMinTmpSize(platform, ge::Shape({8, 1}), matrix, 4, false",
        (256, 256),
        (4128, 544),
    ),
    ("GetSelectWithBytesMaskMaxMinTmpSize(matrix, one, 2, matrix, 1, true", (2560, 2560), None),
]
TEXT = """#include <cstdio>
#include "register/op_def_registry.h"
#include "tiling/tiling_api.h"
using namespace AscendC;

static ge::graphStatus Tile(gert::TilingContext *context) {
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  const ge::Shape matrix({8, 128}), one({1});
  uint32_t first, second;
  CALLS
  printf("%u %u\\n", GetSortTmpSize(platform, 32, 2), GetConcatTmpSize(platform, 32, 2));
  return ge::GRAPH_SUCCESS;
}
IMPL_OP(Sizes).Tiling(Tile);
"""


def test_host_code_gets_the_sizes(tmp_path, cache_folder):
    lines = (f'{call}, first, second); printf("%u %u\\n", first, second);' for call, *_ in CALLS)
    text = TEXT.replace("CALLS", "\n".join(lines))
    library = Project(tmp_path, cache_folder).host(text, standard="c++11")

    def answers(soc):
        printed = library.tile(Node("Sizes"), CHIPS.find(soc)).printed
        return [tuple(map(int, line.split())) for line in printed.splitlines()]

    assert answers("ascend910b") == [*(usual for _, usual, _ in CALLS), (256, 0)]
    assert answers("ascend310p") == [*(other or usual for _, usual, other in CALLS), (512, 512)]


@pytest.mark.parametrize("soc", ["ascend910b", "ascend310p"])
def test_the_least_that_host_code_is_told_is_enough_for_the_kernel(soc):
    chip = CHIPS.find(soc)
    for key, size in scratch_sizes(chip).items():
        need = need_for(chip, NEWEST_RELEASE, key.removesuffix(" reuses"), 1000, "reuses" in key)
        # The host's "Axpy 4" is about a float source, and the kernel's about a float destination.
        if need.least_bytes and key != "Axpy 4":
            assert need.least_bytes <= size.least_bytes, key
            runs = (run for runs in need.written(size.least_bytes) for run in runs.ranges(0))
            assert all(run.stop <= size.least_bytes for run in runs), key
