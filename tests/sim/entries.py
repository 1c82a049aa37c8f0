"""Writes kernel files whose function `entry` scales a tensor, and builds them."""

import textwrap

import numpy as np
import pytest

from opbuild.sim import KernelError, build_kernel

HEADER = """\
from tbe import dsl, tvm
from tbe.common import context, platform
from tbe.common.utils import para_check

def finish(x, factor=1, **info):
    source = tvm.placeholder(x["shape"], x["dtype"])
    result = dsl.vmuls(source, factor)
    dsl.build(dsl.auto_schedule(result), {"tensor_list": [source, result]})
    context.get_context().get_compile_info().update(info)

"""
FIRST_LINE = HEADER.count("\n") + 1
X = {"shape": [2], "dtype": "float32"}


def write(path, text, header=HEADER):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(header + textwrap.dedent(text).lstrip("\n"))
    return path


def factor(kernel):
    output = np.zeros(2, "float32")
    assert kernel.run([np.ones(2, "float32")], [output]).findings == ()
    return output[0]


def build(file, search_path=(), **options):
    return build_kernel(file, "entry", [X], "ascend910", search_path, **options)


def failure(file):
    with pytest.raises(KernelError) as caught:
        build(file)
    return caught.value
