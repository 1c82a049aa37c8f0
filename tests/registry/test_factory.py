import pickle
import re

import msgspec
import pytest

from opbuild import Registry
from opbuild.model.diagnostic import Location
from opbuild.model.encoding import encode_operators, encode_project
from opbuild.model.tiling import TilingData
from opbuild.registry import OperatorError, TensorDesc, tile_declared
from opbuild.spec import load_project
from tests.expr.specs import ini_section, instance
from tests.projects import REPOSITORY, write_files

UNIQUE = """
    op: MyUnique
    inputs:
      x: {dtype: int32}
    attrs:
      limit: {type: int, default: 4}
    outputs:
      y: {dtype: int32}
    kernel: {mode: tik, file: kernel.py, entry: run}
"""
HOOKS = """\
    from opbuild.registry import OperatorError, TensorDesc

    def create(op):
        op.set_attr("limit", 9)

    def verify(op):
        if len(op.inputs["x"].shape) != 1:
            raise OperatorError("not-flat", "x must be flat")

    def infer_shape(op):
        op.outputs["y"] = TensorDesc([len(set(op.inputs["x"].value))], "int32")
"""
X = {"x": TensorDesc([3], "int32", value=[5, 5, 6])}


def error_of(function, *arguments):
    with pytest.raises(OperatorError) as caught:
        function(*arguments)
    return caught.value


def test_types_are_listed_in_order_and_unknown_ones_get_a_suggestion(registry_of):
    registry = registry_of(UNIQUE, files={"old/soc/ascend910b.ini": ini_section("Legacy")})
    assert registry.op_types() == ["Legacy", "MyUnique"]
    assert "MyUnique" in registry and "myunique" not in registry
    op = registry.create("first", "MyUnique")
    assert (op.name, op.type, op.attrs) == ("first", "MyUnique", {"limit": 4})
    assert "did you mean 'MyUnique'?" in error_of(registry.create, "n", "MyUniqe").message
    assert error_of(registry.create, "n", "Legacy").code == "no-prototype"


def store_registry(root, project):
    text = encode_project(project.settings, [encode_operators(project.operators)])
    write_files(root, {"build/registry.json": text})


def test_a_loaded_registry_finds_hooks_from_any_folder(registry_of, tmp_path):
    project = registry_of(UNIQUE + "    hooks: h.py", files={"MyUnique/h.py": HOOKS}).project
    store_registry(tmp_path, project)
    registry = Registry.load(tmp_path / "build/registry.json")

    op = instance(registry, "MyUnique", X)
    assert op.attrs["limit"] == 9
    assert op.infer()["y"].shape == (2,)

    refusal = error_of(op.set_input("x", TensorDesc([1, 1], "int32")).infer)
    assert (refusal.code, refusal.location) == ("not-flat", Location("operators/MyUnique/h.py", 8))
    crash = error_of(op.set_input("x", TensorDesc([1], "int32")).infer)
    assert (crash.code, crash.location.line) == ("hook-failed", 11)
    assert pickle.loads(pickle.dumps(crash)).location == crash.location


@pytest.mark.parametrize(
    ("source", "line"), [("x = 1\nimport nothing\n", 2), ("def infer(op): pass", 1)]
)
def test_a_broken_hooks_file(registry_of, source, line):
    registry = registry_of(UNIQUE + "    hooks: h.py", files={"MyUnique/h.py": source})
    error = error_of(registry.create, "n", "MyUnique")
    assert (error.code, error.location) == (
        "hook-failed",
        Location("operators/MyUnique/h.py", line),
    )


@pytest.mark.parametrize("content", [None, b"{", b'{"settings": 1}'])
def test_a_missing_or_damaged_registry_file(tmp_path, content):
    if content:
        (tmp_path / "registry.json").write_bytes(content)
    assert "doit registry" in error_of(Registry.load, tmp_path / "registry.json").message


def test_an_output_without_a_rule_needs_a_function_or_a_stated_shape(registry_of):
    registry = registry_of(UNIQUE)
    op = instance(registry, "MyUnique", X)
    assert str(error_of(op.infer)) == "operators/MyUnique/op.yaml:7:3: output y has no shape rule"
    assert op.tile("ascend910b").block_dim == 1
    assert op.set_output("y", shape=[2]).infer()["y"].shape == (2,)

    registry.register_infer_shape("MyUnique", lambda op: None)
    assert "did not set output y" in error_of(op.infer).message


def test_registered_functions(registry_of):
    registry = registry_of(UNIQUE)
    registry.register_infer_shape("MyUnique", lambda op: op.outputs.update(y=op.inputs["x"]))
    registry.register_infer_format(
        "MyUnique", lambda op: op.outputs.update(y=TensorDesc(op.outputs["y"].shape, "int32", "NC"))
    )
    registry.register_verify("MyUnique", lambda op: op.attrs["limit"] > 0)
    op = instance(registry, "MyUnique", X)
    assert op.infer()["y"] == TensorDesc([3], "int32", "NC")
    op.set_attr("limit", 0)
    assert {error_of(step).code for step in (op.verify, op.infer)} == {"check-failed"}
    assert error_of(op.tile, "ascend910b").code == "check-failed"


def test_a_creator_can_add_a_type(registry_of):
    registry = registry_of(UNIQUE)
    declared = msgspec.structs.replace(registry.operator("MyUnique"), type="Distinct")
    registry.register_creator(
        "Distinct", lambda name: registry.instantiate(name, declared).set_attr("limit", 1)
    )
    op = registry.create("n", "Distinct")
    assert (op.type, op.attrs) == ("Distinct", {"limit": 1})
    assert registry.op_types() == ["Distinct", "MyUnique"]


def test_the_default_maximum_binds_a_registered_tiling_function(registry_of):
    def tile(op, soc, compile_info):
        data = TilingData(bytes(op.attrs["limit"]))
        return msgspec.structs.replace(tile_declared(op, soc, compile_info), data=data)

    registry = registry_of(UNIQUE)
    registry.register_tiling("MyUnique", tile)
    op = instance(registry, "MyUnique", X, {"limit": 2048})
    assert len(op.tile("ascend910b").data.data) == 2048
    assert error_of(op.set_attr("limit", 2049).tile, "ascend910b").code == "tiling-too-large"


def test_the_python_in_the_manual_runs(tmp_path, monkeypatch):
    store_registry(tmp_path, load_project(REPOSITORY))
    monkeypatch.chdir(tmp_path)
    names = {}
    page = (REPOSITORY / "docs" / "registry.md").read_text()
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert (names["y"].shape, names["y"].ranges) == ((-1, 32), ((1, 8), (32, 32)))
    assert names["read"].outputs["value"].shape == (3, 5)


@pytest.mark.parametrize(
    ("provides", "refused"),
    [
        ("opdef", set()),
        ("tiling", {"tile"}),
        ("infer", {"infer"}),
        ("proto, infer", {"verify", "infer", "tile"}),
    ],
)
def test_rules_that_the_author_s_cpp_replaces_give_no_answer(registry_of, provides, refused):
    spec = f"""
        op: Own
        inputs: {{x: {{dtype: float16}}}}
        outputs: {{y: {{dtype: float16, shape: x.shape}}}}
        kernel: {{mode: ascendc, file: kernel.cpp, entry: run}}
        host: {{files: [host.cpp], provides: [{provides}]}}
        allow: [kernel-signature]
    """
    op = registry_of(spec, files={"Own/host.cpp": ""}).create("own", "Own")
    op.set_input("x", TensorDesc([4], "float16"))
    steps = {"verify": op.verify, "infer": op.infer, "tile": lambda: op.tile("ascend910b")}
    codes = {}
    for name, step in steps.items():
        try:
            step()
        except OperatorError as error:
            codes[name] = error.code
    assert codes == dict.fromkeys(refused, "host-code")
