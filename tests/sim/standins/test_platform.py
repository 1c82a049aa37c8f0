import importlib

import pytest

from opbuild.sim import Unsupported, tbe_environment


def ask(soc, function, *args):
    with tbe_environment(soc):
        return getattr(importlib.import_module("tbe.common.platform"), function)(*args)


@pytest.mark.parametrize(
    ("soc", "key", "expected"),
    [
        ("ascend310", "UB_SIZE", 253952),
        ("ascend910", "CORE_NUM", 32),
        ("ascend910b", "CORE_NUM", 48),
        ("Ascend910B", "SHORT_SOC_VERSION", "Ascend910"),
        ("ascend910b", "SHORT_SOC_VERSION", "Ascend910B"),
    ],
)
def test_get_soc_spec(soc, key, expected):
    assert ask(soc, "get_soc_spec", key) == expected


def test_a_figure_that_the_table_lacks_is_not_invented():
    with pytest.raises(Unsupported, match="UNZIP"):
        ask("ascend910", "get_soc_spec", "UNZIP")


@pytest.mark.parametrize(
    ("call", "dtype", "chips"),
    [
        ("te.lang.cce.vexp", "float32", ["ascend910", "ascend910b"]),
        ("tbe.dsl.sum", "int64", ["ascend910b"]),
        ("tbe.dsl.vsubs", "float16", []),
        ("tik.vdiv", "float16", ["ascend910", "ascend910b"]),
        ("tik.vec_add", "int32", ["ascend310", "ascend910", "ascend910b"]),
        ("tik.vector_dup", "bfloat16", ["ascend910b"]),
        ("tik.data_move_pad", "", ["ascend910b"]),
        ("tik.vmla", "float16", []),
        ("vexp", "float16", []),
    ],
)
def test_api_check_support(call, dtype, chips):
    candidates = ["ascend310", "ascend910", "ascend910b"]
    assert [soc for soc in candidates if ask(soc, "api_check_support", call, dtype)] == chips


def test_intrinsic_check_support():
    assert ask("ascend910", "intrinsic_check_support", "Intrinsic_vconv", "f322s32z")
    assert not ask("ascend310", "intrinsic_check_support", "Intrinsic_vconv", "f322s32z")


def test_the_oldest_names(build):
    from te import platform

    assert platform.CceProductParams().getParams("Unified_Buffer") == 262144
    assert platform.CceProductParams().is_cloud_version()


def test_a_context_switches_the_mode_until_it_closes(build):
    from tbe.common.context import op_context
    from tbe.dsl.base import operation

    with op_context.OpContext("dynamic"):
        op_context.get_context().add_compile_info("cores", 2)
        assert operation.in_dynamic()
    assert not operation.in_dynamic()
    assert build.compile_info == {"cores": 2}
