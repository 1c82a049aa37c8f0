"""Calling a kernel file's entry: what it is given, and what becomes of its failures."""

import os
from contextlib import suppress

import numpy as np
import pytest

from opbuild.model.diagnostic import Location, UserError
from opbuild.sim import Unsupported, build_kernel
from opbuild.testing.vendor.scripts import blaming_script
from tests.sim.entries import FIRST_LINE, X, build, factor, failure, write


def test_arguments_reach_the_entry_as_copies(tmp_path):
    source = "def entry(x, by, extra=0):\n    finish(x, by + extra)\n    x['shape'].clear()"
    kernel = build_kernel(
        write(tmp_path / "k.py", source), "entry", [X, 2], "ascend910", kwargs={"extra": 1}
    )
    assert factor(kernel) == 3
    assert X["shape"] == [2]


@pytest.mark.parametrize(
    ("soc", "chip"),
    [("ascend910b", "Ascend910B1"), ("Ascend910B", "Ascend910B"), ("ASCEND310P3", "Ascend310P3")],
)
def test_the_kernel_sees_the_chip(tmp_path, monkeypatch, soc, chip):
    monkeypatch.setenv("SOC_VERSION", "outside")
    source = """
    import os
    def entry(x):
        platform.set_current_compile_soc_info(os.environ["SOC_VERSION"])
        finish(x, chip=platform.get_soc_spec("FULL_SOC_VERSION"))
    """
    kernel = build_kernel(write(tmp_path / "k.py", source), "entry", [X], soc)
    assert (kernel.compile_info, factor(kernel)) == ({"chip": chip}, 1)
    assert os.environ["SOC_VERSION"] == "outside"


@pytest.mark.parametrize("selected", ["Ascend310", "Ascend910B", "Ascend910B3"])
def test_selecting_another_chip_is_an_error(tmp_path, selected):
    source = "def entry(x, soc):\n    platform.set_current_compile_soc_info(soc)\n    finish(x)"
    kernel = build_kernel(write(tmp_path / "k.py", source), "entry", [X, selected], "ascend910b")
    (error,) = kernel.run([np.ones(2, "float32")], [np.ones(2, "float32")]).errors
    assert (error.code, error.line) == ("soc-mismatch", FIRST_LINE + 1)


def test_an_unknown_chip_gets_a_suggestion(tmp_path):
    with pytest.raises(UserError, match="did you mean 'ascend310p'"):
        build_kernel(write(tmp_path / "k.py", ""), "entry", [X], "ascend310pp")


@pytest.mark.parametrize(
    ("folder", "shape", "mode"),
    [("impl", [2], "pre-static"), ("impl/dynamic", [2], "static"), ("impl", [-1], "dynamic")],
)
def test_the_mode_follows_from_the_folder_and_the_shapes(tmp_path, folder, shape, mode):
    source = "def entry(x, y):\n    finish(x, mode=context.get_context().get_op_mode())"
    file = write(tmp_path / folder / "k.py", source)
    kernel = build_kernel(file, "entry", [X, [{"shape": shape}]], "ascend910")
    assert kernel.compile_info == {"mode": mode}


@pytest.mark.parametrize(
    ("statement", "code", "cause"),
    [
        ("raise ValueError('too wide')", "refused", ValueError),
        ("assert not x, 'too wide'", "refused", AssertionError),
        ("para_check.check_dtype('int8', ['float16'])", "refused", RuntimeError),
        ("dsl.vexp(tvm.placeholder([1], 'int8'))", "unsupported-on-soc", RuntimeError),
        ("x['missing']", "crash", KeyError),
        ("dsl.vadd(x)", "crash", TypeError),
        ("dsl.vaddd", "crash", AttributeError),
        ("__import__('json').loads('{')", "crash", ValueError),
        ("__import__('sys').exit(0)", "crash", SystemExit),
        ("x = = 1", "crash", SyntaxError),
    ],
)
def test_an_exception_becomes_a_finding_at_the_deepest_line(tmp_path, statement, code, cause):
    file = write(tmp_path / "k.py", f"def step(x):\n    {statement}\ndef entry(x):\n    step(x)")
    error = failure(file)
    (finding,) = error.findings
    assert (finding.code, finding.file, finding.line) == (code, str(file), FIRST_LINE + 1)
    assert isinstance(error.__cause__, cause)


@pytest.mark.parametrize(
    ("source", "code", "text"),
    [
        ("def entry(x):\n    pass", "no-kernel", "without calling"),
        ("def entyr(x):\n    pass", "no-kernel", "did you mean 'entyr'"),
        ("def entry(x, y):\n    pass", "crash", "missing 1 required"),
    ],
)
def test_an_entry_that_gives_no_kernel(tmp_path, source, code, text):
    file = write(tmp_path / "k.py", source)
    (finding,) = failure(file).findings
    assert (finding.code, finding.file) == (code, str(file))
    assert text in finding.message


def test_a_kernel_cannot_catch_unsupported(tmp_path):
    source = """
    def entry(x):
        try:
            dsl.conv3d(x)
        except Exception:
            finish(x)
    """
    with pytest.raises(Unsupported, match=r"tbe\.dsl\.conv3d") as caught:
        build(write(tmp_path / "k.py", source))
    assert caught.value.finding.line == FIRST_LINE + 2


def test_a_kernel_cannot_turn_unsupported_into_a_refusal(tmp_path):
    source = """
    def entry(x):
        try:
            dsl.conv3d(x)
        except BaseException:
            raise RuntimeError("these shapes are not taken")
    """
    with pytest.raises(Unsupported, match=r"tbe\.dsl\.conv3d"):
        build(write(tmp_path / "k.py", source))


def test_a_test_script_cannot_catch_a_kernel_s_unsupported(tmp_path):
    file = write(tmp_path / "k.py", "def entry(x):\n    dsl.conv3d(x)")
    script = blaming_script("test-function", "the test", Location("test.py"))
    with pytest.raises(Unsupported, match=r"tbe\.dsl\.conv3d"), script, suppress(Exception):
        build(file)


def test_a_tik_kernel_builds_through_the_older_import(tmp_path):
    source = """
    from te import tik
    def entry(x):
        instance = tik.Tik()
        source, target = (instance.Tensor("float32", [8], tik.scope_gm, name) for name in "xy")
        buffer = instance.Tensor("float32", [8], tik.scope_ubuf, "buffer")
        instance.data_move(buffer, source, 0, 1, 1, 0, 0)
        instance.data_move(target, buffer, 0, 1, 1, 0, 0)
        instance.BuildCCE("copy", [source], [target])
        context.get_context().add_compile_info("cores", 1)
    """
    kernel = build(write(tmp_path / "k.py", source))
    x, y = np.arange(8, dtype="float32"), np.zeros(8, "float32")
    assert kernel.run([x], [y]).findings == ()
    assert (y.tolist(), kernel.compile_info) == (x.tolist(), {"cores": 1})
