"""Tests as they are written for a device. Run them with `pytest --opbuild=. examples/pytest`."""

import examples_torch  # noqa: F401
import pytest
import torch
import torch_npu  # noqa: F401


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32])
def test_add_broadcasts(dtype):
    x, y = torch.randn(5, 33, dtype=dtype), torch.randn(33, dtype=dtype)
    z = torch.ops.examples.add_custom(x.npu(), y.npu())
    torch.testing.assert_close(z.cpu(), x + y)


def test_softmax_of_a_transposed_tensor():
    x = torch.randn(40, 7, device="npu").t()
    torch.testing.assert_close(torch.ops.examples.softmax_custom(x), x.softmax(-1))


def test_layer_norm_takes_its_attribute():
    x, gamma, beta = torch.randn(3, 64), torch.randn(64), torch.randn(64)
    y = torch.ops.examples.layer_norm_custom(x.npu(), gamma.npu(), beta.npu(), epsilon=0.5)
    expected = torch.nn.functional.layer_norm(x, [64], gamma, beta, eps=0.5)
    torch.testing.assert_close(y.cpu(), expected)


def test_softmax_refuses_another_axis():
    with pytest.raises(RuntimeError, match="axis must be the last one"):
        torch.ops.examples.softmax_custom(torch.ones(2, 8).npu(), axis=0)
