"""The optional functions of a kernel file that say what it supports."""

import pytest

from opbuild.sim import KernelError, Support, TensorChoices, check_supported, op_select_format
from tests.sim.entries import X, write


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (True, Support(True)),
        ((False, "too wide"), Support(False, "too wide")),
        (("Unknown", ""), Support(None)),
    ],
)
def test_check_supported(tmp_path, answer, expected):
    file = write(tmp_path / "k.py", "def check_supported(answer):\n    return answer")
    assert check_supported(file, [answer], "ascend910") == expected


def test_op_select_format_needs_no_toolkit(tmp_path):
    source = """
    from impl.util.util_select_op_base import gen_param, get_dynamic_param_in_json
    def op_select_format(x):
        return get_dynamic_param_in_json([gen_param("input0", "x", "float16, float", "ND,NCHW")])
    """
    assert op_select_format(write(tmp_path / "k.py", source), [X], "ascend910") == {
        "input0": TensorChoices("x", ("float16", "float"), ("ND", "NCHW"))
    }


@pytest.mark.parametrize("query", [check_supported, op_select_format])
def test_an_optional_function_may_be_absent_but_must_answer_properly(tmp_path, query):
    assert query(write(tmp_path / "k.py", ""), [X], "ascend910") is None
    with pytest.raises(KernelError, match="must return"):
        query(write(tmp_path / "k.py", f"def {query.__name__}(x):\n    pass"), [X], "ascend910")
