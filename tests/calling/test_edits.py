"""A call uses the sources as they are now."""

import numpy as np
import pytest

import opbuild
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


def test_a_file_that_the_kernel_writes_beside_itself_is_no_edit(project, ops):
    log = "\n    print(factor, file=open('operators/scale/log.txt', 'a'))\n    data ="
    project.replace("operators/scale/scale.py", "\n    data =", log)
    assert ops.ScaleOp(X)[0] == 2
    assert project.read("operators/scale/log.txt") == "2.0\n"


def test_an_edit_of_the_kernel_during_a_call(project, ops):
    edit = """
    if __import__("os").system("grep -q vmul[s] operators/scale/scale.py") == 0:
        __import__("os").system("sed -i s/vmul[s]/vadds/ operators/scale/scale.py")
    data ="""
    project.replace("operators/scale/scale.py", "\n    data =", edit)
    assert ops.ScaleOp(X)[0] == 3


def test_a_cache_behind_a_link_is_no_source(project):
    """A worker reads the errors that the cache has kept, and marks them as used."""
    write_files(project.root, store_files("aicpu"))
    project.append("operators/aicpu/store_aicpu.cpp", "int broken = missing;\n")
    ones = np.ones(8, np.float32)
    for _ in range(2):
        with opbuild.load(project.root) as ops:
            [error] = ops.StoreAicpu.run(ones, ones).errors
        assert error.code == "compile-error"
