"""Sorting and merging, against their pages in the vendor's reference."""

import pytest

from tests.sim.ascendc.expectations import RAMP, Expectations

EXPECTED = Expectations()
gives, finds = EXPECTED.gives, EXPECTED.finds
SCORES = """auto a = In<float>(x, 1024), runs = Local<float>(512), c = Local<float>(512);
auto indices = In<uint32_t>(y, 1024); auto scores = Local<float>(64);
"""
RUNS = f"{SCORES} Sort32(runs, a, indices, 8); uint16_t lengths[] = {{32, 32, 32, 32}};\n"
HALVES = "auto a = In<half>(x, 256), c = Local<half>(256);\n"
EXTRACTED = "Extract(scores, indices, c, 2); Out(z, scores);"

FOUR = "{runs, runs[64], runs[128], runs[192]}"
finds(
    "the result of a merge",
    f"{RUNS} MrgSort(c[2], {FOUR}, {{lengths, false, 3, 1}});",
    "misaligned",
)
gives(
    "a merge repeats",
    f"""{RUNS} MrgSort(c, {FOUR}, {{lengths, false, 15, 2}});
    Extract(scores, indices, c[256], 2); Out(z, scores);""",
    RAMP[255:191:-1],
)
finds(
    "repeats of lists in another order",
    f"{RUNS} MrgSort(c, {{runs[64], runs, runs[128], runs[192]}}, {{lengths, false, 15, 2}});",
    "unsupported",
)
finds(
    "a list of 4096",
    f"""auto runs = Local<float>(8192); Duplicate(runs, 0.0f, 8192);
    uint16_t lengths[] = {{4096, 1, 0, 0}};
    MrgSort(Local<float>(8200), {FOUR}, {{lengths, false, 3, 1}});""",
    "bad-argument",
    "4095",
    severity="warning",
)
finds(
    "counts of a merge that did not stop",
    f"""{RUNS} MrgSort(c, {FOUR}, {{lengths, false, 3, 1}});
    GetMrgSortResult(lengths[0], lengths[1], lengths[2], lengths[3]);""",
    "bad-argument",
    "ifExhaustedSuspension",
)
finds("Sort32 in place", f"{SCORES} Sort32(a, a, indices, 2);", "overlap")
gives(
    "Sort32 may read from the second half of its result",
    f"""{SCORES} Adds(c[64], a, 0.0f, 64); Sort32(c, c[64], indices, 2); {EXTRACTED}""",
    RAMP[:64].reshape(2, 32)[:, ::-1],
)
gives(
    "Sort may work in its scores",
    f"{SCORES} Sort<float, true>(c, a, indices, a, 2); {EXTRACTED}",
    RAMP[63::-1],
)
for words, code, call in (
    ("needs 512 bytes", "out-of-bounds", "Sort<float, true>(c, a, indices, scores, 2)"),
    ("overlaps dst", "overlap", "Sort<float, true>(c, a, indices, c, 2)"),
    ("0 to 255", "bad-argument", "Sort<float, true>(c, a, indices, runs, 256)"),
    ("0 to 255", "bad-argument", "Extract(scores, indices, c, 256)"),
    ("32-byte", "misaligned", "Extract(scores[1], indices, c, 1)"),
):
    finds(f"{call}: {words}", f"{SCORES} {call};", code, words)
finds(
    "Sort overwrites its work tensor",
    f"""{SCORES} Duplicate(runs, 0.0f, 512); Sort<float, true>(c, a, indices, runs, 2);
    Gather(c, a, runs.ReinterpretCast<uint32_t>(), 0, 8);""",
    "uninitialized",
)
finds("RpSort16", f"{HALVES} RpSort16(c, a, 1);", "unsupported-on-soc")
finds("ProposalExtract", f"{HALVES} ProposalExtract(c, a, 1, 0);", "unsupported-on-soc", soc="310b")


@pytest.mark.parametrize("expectation", EXPECTED.cases)
def test_sorting(expectation, tmp_path, cache_folder):
    EXPECTED.check(expectation, tmp_path, cache_folder)
