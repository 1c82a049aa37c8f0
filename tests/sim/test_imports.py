"""What a kernel file can import while it is built, and that nothing is left behind."""

import sys
from types import ModuleType

import numpy as np
import pytest

from opbuild.sim import tbe_environment
from tests.sim.entries import build, factor, failure, write


@pytest.mark.parametrize(
    ("folder", "statement"),
    [
        ("plain", "import helper"),
        ("plain", "from . import helper"),
        ("no-identifier 2.0", "from . import helper"),
        ("select", "from . import helper"),
        ("impl", "from impl import helper"),
        ("acme_impl/dynamic", "from acme_impl.dynamic import helper"),
        ("acme_impl/dynamic", "from ..dynamic import helper"),
    ],
)
def test_helpers_import_and_are_never_stale(tmp_path, folder, statement):
    source = f"{statement}\ndef entry(x):\n    finish(x, helper.FACTOR)"
    file = write(tmp_path / folder / "select.py", source)
    for value in (2, 3):
        write(file.parent / "helper.py", f"FACTOR = {value}", header="")
        assert factor(build(file)) == value
    loaded = [module for name, module in sys.modules.items() if name.endswith("helper")]
    assert str(file.parent / "helper.py") not in [vars(module).get("__file__") for module in loaded]


def test_impl_spans_the_search_path_and_its_eager_init_does_not_run(tmp_path):
    write(tmp_path / "toolkit/impl/__init__.py", "raise SystemExit", header="")
    write(tmp_path / "toolkit/impl/util/tools.py", "FACTOR = 5", header="")
    source = "from impl.util import tools\ndef entry(x):\n    finish(x, tools.FACTOR)"
    for folder in ("own/impl", "toolkit/impl", "elsewhere"):
        file = write(tmp_path / folder / "k.py", source)
        assert factor(build(file, [tmp_path / "toolkit"])) == 5


def test_the_init_of_impl_runs_when_a_kernel_needs_it(tmp_path):
    write(tmp_path / "impl/__init__.py", "FACTOR = 6", header="")
    source = "from . import FACTOR\ndef entry(x):\n    finish(x, FACTOR)"
    kernel = build(write(tmp_path / "impl/k.py", source))
    assert factor(kernel) == 6


def test_the_module_name_can_be_given(tmp_path):
    file = write(tmp_path / "a/b/k.py", "def entry(x):\n    finish(x, name=__name__)")
    kernel = build(file, module="acme_impl.dynamic.add")
    assert kernel.compile_info == {"name": "acme_impl.dynamic.add"}


def test_a_real_toolkit_is_hidden_and_restored(tmp_path, monkeypatch):
    real = ModuleType("tbe")
    monkeypatch.setitem(sys.modules, "tbe", real)
    finders = list(sys.meta_path)
    assert failure(write(tmp_path / "k.py", "def entry(x):\n    1 / 0")).findings[0].code == "crash"
    assert sys.modules["tbe"] is real
    assert "tbe.dsl" not in sys.modules
    assert sys.meta_path == finders


def test_a_build_inside_an_environment_imports_afresh(tmp_path):
    write(tmp_path / "impl/helper.py", "CORES = platform.get_soc_spec('CORE_NUM')")
    source = "from impl.helper import CORES\ndef entry(x):\n    finish(x, CORES)"
    file = write(tmp_path / "impl/k.py", source)
    with tbe_environment("ascend310", [tmp_path]):
        from impl import helper

        assert factor(build(file)) == 32
        assert (helper.CORES, sys.modules["impl.helper"]) == (2, helper)


def test_impl_supplies_the_functions_that_its_init_would_import(tmp_path):
    init = "raise SystemExit\nfrom .two import two\nfrom .two import three"
    write(tmp_path / "impl/__init__.py", init, header="")
    write(tmp_path / "impl/two.py", "two = lambda: 2\nthree = lambda: 3", header="")
    source = (
        "from impl import three, two\ndef entry(x):\n    finish(x, two() * two.two() * three())"
    )
    kernel = build(write(tmp_path / "impl/k.py", source))
    assert factor(kernel) == 12


def test_a_function_named_like_its_module_is_an_attribute_of_impl(tmp_path):
    write(tmp_path / "impl/__init__.py", "raise SystemExit\nfrom .two import two", header="")
    write(tmp_path / "impl/two.py", "two = lambda: 2", header="")
    source = "import impl\ndef entry(x):\n    finish(x, impl.two())"
    kernel = build(write(tmp_path / "impl/k.py", source))
    assert factor(kernel) == 2


def test_names_of_numpy_1_exist_only_during_a_build(tmp_path):
    source = "import numpy\ndef entry(x):\n    finish(x, numpy.int(numpy.product([2, 3])))"
    assert factor(build(write(tmp_path / "k.py", source))) == 6
    assert "product" not in vars(np)
