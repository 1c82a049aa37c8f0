"""Builds small DSL graphs for tests, through the stand-in modules that a kernel imports."""

import importlib

import numpy as np

from opbuild.sim import tbe_environment


def uniform(*shape, dtype="float32", low=-2, high=2, seed=0):
    """The values follow from the arguments alone, whichever tests ran before."""
    return np.random.default_rng([seed, *shape]).uniform(low, high, shape).astype(dtype)


def build(formula, *arrays, soc="Ascend910A", api="tbe.dsl", op_mode="pre-static"):
    """The kernel of `formula(dsl, tvm, *placeholders)`, and its results."""
    with tbe_environment(soc, op_mode=op_mode) as context:
        dsl, tvm = importlib.import_module(api), importlib.import_module("tbe.tvm")
        inputs = [
            tvm.placeholder(array.shape, array.dtype.name, f"x{position}")
            for position, array in enumerate(arrays)
        ]
        results = formula(dsl, tvm, *inputs)
        results = list(results) if isinstance(results, list | tuple) else [results]
        dsl.build(dsl.auto_schedule(results), {"tensor_list": [*inputs, *results]})
    kernel = context.kernels[0]
    return kernel, kernel.arguments[len(inputs) :]


def evaluate(formula, *arrays, **options):
    """The values of the results, from a run that must be clean."""
    kernel, results = build(formula, *arrays, **options)
    outputs = [np.full(result.sizes, 77).astype(result.dtype) for result in results]
    assert kernel.run(arrays, outputs).findings == ()
    return outputs[0] if len(outputs) == 1 else outputs


def codes(result):
    return [finding.code for finding in result.findings]
