"""Operators whose kernel is one line of the DSL."""

from tests.projects import Workspace, error_codes, write_files

KERNEL = """
import math
from tbe import dsl, tvm

def one({inputs}, y, {attrs}kernel_name="one"):
    tensors = [tvm.placeholder([math.prod(t["shape"])], t["dtype"]) for t in [{inputs}]]
    a, b = tensors[0], tensors[-1]
    result = {formula}
    dsl.build(dsl.auto_schedule(result), {{"name": kernel_name, "tensor_list": [*tensors, result]}})
"""

SPEC = """
op: OneLine
variants: {{T: [{dtypes}]}}
inputs: {{{inputs}}}
attrs: {{{attrs}}}
outputs: {{y: {{dtype: T, shape: a.shape}}}}
kernel: {{mode: dsl, file: one.py}}
"""


class OneLine(Workspace):
    """The inputs are `a` and perhaps `b`, and there may be a float attribute `limit`."""

    def __init__(self, root, golden, dtypes="float32", tests=""):
        super().__init__(root)
        self._inputs = ["a", "b"] if " b" in golden else ["a"]
        self._has_limit = "limit" in golden
        inputs = ", ".join(f"{name}: {{dtype: T}}" for name in self._inputs)
        attrs = "limit: {type: float, default: 0.3}" * self._has_limit
        parameters = ", ".join(self._inputs + ["limit"] * self._has_limit)
        files = {
            "op.yaml": SPEC.format(dtypes=dtypes, inputs=inputs, attrs=attrs),
            "golden.py": f"import numpy as np\ndef golden({parameters}):\n    return {golden}\n",
            "tests.yaml": tests,
        }
        write_files(self.root / "operators/one", files)

    def run(self, formula, stage="st"):
        """The output of the build."""
        inputs, attrs = ", ".join(self._inputs), "limit, " * self._has_limit
        self.write(
            "operators/one/one.py", KERNEL.format(inputs=inputs, attrs=attrs, formula=formula)
        )
        self.last = self.doit(stage)
        return self.last.output

    def errors(self, formula, stage="st"):
        """The error codes of the run, by dtype."""
        self.run(formula, stage)
        found = {}
        for case in self.cases(stage):
            for code in error_codes(case):
                found.setdefault(case["variant"]["T"], set()).add(code)
        assert bool(found) == bool(self.last.status), self.last.output
        return found
