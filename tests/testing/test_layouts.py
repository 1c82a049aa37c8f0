import numpy as np
import pytest

from opbuild.registry import TensorDesc
from opbuild.runtime.layouts import from_storage, padding_mask, to_storage

# Each format's definition: where an element of the origin layout lies in storage.
POSITIONS = {
    ("NHWC", "NCHW", (2, 3, 4, 5)): lambda n, c, h, w: (n, h, w, c),
    ("NC1HWC0", "NCHW", (2, 19, 2, 3)): lambda n, c, h, w: (n, c // 16, h, w, c % 16),
    ("NC1HWC0", "NHWC", (2, 2, 3, 19)): lambda n, h, w, c: (n, c // 16, h, w, c % 16),
    ("NDC1HWC0", "NCDHW", (1, 17, 2, 2, 3)): lambda n, c, d, h, w: (n, d, c // 16, h, w, c % 16),
    ("FRACTAL_NZ", "ND", (2, 18, 35)): lambda b, m, k: (b, k // 16, m // 16, m % 16, k % 16),
    ("FRACTAL_NZ", "ND", (20,)): lambda k: (k // 16, 0, 0, k % 16),
    ("FRACTAL_Z", "NCHW", (18, 17, 2, 3)): lambda n, c, h, w: (
        c // 16 * 6 + h * 3 + w,
        n // 16,
        n % 16,
        c % 16,
    ),
}


@pytest.mark.parametrize(("stored", "origin", "shape"), POSITIONS)
def test_elements_lie_where_the_format_says(stored, origin, shape):
    desc = TensorDesc(shape, "int32", stored, origin)
    array = np.arange(1, np.prod(shape) + 1, dtype=np.int32).reshape(shape)
    expected = np.zeros(desc.storage_shape, np.int32)
    expected[POSITIONS[stored, origin, shape](*np.indices(shape))] = array

    assert np.array_equal(to_storage(array, desc), expected)
    assert np.array_equal(from_storage(expected, desc), array)
    if stored != "NHWC":
        assert np.array_equal(padding_mask(desc), expected == 0)
