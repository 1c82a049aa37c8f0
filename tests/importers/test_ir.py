import json
import re

import pytest

from opbuild.model.diagnostic import UserError
from tests.importers.sources import Imported


def imported_ir(tmp_path, inputs, attrs=()):
    output = {"name": "y", "type": "bool", "format": "ND"}
    data = [{"op": "ScaleOp", "input_desc": inputs, "output_desc": [output], "attr": list(attrs)}]
    return Imported(tmp_path, {"ir.json": "\ufeff" + json.dumps(data, indent=1)})


def test_single_items_repeat_and_groups_expand(tmp_path):
    inputs = [
        {"name": "x", "type": ["fp16", "float"], "format": "NCHW"},
        {"name": "axis", "param_type": "optional", "type": "IndexNumberType"},
    ]
    entry = imported_ir(tmp_path, inputs).entry("ascend910b")
    assert (entry["input0"]["dtype"], entry["input0"]["format"]) == ("float16,float32", "NCHW,NCHW")
    assert (entry["input1"]["dtype"], entry["input1"]["paramType"]) == ("int32,int64", "optional")


def test_the_mindspore_dialect_pairs_dtypes_with_layouts(tmp_path):
    inputs = [{"name": "x", "type": ["F16_5HD", "U8_Default", "BOOL_NHWC"]}]
    group = imported_ir(tmp_path, inputs).entry("ascend910b")["input0"]
    assert (group["dtype"], group["format"]) == ("float16,uint8,bool", "NC1HWC0,ND,NHWC")


def test_defaults_are_read_as_values_or_as_text(tmp_path):
    given = [
        ("int", 0),
        ("float", "1e-5"),
        ("listInt", "{1, 2}"),
        ("list_str", ["a,b"]),
        ("str", ""),
    ]
    attrs = [
        {"name": f"a{index}", "param_type": "optional", "type": kind, "default_value": default}
        for index, (kind, default) in enumerate(given)
    ]
    prototype = imported_ir(tmp_path, [], attrs).operators["ScaleOp"].prototype
    assert [attr.default for attr in prototype.attrs] == [0, 1e-5, [1, 2], ["a,b"], ""]


def test_all_mistakes_appear_at_their_lines(tmp_path):
    inputs = [
        {"name": "x", "type": ["fp16", "flot", "int8"]},
        {"name": "w", "param_type": "optinal", "type": ["fp16", "int8"]},
    ]
    with pytest.raises(UserError) as raised:
        imported_ir(tmp_path, inputs, [{"name": "a", "type": "int", "default_value": "x"}])
    assert re.findall(r"ir\.json:(\d+):\d+: (\S+):", str(raised.value)) == [
        ("9", "error[unknown-dtype]"),
        ("14", "error[column-count]"),
        ("15", "error[bad-value]"),
        ("33", "error[attr-type]"),
    ]
