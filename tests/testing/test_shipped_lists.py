"""TTK's csv files and ATK's case lists."""

import json

import pytest

from opbuild.model.diagnostic import Location
from opbuild.model.info import Cell
from opbuild.model.prototype import Attr, Input, Output, Prototype
from opbuild.model.tolerance import ShareTolerance
from opbuild.testing.shipped.atk import read_atk_file
from opbuild.testing.shipped.ttk import read_ttk_file

AT = Location("def.cpp")
PROTOTYPE = Prototype(
    inputs=(Input("xs", AT, "dynamic"), Input("axes", AT), Input("weight", AT, "optional")),
    outputs=(Output("ys", AT, "dynamic"),),
    attrs=(Attr("epsilon", "float", AT, False, 1.0), Attr("keep_dims", "bool", AT, False, False)),
)
HEADING = (
    "testcase_name,input_shapes,input_dtypes,attributes,input_data_ranges,"
    "precision_tolerances,absolute_precision,is_enabled\n"
)
ROW = (
    "one,\"(((2, 3), (4,)), (2,), None)\",\"(('fp16',), 'int64')\","
    "\"{'axes': [0, 1], 'keep_dims': 1}\",\"(((-1, 2), (-inf, 3, nan)),)\","
    '"((0.1, 0.2),)",1e-3,TRUE\n'
)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\n\n"])
def test_a_row_of_ttk(ending):
    [listed] = read_ttk_file("a.csv", (HEADING + ROW).replace("\n", ending), PROTOTYPE)
    case = listed.case
    first, second = case.inputs["xs"]
    assert (first.shape, first.range, second.mix) == ((2, 3), (-1, 2), ("-inf", "nan"))
    assert (case.inputs["axes"][0].numbers, "weight" in case.inputs) == ([0, 1], False)
    assert case.attrs == {"keep_dims": True}
    assert case.share_tolerances == {"ys": ShareTolerance(0.1, 1e-3, 0.2)}
    assert listed.input_cells == {"xs": Cell("float16", None), "axes": Cell("int64", None)}


def test_a_wrong_row_has_its_line_and_the_others_are_read():
    text = HEADING + ROW.replace("(4,))", "(4,)") + ROW.replace("TRUE", "0") + ROW
    wrong, off, right = read_ttk_file("a.csv", text, PROTOTYPE)
    assert (wrong.finding.code, wrong.finding.line) == ("bad-case", 2)
    assert (off.skipped, right.skipped) == ("is_enabled is off", None)


@pytest.mark.parametrize(
    ("text", "line"), [(HEADING.replace(",", ";"), 1), ("Cases\n" + HEADING + ROW, 2)]
)
def test_a_table_that_a_spreadsheet_saved_another_way_is_not_passed_over(text, line):
    [wrong] = read_ttk_file("a.csv", text, PROTOTYPE)
    assert (wrong.finding.code, wrong.finding.line) == ("bad-case", line)


def test_an_endless_dimension_is_a_bad_case():
    [wrong] = read_ttk_file("a.csv", HEADING + ROW.replace("(4,))", "(1e999,))"), PROTOTYPE)
    assert wrong.finding.code == "bad-case"


def tensor(name, dtype="fp32", kind="tensor", values=(0, 1)):
    return {"name": name, "type": kind, "dtype": dtype, "shape": [4], "range_values": values}


def attr(name, value, kind="attr"):
    return {"name": name, "type": kind, "dtype": "int", "range_values": value}


def read_atk(inputs, function="aclnnFoldV2", *, is_prepared=False):
    text = json.dumps([{"inputs": inputs}])
    file = f"atk_{function}.json"
    [listed] = read_atk_file(file, text, "Fold", PROTOTYPE, is_prepared=is_prepared)
    return listed


LIST = [tensor("self", kind="tensors"), tensor("self", kind="tensors")]
AXES = [attr("axes", 0, "attrs"), attr("axes", 2, "attrs")]


def test_arguments_of_aclnn_are_matched_by_name_and_then_by_position():
    listed = read_atk([LIST, AXES, tensor("weightOptional"), attr("eps", "1e-6"), tensor("out")])
    case = listed.case
    assert {name: len(data) for name, data in case.inputs.items()} == {
        "xs": 2,
        "axes": 1,
        "weight": 1,
    }
    assert (case.inputs["axes"][0].numbers, case.attrs) == ([0, 2], {"epsilon": 1e-6})
    assert case.output_shapes == {"ys": ((4,), (4,))}


@pytest.mark.parametrize(
    ("inputs", "function", "reason"),
    [
        ([LIST, AXES], "aclnnSum", "only aclnnSum's own code"),
        ([LIST], "aclnnFold", "own code gives axes"),
        ([LIST, AXES, tensor("a"), tensor("b")], "aclnnFold", "a tensor that the kernel does not"),
        ([LIST, AXES, attr("keepDims", "yes")], "aclnnFold", "keep_dims is bool"),
    ],
)
def test_a_case_that_only_the_aclnn_function_could_pass_on_is_skipped(inputs, function, reason):
    assert reason in read_atk(inputs, function).skipped


def test_a_function_of_another_name_with_just_the_same_arguments_is_tried():
    axes = tensor("axes", "int32")
    assert read_atk([LIST, axes], "aclnnSum").is_indirect
    assert not read_atk([LIST, axes]).is_indirect
    assert "own code" in read_atk([LIST, axes, attr("dim", 0)], "aclnnSum").skipped


def test_ranges_stay_off_ends_that_may_be_excluded():
    epsilon = attr("epsilon", [0, 0.5]) | {"dtype": "double"}
    case = read_atk([LIST, tensor("axes", "int32", values=(0, 16)), epsilon]).case
    assert (case.inputs["axes"][0].range, case.attrs) == ((0, 15), {"epsilon": 0.25})
    assert case.inputs["xs"][0].range == (0, 1)


def test_a_case_is_named_by_its_id():
    text = json.dumps([{"id": 98, "inputs": [LIST, AXES]}])
    [listed] = read_atk_file("atk_aclnnFold.json", text, "Fold", PROTOTYPE, is_prepared=False)
    assert listed.case.name == "aclnnFold-98"


def test_integers_that_an_executor_prepares_are_only_a_guess():
    indices = tensor("axes", "int32")
    assert read_atk([LIST, indices], is_prepared=True).has_guessed_data
    assert not read_atk([LIST, indices]).has_guessed_data
    assert not read_atk([LIST, AXES], is_prepared=True).has_guessed_data


def test_a_list_that_is_no_json_has_its_line():
    [wrong] = read_atk_file("atk_a.json", "[\n{,}]", "Fold", PROTOTYPE, is_prepared=False)
    assert (wrong.finding.code, wrong.finding.line) == ("bad-case", 2)
