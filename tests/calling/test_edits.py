"""A call uses the sources as they are now."""

import numpy as np
import pytest

from opbuild.model.diagnostic import UserError
from tests.projects import write_files
from tests.testing.updating_kernels import store_files

X = np.ones(8, np.float16)


def test_a_kernel_its_helper_and_its_spec(project, ops):
    scale = ops.ScaleOp
    assert scale(X)[0] == 2
    project.replace("operators/scale/op.yaml", "2.0", "3.0")
    assert scale(X)[0] == 3
    project.write("amount.txt", "5")
    project.replace("operators/scale/scale.py", "factor)", "float(open('amount.txt').read()))")
    assert scale(X)[0] == 5
    project.write("amount.txt", "6")
    assert scale(X)[0] == 6

    project.replace("operators/scale/op.yaml", "mode: dsl", "mode: dls")
    with pytest.raises(UserError, match=r"op\.yaml:11"):
        scale(X)
    project.replace("operators/scale/op.yaml", "mode: dls", "mode: dsl")
    assert scale(X)[0] == 6


def test_a_header_outside_the_operator_s_folder(project, ops):
    write_files(project.root, store_files("aicpu"))
    kernel = "operators/aicpu/store_aicpu.cpp"
    project.write(kernel, "#include <../common/amount.h>\n" + project.read(kernel))
    project.replace(kernel, "+= x[i]", "+= AMOUNT")
    for amount in (3, 4):
        project.write("operators/common/amount.h", f"#define AMOUNT {amount}\n")
        assert ops.StoreAicpu(np.ones(8, np.float32), np.ones(8, np.float32))[0] == amount


def test_an_edit_during_a_call(project, ops):
    edit = """
    if factor == 2:
        __import__("os").system("sed -i s/2.0/4.0/ operators/scale/op.yaml")
    data ="""
    project.replace("operators/scale/scale.py", "\n    data =", edit)
    assert ops.ScaleOp(X)[0] == 4


def test_an_operator_that_is_added(project, ops):
    assert not hasattr(ops, "OtherOp")
    project.add_operator("other")
    assert ops.OtherOp(X)[0] == 2
