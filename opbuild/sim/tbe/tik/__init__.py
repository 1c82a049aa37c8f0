"""TIK, which kernels import as `tbe.tik` or `te.tik`.

Python runs once and records a `program`, through the methods in `api` and the `tracer`. The
`compiler` turns it into closures that drive the machine.
"""

from opbuild.sim.tbe.standins.platform_constants import (
    scope_ca,
    scope_cb,
    scope_cbuf,
    scope_cc,
    scope_gm,
    scope_ubuf,
)
from opbuild.sim.tbe.tik.expressions import BasicExpr, Expr, all, any, negate
from opbuild.sim.tbe.tik.instance import Tik
from opbuild.sim.tbe.tik.profile import Dprofile
from opbuild.sim.tbe.tik.scalars import InputScalar, Scalar, ScalarArray
from opbuild.sim.tbe.tik.scopes import scope_cbuf_out
from opbuild.sim.tbe.tik.tensor import Tensor


def is_tik_var(obj: object) -> bool:
    return isinstance(obj, BasicExpr | ScalarArray | Tensor)


__all__ = [
    "Dprofile",
    "Expr",
    "InputScalar",
    "Scalar",
    "ScalarArray",
    "Tensor",
    "Tik",
    "all",
    "any",
    "is_tik_var",
    "negate",
    "scope_ca",
    "scope_cb",
    "scope_cbuf",
    "scope_cbuf_out",
    "scope_cc",
    "scope_gm",
    "scope_ubuf",
]
