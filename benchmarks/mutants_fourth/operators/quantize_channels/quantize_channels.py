"""Quantisation to int8 with a scale for each column, in the TBE DSL."""

from tbe import dsl, tvm

HIGHEST = 127
# From here on a quotient saturates, whatever the zero point is.
MAX_STEPS = 256.0


def clamp(values, lowest, highest):
    return dsl.vmins(dsl.vmaxs(values, float(lowest)), float(highest))


def count_steps(x, scale):
    """x / scale as whole numbers in float32."""
    wide = dsl.cast_to(x, "float32")
    quotient = dsl.vdiv(wide, dsl.broadcast(scale, x.shape))
    # Only NaN differs from itself.
    quotient = dsl.vcmpsel(quotient, quotient, "eq", quotient, 0.0)
    bounded = clamp(quotient, -MAX_STEPS, MAX_STEPS)
    return dsl.cast_to(dsl.round(bounded), "float32")


def quantize(x, scale, zero_point, narrow_range):
    lowest = -HIGHEST if narrow_range else -HIGHEST - 1
    shifted = dsl.vadds(count_steps(x, scale), float(zero_point))
    levels = clamp(shifted, lowest, HIGHEST)
    # The way to int8 leads through float16, which holds every level exactly.
    return dsl.cast_to(dsl.cast_to(levels, "float16"), "int8")


def quantize_channels(x, scale, y, zero_point, narrow_range, kernel_name="quantize_channels"):
    rows, columns = x["shape"]
    data = tvm.placeholder([rows, columns], name="x", dtype=x["dtype"])
    scales = tvm.placeholder([1, columns], name="scale", dtype=scale["dtype"])
    result = quantize(data, scales, zero_point, narrow_range)

    with tvm.target.cce():
        schedule = dsl.auto_schedule(result)
    dsl.build(schedule, {"name": kernel_name, "tensor_list": [data, scales, result]})
