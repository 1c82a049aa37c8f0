"""Kernels with one branch for the device and one for the vendor's CPU debugging."""

import numpy as np
import pytest

from opbuild.sim.kernel import KernelError
from tests.sim.ascendc.kernels import FRAME, build


def run(tmp_path, cache_folder, for_debugging, for_device, **options):
    text = f"""{FRAME}#ifdef __CCE_KT_TEST__
    const float value = {for_debugging};
    #else
    const float value = {for_device};
    #endif
    Global<float>(z).SetValue(0, value);
    }}"""
    kernel, z = build(tmp_path, cache_folder, text, **options), np.zeros(1, np.float32)
    result = kernel.run([z.copy(), z.copy()], [z], [np.zeros(1, np.int32)])
    return z[0], [(finding.code, finding.severity) for finding in result.findings]


def test_the_code_for_the_device_runs(tmp_path, cache_folder):
    assert run(tmp_path, cache_folder, "1", "2") == (2, [])


def test_a_macro_asks_for_the_debugging_code(tmp_path, cache_folder):
    assert run(tmp_path, cache_folder, "1", "2", macros="#define __CCE_KT_TEST__ 1\n") == (1, [])


def test_the_debugging_code_serves_where_the_other_does_not_compile(tmp_path, cache_folder):
    assert run(tmp_path, cache_folder, "1", "OnlyOnDevice()") == (1, [("cpu-debug", "note")])


def test_if_neither_compiles_the_error_is_that_of_the_device(tmp_path, cache_folder):
    with pytest.raises(KernelError, match="OnlyOnDevice"):
        run(tmp_path, cache_folder, "OnlyOnHost()", "OnlyOnDevice()")
