import importlib
import operator
from inspect import unwrap
from pathlib import Path

import pytest

from opbuild.sim import Unsupported
from opbuild.sim.tbe.standins.table import MODULES, modelled_names, vendor_has

pytestmark = pytest.mark.usefixtures("build")


def test_every_module_imports_with_all_its_names():
    for name in MODULES:
        module = importlib.import_module(name)
        assert all(hasattr(module, member) for member in module.__all__), name


def test_no_name_is_both_modelled_and_listed_as_not():
    # A module without a list has every name.
    listed = [module for module in MODULES if not vendor_has(module, "no_such_name")]
    assert "tbe.dsl" in listed
    both = [(m, name) for m in listed for name in modelled_names(m) if vendor_has(m, name)]
    assert both == []


@pytest.mark.parametrize("module", ["tbe.tvm.topi", "te.tvm.topi", "topi"])
def test_the_older_names_of_tvm_know_the_same_names(module):
    assert vendor_has(module, "argsort")
    assert not vendor_has(module, "argsrot")


def test_the_three_generations_share_their_functions():
    import te.lang.cce
    from impl.util.platform_adapter import para_check as adapted
    from tbe import dsl
    from tbe.common.utils import para_check
    from te.utils import op_utils
    from topi import generic
    from topi.cce import util

    assert generic.auto_schedule is unwrap(dsl.auto_schedule) is unwrap(te.lang.cce.auto_schedule)
    assert util.check_shape_rule is op_utils.check_shape_rule is para_check.check_shape_rule
    assert adapted.check_shape_rule is para_check.check_shape_rule


def test_a_star_import_brings_only_the_vendors_names():
    names = {}
    exec("from te.utils.op_utils import *", names)
    assert {"check_op_params", "OPTION_ATTR_INT", "NONE_TYPE", "broadcast_shapes"} <= set(names)
    assert not {"Any", "math", "Refusal"} & set(names)


def test_compute_is_both_a_package_and_a_function():
    from tbe import dsl
    from tbe.dsl.compute.util import int_ceil_div

    with dsl.compute():
        assert int_ceil_div(5, 2) == 3


@pytest.mark.parametrize(
    "use",
    [
        lambda name: name(),
        lambda name: name.member.method(),
        bool,
        str,
        list,
        lambda name: 1 + name,
        lambda name: operator.eq(name, 1),
        lambda name: type(name).__mro_entries__(name, ())[0](),
    ],
)
def test_a_name_that_is_not_modelled_imports_but_cannot_be_used(use):
    from tbe.common.rl_bank.search import anything

    with pytest.raises(Unsupported, match=r"tbe\.common\.rl_bank\.search\.anything") as caught:
        use(anything)
    assert caught.value.finding.file == __file__


@pytest.mark.parametrize(
    "statement",
    [
        "import tbe.comon",
        "from tbe.dsl import vaddd",
        "from te.utils.para_check import REQUIRED_INPUTS",
        "from tbe.common.utils.errormgr.error_manager_vector import raise_err_specific_reason",
    ],
)
def test_a_misspelt_name_fails_as_it_does_with_the_toolkit(statement):
    with pytest.raises(ImportError):
        exec(statement)


def test_a_patch_does_not_outlive_its_environment():
    from tbe import dsl

    from opbuild.sim import tbe_environment

    dsl.vadd = None
    with tbe_environment("Ascend910A"):
        assert callable(importlib.import_module("tbe.dsl").vadd)


@pytest.mark.parametrize("module", ["tbe.dsl", "te.lang.cce", "tbe.tvm"])
def test_the_manual_lists_what_is_modelled(module):
    manual = (Path(__file__).parents[3] / "docs" / "dsl.md").read_text()
    names = ", ".join(sorted(modelled_names(module), key=lambda name: (name.lower(), name)))
    assert f"| `{module}` | {names} |" in manual
