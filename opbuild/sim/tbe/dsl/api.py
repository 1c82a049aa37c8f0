"""The names of `tbe.dsl`."""

from opbuild.sim.tbe.dsl import (
    arithmetic,
    arrays,
    casts,
    dynamic,
    gathering,
    patterns,
    pooling,
    reductions,
    schedule,
    segments,
    selection,
)
from opbuild.sim.tbe.dsl.counting import counted

_CALLS = {
    arithmetic: """
        clip vabs vadd vaddrelu vadds vand vaxpy vdiv vexp vgcd vlog vlogic vlrelu vmadd vmaddrelu
        vmax vmaxs vmin vmins vmla vmod vmul vmuls vnot vor vrec vrelu vrsqrt vsigmoid vsignbit
        vsqrt vsub vsubrelu vtanh
    """,
    arrays: "broadcast concat dilation set_value split transpose",
    casts: "cast_to ceil floor round round_half_up trunc",
    dynamic: "add_build_arg add_exclude_bound_var compute var var_attr",
    patterns: "classify",
    gathering: "gather gather_nd slice",
    pooling: "pooling2d",
    reductions: """
        reduce_all reduce_any reduce_max reduce_mean reduce_min reduce_prod reduce_sum tuple_sum
    """,
    schedule: "auto_schedule build",
    segments: "inplace_add inplace_sub inplace_update scatter scatter_nd segment",
    selection: "vcmp vcmpsel vsel",
}

FUNCTIONS = {
    name: getattr(module, name) for module, names in _CALLS.items() for name in names.split()
}
globals().update(counted(FUNCTIONS))
__all__ = list(FUNCTIONS)
