"""Projects with plugins, and models made on the spot."""

import json

import onnx.parser

from opbuild.cli.main import main
from tests.projects import Workspace

CHAIN = """
chain (float[rows, 8] x) => (float[rows, 8] y) <float three = {3.0}> {
  [first] a = Mul(x, three)
  [erf] b = Erf(a)
  [sine] c = Sin(b)
  [last] y = Mul(c, x)
}
"""


class NetworkProject(Workspace):
    def __init__(self, root, *examples):
        super().__init__(root)
        for name in examples:
            self.add_example(name)

    def add_scale(self, plugin="{op: Scale, domain: com.acme}"):
        """A float16 operator that multiplies by `factor`."""
        self.add_operator("scale")
        self.append("operators/scale/op.yaml", f"plugins:\n  onnx: {plugin}\n")

    def model(self, graph, opset=17, name="net"):
        header = f'<ir_version: 9, opset_import: ["": {opset}, "com.acme": 1]>'
        onnx.save(onnx.parser.parse_model(header + graph), self.root / f"{name}.onnx")

    def verify(self, *arguments):
        """The exit status, and the report of net.onnx."""
        model = str(self.root / "net.onnx")
        status = main(["verify-network", model, "--project", str(self.root), *arguments])
        return status, self.report()

    def report(self, name="net"):
        return json.loads(self.read(f"build/reports/networks/{name}.json"))


def nodes_of(report, run=0):
    return {node["name"]: node for node in report["runs"][run]["nodes"]}
