"""A poll through a raw pointer is seen as one with GetValue is."""

import pytest

from tests.sim.ascendc.kernels import Suite
from tests.sim.ascendc.polls import (
    FLUSH,
    SET,
    SETUP,
    assert_one_error,
    assert_right,
    early_read,
    late_data,
    launch,
)

SUITE = Suite()
FLAG = "*(volatile __gm__ int32_t *)y"
COPY = "\nif (core == 0) Out(z, In<float>(x, 256));"
STYLES = {
    "no call": (f"{FLAG} = 1;", f"while ({FLAG} != 1) {{}}"),
    "the cache call": (SET, f"do {FLUSH} while ({FLAG} != 1);"),
    "counted tries": (SET, f"for (int64_t tries = 0; {FLAG} != 1; ++tries) {{}}"),
}
HAND_OFFS = {
    f"{name}, {mistake.__name__}": SUITE.add(SETUP + mistake(*style))
    for name, style in STYLES.items()
    for mistake in (late_data, early_read)
}


@pytest.mark.parametrize("reader", [0, 1])
@pytest.mark.parametrize("name", HAND_OFFS)
def test_hand_off_orders_only_what_lies_between_flag_and_wait(run, name, reader):
    key = HAND_OFFS[name]
    assert_right(*launch(run, key, reader, repaired=True))
    assert_one_error(launch(run, key, reader)[0], SUITE.line(key), "race", "of the workspace")


ENDLESS = SUITE.add(f"""{SETUP}
    if (core == 0 && repaired) {FLAG} = 1;
    if (core == 1) while (!{FLAG}) {{}}  // <-{COPY}""")


def test_wait_that_cannot_end_is_a_deadlock(run):
    assert_right(*launch(run, ENDLESS, repaired=True))
    words = "core 1 waits", "bytes 0 to 3 of y; core 0 has ended"
    assert_one_error(launch(run, ENDLESS)[0], SUITE.line(ENDLESS), "deadlock", *words)


OTHER_USES = SUITE.add(f"""{SETUP}
    static int calls = GetBlockIdx();
    struct Pair {{ float values[2]; }} pair;
    __atomic_fetch_add(&calls, 1, __ATOMIC_SEQ_CST);
    for (int i = core * 128; i < core * 128 + 128; i += 2) {{
      *(__gm__ Pair *)((__gm__ float *)z + i) = *(__gm__ Pair *)((__gm__ float *)x + i);
      pair = *(__gm__ Pair *)((__gm__ float *)z + i);
      ((volatile __gm__ float *)z)[i] = pair.values[0] * (calls - core);
    }}""")


def test_other_uses_of_pointers_statics_and_atomics_work(run):
    assert_right(*launch(run, OTHER_USES))
