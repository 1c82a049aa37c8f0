"""The helpers and templated keys that CANN's operator repositories use."""

import random
import struct

import numpy as np
import pytest

from opbuild.native.host import HostError, Node, TensorSpec
from tests.native.projects import CHIPS, load_source

CHIP = CHIPS.find("ascend910b")


@pytest.fixture(scope="module")
def library(cache_folder):
    return load_source(cache_folder, "repository_op.cpp", standard="c++11")


def test_a_templated_key_packs_its_arguments_from_the_lowest_bit(library):
    launch = library.tile(Node("Blend", (TensorSpec("float16", (1, 1, 1, 1, 1, 100)),)), CHIP)
    assert launch.template_arguments == (("T", 1), ("rank", 6), ("large", 1))
    assert launch.key == 1 | 3 << 8 | 1 << 12
    assert launch.data.data == struct.pack("qq", 3, 128)


def test_arguments_that_no_selection_allows_are_refused(library):
    with pytest.raises(HostError, match=r"repository_op\.cpp:\d+.*allows T=1 rank=2 large=0"):
        library.tile(Node("Blend", (TensorSpec("float16", (2, 2)),)), CHIP)


def test_the_broadcast_helper_agrees_with_numpy(library):
    generator = random.Random(2)
    for _ in range(200):
        shapes = [
            tuple(generator.choices([0, 1, 1, 2, 3], k=generator.randint(0, 3))) for _ in "ab"
        ]
        node = Node("Blend", tuple(TensorSpec("int8", shape) for shape in shapes), (TensorSpec(),))
        try:
            expected = np.broadcast_shapes(*shapes)
        except ValueError:
            with pytest.raises(HostError, match="do not broadcast"):
                library.infer_shape(node)
        else:
            assert library.infer_shape(node).node.outputs[0].shape == expected


@pytest.mark.parametrize("keep_dims", [False, True])
@pytest.mark.parametrize("axes", [(), (0,), (-1, 1)])
def test_the_reduce_helper_agrees_with_numpy(library, axes, keep_dims):
    constant = TensorSpec("int32", (len(axes),), value=np.array(axes, np.int32).tobytes())
    node = Node(
        "Total",
        (TensorSpec("int8", (2, 3, 4)), constant),
        (TensorSpec(),),
        {"keep_dims": keep_dims},
    )
    expected = np.zeros((2, 3, 4)).sum(axes, keepdims=keep_dims).shape
    assert library.infer_shape(node).node.outputs[0].shape == expected


def test_the_parts_of_the_logging_macros(cache_folder):
    library = load_source(cache_folder, "repository_logging.cpp", standard="c++11")
    with pytest.raises(HostError, match=r"logging\.cpp:9.*Logs:\w* has code 70011") as refusal:
        library.infer_shape(Node("Logs", (TensorSpec("int8", (1,)),), (TensorSpec(),)))
    assert "thread" not in str(refusal.value)
