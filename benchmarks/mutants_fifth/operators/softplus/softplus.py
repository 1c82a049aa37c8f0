"""Softplus in the TBE DSL."""

import math

from tbe import dsl, tvm
from tbe.common.utils import para_check

# Adding 1 to a small number loses its digits, so a series takes over.
SERIES_BELOW = 1 / 16
SERIES = (1 / 5, -1 / 4, 1 / 3, -1 / 2, 1.0)


def log_one_plus(small):
    series = dsl.vmuls(small, SERIES[0])
    for coefficient in SERIES[1:]:
        series = dsl.vmul(dsl.vadds(series, coefficient), small)
    direct = dsl.vlog(dsl.vadds(small, 1.0))
    return dsl.vcmpsel(small, SERIES_BELOW, "lt", series, direct)


def softplus_compute(x, beta, threshold):
    scaled = dsl.vmuls(x, beta)
    # The exponent is never positive, so nothing overflows.
    decay = dsl.vexp(dsl.vmuls(dsl.vabs(scaled), -1.0))
    smooth = dsl.vadd(dsl.vmaxs(scaled, 0.0), log_one_plus(decay))
    return dsl.vcmpsel(scaled, threshold, "gt", x, dsl.vmuls(smooth, 1 / beta))


@para_check.check_op_params(
    para_check.REQUIRED_INPUT,
    para_check.REQUIRED_OUTPUT,
    para_check.OPTION_ATTR_FLOAT,
    para_check.OPTION_ATTR_FLOAT,
    para_check.KERNEL_NAME,
)
def softplus(x, y, beta=1.0, threshold=20.0, kernel_name="softplus"):
    data = tvm.placeholder([math.prod(x["shape"])], name="x", dtype=x["dtype"])
    wide = dsl.cast_to(data, "float32")
    result = dsl.cast_to(softplus_compute(wide, beta, threshold), x["dtype"])

    with tvm.target.cce():
        schedule = dsl.auto_schedule(result)
    dsl.build(schedule, {"name": kernel_name, "tensor_list": [data, result]})
