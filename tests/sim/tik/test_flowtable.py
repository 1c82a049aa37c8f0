import numpy as np
import pytest

from opbuild.model.tiling import FieldLayout, TilingData
from opbuild.sim import KernelError
from opbuild.sim.tbe import tik
from tests.sim.tik.kernels import ramp, source_of, tracing


def tiling(**fields):
    record = np.dtype([(name, value.dtype) for name, value in fields.items()], align=True)
    layout = tuple(FieldLayout(n, dtype.name, at) for n, (dtype, at) in record.fields.items())
    return TilingData(np.array(tuple(fields.values()), record).tobytes(), layout)


def scale_rows(t, cores, factor):
    x, y = t.input(ramp(256)), t.output(256)
    with t.for_range(0, cores, block_num=cores) as core:
        ub = t.ub(64)
        t.data_move(ub, x[core * 64], 0, 1, 8, 0, 0)
        t.vec_muls(64, ub, ub, factor, 1, 8, 8)
        t.data_move(y[core * 64], ub, 0, 1, 8, 0, 0)


def by_input_scalars(data, **options):
    with tracing() as t:
        table = [t.InputScalar("int32", "cores"), t.InputScalar("float32", "factor")]
        scale_rows(t, t.Scalar("int32", init_value=table[0]), table[1])
        return t.run(table, data, **options), t.output_arrays[0]


def by_tensor(data):
    with tracing() as t:
        table, ub = t.gm(16, "int32", "tiling"), t.ub(16, "int32")
        t.data_move(ub, table, 0, 1, 2, 0, 0)
        cores = t.Scalar("int32", init_value=ub[0])
        factor = t.Scalar("float32", init_value=ub.reinterpret_cast_to("float32")[1])
        scale_rows(t, cores, factor)
        return t.run([table], data), t.output_arrays[0]


GOOD = tiling(cores=np.int32(4), factor=np.float32(0.5))


@pytest.mark.parametrize("run", [by_input_scalars, by_tensor])
@pytest.mark.parametrize("data", [GOOD, TilingData(GOOD.data)], ids=["layout", "bare bytes"])
def test_tiling_reaches_every_core(run, data):
    result, y = run(data)
    assert result.findings == ()
    np.testing.assert_array_equal(y, ramp(256) / 2)


def test_flowtable_by_hand():
    np.testing.assert_array_equal(by_input_scalars([4, 3.0])[1], ramp(256) * 3)


@pytest.mark.parametrize("run", [by_input_scalars, by_tensor])
@pytest.mark.parametrize(
    "data",
    [tiling(cores=np.int64(4), factor=np.float32(1)), tiling(cores=np.int32(4)), None],
    ids=["wider", "fewer", "none"],
)
def test_host_and_kernel_disagree(run, data):
    assert [error.code for error in run(data)[0].errors] == ["tiling-layout"]


def test_field_of_another_width_is_blamed_where_it_is_read():
    (error,) = by_tensor(tiling(cores=np.int64(4), factor=np.float32(1)))[0].errors
    assert "cores = t.Scalar" in source_of(error)
    assert "cores as int64" in error.message


@pytest.mark.parametrize(
    ("blocks", "codes"), [(3, ["unwritten-output"]), (4, []), (5, ["bad-argument"])]
)
def test_block_dim_decides_how_many_blocks_run(blocks, codes):
    assert [error.code for error in by_input_scalars(GOOD, block_dim=blocks)[0].errors] == codes


def build_with(inputs, entries):
    with tracing() as t:
        tensors = [t.Tensor("float16", (16,), tik.scope_gm, f"x{n}") for n in range(inputs)]
        t.BuildCCE("k", tensors, [t.gm(8)], flowtable=[t.InputScalar() for _ in range(entries)])


@pytest.mark.parametrize(("inputs", "entries", "limit"), [(4, 60, "64"), (191, 0, "192")])
def test_argument_limits(inputs, entries, limit):
    build_with(inputs, entries)
    with pytest.raises(KernelError, match=limit):
        build_with(inputs + 1, entries)


@pytest.mark.parametrize("use", ["array", "comparison"])
@pytest.mark.parametrize(("written", "codes"), [(np.int32, []), (np.int64, ["tiling-layout"])])
def test_a_field_is_checked_wherever_it_goes(use, written, codes):
    with tracing() as t:
        table, ub = t.gm(8, "int32", "table"), t.ub(8, "int32")
        t.data_move(ub, table, 0, 1, 1, 0, 0)
        if use == "array":
            t.ScalarArray("int32", 2)[0].set_as(ub[0])
        else:
            with t.if_scope(ub[0] == 1):
                t.ub(8)
        result = t.run([table], tiling(key=written(1)))
    assert [error.code for error in result.errors] == codes
