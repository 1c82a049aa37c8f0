import pytest
from msgspec.structs import replace

from opbuild.cli.main import main
from opbuild.model.expression import Expression
from opbuild.model.operator import SocConfig
from opbuild.model.prototype import Attr, Check, Input, Output, Prototype
from tests.package.projects import HERE, build, config, operator, project

X, Y = Input("x", HERE), Output("y", HERE)
BIAS = Attr("bias", "float", HERE, required=False, default=0.5)
MODE = Attr("mode", "string", HERE, values=("a", "b"))
BASE = Prototype((X,), (Y,), (BIAS, MODE))
TRUE = {"flag": "true"}


@pytest.fixture
def diff(tmp_path, capsys):
    """The lines between the heading and the totals, once the exit status is seen to fit them."""

    def compare(old, new, **settings):
        before = build(tmp_path / "old", project(*old))
        after = build(tmp_path, project(*new, **settings))
        status = main(["diff", str(before), str(after)])
        lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()[1:-1]]
        assert status == any(line.startswith("breaking") for line in lines)
        return lines

    return compare


def tensors(dtype, format=None, **more):
    cells = {"dtype": dtype, **({"format": format} if format else {}), **more}
    return {"input0": {"name": "x", **cells}, "output0": {"name": "y", **cells}}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"inputs": ()}, "breaking Add: input x: removed"),
        ({"inputs": (Input("a", HERE),)}, "breaking Add: input x: position 0 is now a"),
        ({"inputs": (X, Input("z", HERE))}, "breaking Add: input z: added, required"),
        ({"inputs": (X, Input("z", HERE, "optional"))}, "compatible Add: input z: added, optional"),
        ({"inputs": (replace(X, kind="optional"),)}, "compatible Add: input x: was required, is"),
        ({"inputs": (replace(X, kind="dynamic"),)}, "breaking Add: input x: was required, is dyn"),
        ({"outputs": (replace(Y, alias="x"),)}, "breaking Add: output y: its memory is now input"),
        ({"attrs": (BIAS,)}, "breaking Add: attribute mode: removed"),
        ({"attrs": (MODE, BIAS)}, "breaking Add: attribute bias: moved from position 0 to 1"),
        ({"attrs": (replace(BIAS, default=1.0), MODE)}, "breaking Add: attribute bias: default"),
        ({"attrs": (replace(BIAS, type="int"), MODE)}, "breaking Add: attribute bias: type was"),
        ({"attrs": (replace(BIAS, required=True), MODE)}, "breaking Add: attribute bias: is now"),
        ({"attrs": (replace(BIAS, values=(0.5,)), MODE)}, "breaking Add: attribute bias: now all"),
        ({"attrs": (BIAS, replace(MODE, values=("a",)))}, "breaking Add: attribute mode: no long"),
        ({"attrs": (BIAS, replace(MODE, values=()))}, "compatible Add: attribute mode: now allows"),
        ({"attrs": (BIAS, replace(MODE, required=False, default="a"))}, "compatible Add: attribu"),
        ({"attrs": (BIAS, MODE, replace(BIAS, name="z"))}, "compatible Add: attribute z: added"),
        ({"attrs": (BIAS, MODE, replace(MODE, name="z"))}, "breaking Add: attribute z: added"),
        ({"checks": (Check(Expression("bias > 0", HERE), ""),)}, "review Add: verify: was `not"),
    ],
)
def test_prototype_changes(diff, fields, expected):
    lines = diff([operator(prototype=BASE)], [operator(prototype=replace(BASE, **fields))])
    assert lines[0].startswith(expected)
    assert {line.split()[0] for line in lines} == {expected.split()[0]}


def test_operators_socs_and_the_vendor(diff):
    sub, mul = (operator(config(f"{name}.py"), type=name) for name in ("Sub", "Mul"))
    old = operator(config(), config(soc="ascend310"), config(soc="ascend910"))
    new = operator(config(), config(soc="ascend310p"))
    assert diff([old, sub], [new, mul], vendor="apex") == [
        "breaking package: vendor: was acme, is apex; it installs beside the old",
        "breaking Add on ascend310, ascend910: support: removed",
        "compatible Add on ascend310p: support: added",
        "compatible Mul: operator: added",
        "breaking Sub: operator: removed",
    ]


def test_dtypes_are_compared_as_columns_in_any_order_or_spelling(diff):
    assert diff([operator()], [operator(config(**tensors("float32,float16", "ND,ND")))]) == []
    assert diff([operator()], [operator(config(**tensors("float16,int32", "ND,ND")))]) == [
        "breaking Add on ascend910b: x=float32/ND y=float32/ND: no longer supported",
        "compatible Add on ascend910b: x=int32/ND y=int32/ND: now supported",
    ]


def test_an_open_format_covers_a_listed_one(diff):
    listed, left_open = [operator()], [operator(config(**tensors("float16,float")))]
    assert {line.split()[0] for line in diff(listed, left_open)} == {"compatible"}
    assert {line.split()[0] for line in diff(left_open, listed)} == {"breaking"}


def test_dynamic_shapes(diff):
    def dynamic(format):
        groups = tensors("float16", "ND", unknownshape_format=format)
        return [operator(config(dynamicShapeSupport=TRUE, **groups))]

    assert diff(dynamic("ND"), [operator(config(**tensors("float16", "ND")))]) == [
        "breaking Add on ascend910b: dynamic shapes: no longer supported"
    ]
    assert diff(dynamic("ND"), dynamic("NCHW"))[0].endswith("supported with dynamic shapes")


def test_an_added_input_is_reported_once_and_keeps_the_columns(diff):
    extra = {"name": "z", "paramType": "optional", "dtype": "int32,int32", "format": "ND,ND"}
    longer = replace(BASE, inputs=(X, Input("z", HERE, "optional")))
    assert diff([operator(prototype=BASE)], [operator(config(input1=extra), prototype=longer)]) == [
        "compatible Add: input z: added, optional"
    ]


def test_operators_without_a_prototype_are_compared_by_their_entries(diff):
    def with_default(text):
        group = {"type": "bool", "paramType": "optional", "defaultValue": text}
        return [operator(config(attr={"list": "keep"}, attr_keep=group))]

    assert diff(with_default("False"), with_default("false")) == []
    assert diff(with_default("False"), with_default("true")) == [
        "breaking Add on ascend910b: attribute keep: default was False, is True"
    ]


def test_ai_cpu_dtypes(diff):
    def taking(types):
        return [operator(SocConfig("aicpu", HERE, {"input0": {"name": "x", "type": types}}))]

    assert diff(taking("DT_FLOAT,DT_INT8"), taking("DT_FLOAT")) == [
        "breaking Add on aicpu: x=int8: no longer supported"
    ]


def test_an_edited_kernel_is_no_interface_change(tmp_path, capsys):
    old, new = build(tmp_path), build(tmp_path, project(version="1.1"))
    assert main(["diff", "--files", str(old), str(new)]) == 0
    assert capsys.readouterr().out == (
        "acme 1.0 -> acme 1.1\n"
        "file        op_impl/ai_core/tbe/acme_impl/add.py\n"
        "0 breaking, 0 to review, 0 compatible; files that differ: 1\n"
    )


@pytest.mark.parametrize(
    ("kept_bytes", "message"), [(5, "not an installer made by opbuild"), (-5, "is damaged")]
)
def test_files_that_are_no_package(tmp_path, capsys, kept_bytes, message):
    good = build(tmp_path)
    (tmp_path / "bad.run").write_bytes(good.read_bytes()[:kept_bytes])
    assert main(["diff", str(good), str(tmp_path / "bad.run")]) == 1
    assert message in capsys.readouterr().err


def test_another_release_is_for_review(diff):
    [line] = diff([operator()], [operator()], cann=(9, 0))
    assert line.startswith("review")
    assert line.endswith("CANN release: was 8.1, is 9.0")
