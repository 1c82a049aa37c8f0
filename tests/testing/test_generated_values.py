"""Each kernel is wrong only on values that nobody wrote down, and its twin is right."""

import pytest
import yaml

from opbuild.testing.cases.named_cases import AFTER_TIMEOUTS
from opbuild.testing.generated.refusals import is_refused
from tests.projects import Workspace, write_files
from tests.testing.formulas import OneLine

SMALL = "generate: {elements: 100000}\n"
TESTS = "operators/one/tests.yaml"
KEEPS_NAN = "np.where(np.abs(a) <= 0.5, 0, a)"
ONES = "dsl.broadcast(1.0, a.shape, a.dtype)"
DROPS_NAN = 'dsl.vcmpsel(dsl.vabs(a), 0.5, "gt", a, 0.0)'


@pytest.mark.parametrize(
    ("golden", "dtypes", "wrong", "right"),
    [
        (KEEPS_NAN, "float16, float32", DROPS_NAN, 'dsl.vcmpsel(dsl.vabs(a), 0.5, "le", 0.0, a)'),
        ("np.maximum(a, 0)", "float32", "dsl.vmins(dsl.vmaxs(a, 0.0), 1e30)", "dsl.vmaxs(a, 0.0)"),
        (
            "1 / (1 + np.exp(-a))",
            "float16, float32",
            "dsl.vdiv(e := dsl.vexp(dsl.vmins(a, 100.0)), dsl.vadds(e, 1.0))",
            f"dsl.vdiv({ONES}, dsl.vadds(dsl.vexp(dsl.vmuls(a, -1.0)), 1.0))",
        ),
        (
            "(a + b) / 2",
            "float16",
            "dsl.vmuls(dsl.vadd(a, b), 0.5)",
            "dsl.vadd(dsl.vmuls(a, 0.5), dsl.vmuls(b, 0.5))",
        ),
        (
            "a + b",
            "int32",
            'dsl.round(dsl.vadd(dsl.cast_to(a, "float32"), dsl.cast_to(b, "float32")))',
            "dsl.vadd(a, b)",
        ),
        (
            "np.where(a > limit, a, 0)",
            "float32",
            'dsl.vcmpsel(a, limit, "ge", a, 0.0)',
            'dsl.vcmpsel(a, limit, "gt", a, 0.0)',
        ),
        (
            "np.where(a > b, 1.0, 0)",
            "float32",
            'dsl.vcmpsel(a, b, "ge", 1.0, 0.0)',
            'dsl.vcmpsel(a, b, "gt", 1.0, 0.0)',
        ),
        (
            "np.where(a > 17, a, 0)",
            "float32",
            'dsl.vcmpsel(a, 17.0, "ge", a, 0.0)',
            'dsl.vcmpsel(a, 17.0, "gt", a, 0.0)',
        ),
    ],
    ids=["nan", "inf", "large", "overflow", "past 2**24", "attribute", "input", "constant"],
)
def test_every_variant_meets_the_value(tmp_path, golden, dtypes, wrong, right):
    project = OneLine(tmp_path, golden, dtypes, SMALL)
    assert project.errors(wrong) == {dtype: {"mismatch"} for dtype in dtypes.split(", ")}
    assert project.errors(right) == {}


def test_the_shrunk_entry_repeats_the_failure_and_says_how_to_opt_out(tmp_path):
    project = OneLine(tmp_path, KEEPS_NAN, tests=SMALL)
    output = project.run(DROPS_NAN)
    entry = next(case["shrunk"]["entry"] for case in project.cases("st") if "shrunk" in case)
    assert ".nan" in entry and "special: [inf, large, tiny, ties]" in output

    project.write(TESTS, yaml.safe_dump({"cases": yaml.safe_load(entry)}))
    assert project.errors(DROPS_NAN, "ut") == {"float32": {"mismatch"}}
    for bounds in ("special: [inf, large, tiny, ties]", "special: false", "ranges: {a: [-9, 9]}"):
        project.write(TESTS, f"generate: {{count: 30, elements: 10000, {bounds}}}")
        assert project.errors(DROPS_NAN) == {}


def test_a_chip_that_saturates_gets_nan_only_on_request(tmp_path):
    project = OneLine(tmp_path, KEEPS_NAN, "float16", SMALL)
    project.replace("opbuild.yaml", "ascend910b", "ascend310p")
    assert project.errors(DROPS_NAN) == {}
    project.write(TESTS, "generate: {elements: 100000, special: true}")
    assert project.errors(DROPS_NAN) == {"float16": {"mismatch"}}


@pytest.mark.parametrize(
    ("golden", "wrong", "case"),
    [
        ("abs(a)", "dsl.vmuls(a, 1.0)", "{inputs: {a: {shape: [4], range: [0, 1]}}}"),
        ("2 * a", "dsl.vmuls(a, 2.3)", "{inputs: {a: {shape: [4]}}, tolerance: 0.2}"),
    ],
)
def test_a_named_case_does_not_weaken_them(tmp_path, golden, wrong, case):
    project = OneLine(tmp_path, golden, tests=f"{SMALL}cases: {{one: {case}}}")
    assert project.errors(wrong, "ut") == {}
    assert project.errors(wrong) == {"float32": {"mismatch"}}


def test_one_inputs_domain_does_not_narrow_anothers(tmp_path):
    project = OneLine(tmp_path, "abs(a) * np.sqrt( b)", tests=SMALL)
    assert project.errors("dsl.vmul(a, dsl.vsqrt(b))") == {"float32": {"mismatch"}}
    assert project.errors("dsl.vmul(dsl.vabs(a), dsl.vsqrt(b))") == {}


def test_a_variant_that_is_always_refused_fails(tmp_path):
    project = OneLine(tmp_path, "2 * a", "float16, float32", SMALL)
    only_half = 'dsl.vmuls(a, 2.0); assert a.dtype == "float16"'
    assert project.errors(only_half) == {"float32": {"nothing-compared"}}
    assert "nothing was compared for float32" in project.last.output
    failed = [project.doit("st", f"shard={index}/2").status != 0 for index in (1, 2)]
    assert sorted(failed) == [False, True]


GATHER = {
    "op.yaml": """
        op: TakeAt
        inputs: {x: {dtype: float32, shape: [N]}, at: {dtype: int32, shape: [K]}}
        outputs: {y: {dtype: float32, shape: [K], prefilled: true}}
        verify: [{check: N > 0}]
        kernel: {mode: aicpu, file: take_at.cpp}
    """,
    "golden.py": "def golden(x, at, y):\n    return y + x[at]\n",
    "take_at.cpp": """
        #include "cpu_kernel.h"
        namespace aicpu {
        const char *const kType = "TakeAt";
        class TakeAt : public CpuKernel {
          uint32_t Compute(CpuKernelContext &ctx) override {
            auto *x = static_cast<float *>(ctx.Input(0)->GetData());
            auto *at = static_cast<int32_t *>(ctx.Input(1)->GetData());
            auto *y = static_cast<float *>(ctx.Output(0)->GetData());
            for (int64_t i = 0; i < ctx.Input(1)->NumElements(); ++i) y[i] += x[at[i]];
            return 0;
          }
        };
        REGISTER_CPU_KERNEL(kType, TakeAt);
        }
    """,
}


@pytest.mark.parametrize("fault", [None, ("x[at[i]]", "x[uint16_t(at[i])]"), ("y[i] +=", "y[i] =")])
def test_indices_span_their_dim_and_prefilled_outputs_get_data(tmp_path, fault):
    project = OneLine(tmp_path, "a")
    write_files(tmp_path / "operators/take_at", GATHER)
    project.run("dsl.vmuls(a, 1.0)", "validate")
    if fault:
        project.replace("operators/take_at/take_at.cpp", *fault)
    build = project.doit("st:take_at")
    assert (build.status != 0, "error[mismatch]" in build.output) == (bool(fault), bool(fault))


def test_a_golden_that_is_imported_gets_the_prefilled_output_with_data(tmp_path):
    project = Workspace(tmp_path)
    files = GATHER | {"maths.py": GATHER["golden.py"], "golden.py": "from maths import golden\n"}
    write_files(project.root / "operators/take_at", files)
    project.replace("operators/take_at/take_at.cpp", "y[i] +=", "y[i] =")
    assert "error[mismatch]" in project.doit("st").output


def test_a_case_left_out_after_timeouts_is_not_refused():
    def skipped(reason):
        return {"status": "skipped", "reason": reason, "findings": []}

    assert not is_refused(skipped(AFTER_TIMEOUTS))
    assert is_refused(skipped("the lock timed out"))
