"""test_plugin.py runs these with --opbuild, and looks at their outcomes."""

import contextlib
import unittest

import acme_c  # noqa: F401
import pytest
import torch
import torch_npu

torch.ops.load_library("lib/libacme.so")
ops, own = torch.ops.acme, torch.ops.npu


def integers(*values):
    return torch.tensor(values, dtype=torch.int32, device="npu")


def test_right_device():
    x = torch.arange(6.0).reshape(2, 3)
    on_device = x.npu()
    on_device.t()[1].add_(10)
    assert on_device.npu() is on_device
    assert (x[0].tolist(), on_device[0].tolist()) == ([0, 1, 2], [0, 11, 2])
    assert torch.empty_like(on_device.t()).is_contiguous()
    summed = torch.nn.functional.conv1d(x.npu(), torch.ones(1, 2, 3).npu())
    assert summed.item() == 15
    assert torch.npu.get_device_properties(0).vector_core_num == 48


def test_right_attributes_and_optional_input():
    x = torch.arange(4.0).npu()
    assert ops.affine(x, None, 2.0).tolist() == [0, 2, 4, 6]
    y = ops.affine(x, x, 2.0, shift=1, staged=True, mode="raised", terms=[10, 20])
    assert y.tolist() == [1031, 1034, 1037, 1040]


def test_right_view_changed_in_place():
    x = torch.arange(6.0).npu()
    assert ops.twice(x[1::2]) is None
    assert x.tolist() == [0, 2, 2, 6, 4, 10]


def test_right_fake_kernel():
    y = ops.affine(torch.empty(3, 5, device="meta"), None, 1.0)
    assert (y.shape, y.dtype) == ((3, 5), torch.float32)


def test_right_refusals():
    with pytest.raises(RuntimeError, match="shift must not be negative"):
        ops.affine(torch.ones(2).npu(), None, 1.0, shift=-1)
    with pytest.raises(RuntimeError, match="two devices"):
        ops.affine(torch.ones(2).npu(), torch.ones(2), 1.0)


def test_right_launches():
    # Minus one has the bytes of memory that nothing has written.
    assert own.shift(integers(-1, -1), 2, 3.0).tolist() == [2, 2]
    y = integers(0, 0, 0)
    own.fill(y[1:], 5)
    assert y.tolist() == [0, 5, 0]
    own.upload(y, 8)
    assert y.tolist() == [7, 8, 0]
    assert own.finds("aclnnAffineGetWorkspaceSize")


def test_aclnn_fault():
    ops.affine(torch.ones(4).npu(), None, 1.0, shift=13)


def test_fault_that_the_test_catches():
    with contextlib.suppress(RuntimeError):
        own.shift(integers(1, 2), 1000, 1.0)


def test_tensor_of_the_host():
    own.shift(integers(1, 2).cpu(), 2, 1.0)


def test_copy_past_the_end():
    own.upload(integers(1, 2), 16)


def test_own_assertion():
    assert own.shift(integers(1), 1, 1.0).item() == 3


def test_vendors_operator():
    with pytest.raises(Exception):  # noqa: B017
        torch_npu.npu_rms_norm()


def test_vendors_function():
    torch.npu.Event()


def test_built_in_aclnn():
    own.built_in()


class Cases(unittest.TestCase):
    def test_file_left_out(self):
        own.needs_hccl()

    def test_gap_in_a_subtest(self):
        with self.subTest():
            torch_npu.npu_swiglu()

    def test_fault_in_a_subtest(self):
        with self.subTest():
            own.shift(integers(1, 2), 1000, 1.0)
