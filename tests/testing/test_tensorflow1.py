"""Scripts for TensorFlow 1 run on TensorFlow 2, for which a mock of a few lines stands in."""

import json
import os
import sys

import pytest

from opbuild.testing.vendor.scripts import script_environment
from opbuild.workers.user_modules import hidden_modules, loaded_file, user_modules
from tests.projects import Workspace, write_files

MOCK = {
    "tensorflow/__init__.py": """
        from tensorflow.python import state
        from tensorflow import compat

        __version__ = "2.0.0"

        def executing_eagerly():
            return state.eager

        def multiply(x, y):
            return x * y if state.eager else lambda: x * y

        def only_in_2():
            return "two"
    """,
    "tensorflow/compat/__init__.py": "from tensorflow.compat import v1",
    "tensorflow/compat/v1.py": """
        import tensorflow
        from tensorflow import compat
        from tensorflow.python import state

        class Session:
            def run(self, tensor):
                assert not state.eager, "the graph is empty"
                state.has_graph = True
                return tensor()

        def multiply(x, y):
            return tensorflow.multiply(x, y)

        def div(x, y):
            return lambda: x / y

        def disable_v2_behavior():
            state.eager = False

        disable_eager_execution = disable_v2_behavior

        def enable_v2_behavior():
            assert not state.has_graph, "too late"
            state.eager = True

        def reset_default_graph():
            state.has_graph = False
    """,
    "tensorflow/python/__init__.py": "",
    "tensorflow/python/state.py": "eager, has_graph = True, False",
    "tensorflow/python/ops/gen_training_ops.py": "apply_adam = 6",
    "tensorflow/python/training/__init__.py": "",
}

TF = "import tensorflow as tf\n"
EAGER = TF + "# No tf.Session() here.\nassert tf.only_in_2()\nresult = tf.multiply(2, 3)"
SCRIPTS = {
    "removed names": TF + "result = tf.Session().run(tf.div(12, 2))",
    "a session without graph mode": TF + "result = tf.compat.v1.Session().run(tf.multiply(2, 3))",
    "compat.v1 without graph mode": (
        "import tensorflow.compat.v1 as tf\nresult = tf.Session().run(tf.div(12, 2))"
    ),
    "a moved module": (
        "from tensorflow.python.training import gen_training_ops\n"
        "result = gen_training_ops.apply_adam"
    ),
    "an import in a function": (
        f"def six():\n  {TF}  return tf.Session().run(tf.div(12, 2))\nresult = six()"
    ),
    "a helper": "from helper import result",
    "version 2": EAGER,
    "version 2 in graph mode": TF
    + "tf.compat.v1.disable_eager_execution()\nassert tf.only_in_2()\n"
    + "result = tf.compat.v1.Session().run(tf.multiply(2, 3))",
    "both versions": TF + "result = tf.multiply(2, 3) if tf.__version__ > '2' else tf.Session()",
}


@pytest.fixture
def project(tmp_path):
    project = Workspace(tmp_path, "double")
    write_files(tmp_path / "site", MOCK)
    return project


@pytest.fixture
def run(project, monkeypatch):
    monkeypatch.syspath_prepend(project.root / "site")
    project.write("scripts/helper.py", SCRIPTS["removed names"])

    def run(source):
        project.write("scripts/script.py", source)
        with (
            user_modules([project.root / "scripts"]),
            script_environment(0),
            loaded_file(project.root / "scripts/script.py", "script") as module,
        ):
            return module.result

    with hidden_modules(["tensorflow"]):
        yield run


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_runs_before_and_after_one_for_version_2(run, name):
    assert [run(source) for source in (SCRIPTS[name], EAGER, SCRIPTS[name])] == [6, 6, 6]
    assert not hasattr(sys.modules["tensorflow"], "Session")


def test_tensorflow_is_not_imported_for_a_script_that_does_not_get_there(run):
    assert run(f"def unused():\n  {TF}  tf.Session()\nresult = 6") == 6
    assert "tensorflow" not in sys.modules


EXPECT = """
import tensorflow as tf

def double(x, y, factor=2):
    return tf.Session().run(tf.div(x["value"], 0.5))
"""

OPUT = """
from op_test_frame.ut import OpUT

x = {"shape": (3,), "ori_shape": (3,), "format": "ND", "ori_format": "ND", "dtype": "float16"}
params = [x | {"param_type": "input"}, x | {"param_type": "output"}, 2.0]
OpUT("Double").add_precision_case("all", {"params": params, "calc_expect_func": double})
"""


def test_both_kinds_of_file_pass_once_tensorflow_is_there(project):
    tensor = {"format": "ND", "type": "float16", "shape": [3]}
    case = {"case_name": "c", "op": "DoubleOp", "calc_expect_func_file": "expect.py:double"}
    case |= {"input_desc": [tensor | {"name": "x"}], "output_desc": [tensor | {"name": "y"}]}
    project.write("operators/double/cases.json", json.dumps([case]))
    project.write("operators/double/expect.py", EXPECT)
    project.write("operators/double/test_double_impl.py", EXPECT + OPUT)
    build = project.doit("ut", "st", env=os.environ | {"PYTHONPATH": str(project.root / "site")})
    statuses = [case["status"] for stage in ("ut", "st") for case in project.cases(stage)]
    assert statuses == ["passed"] * 4, build.output
