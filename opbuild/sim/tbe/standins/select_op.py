"""`impl.util.util_select_op_base`: writes the answer of `op_select_format`."""

import json
from collections.abc import Iterable
from typing import Any

_Parameter = tuple[str, dict[str, str]]


def gen_param(
    classify: str,
    name: str,
    datatype: str,
    format: str,
    unknownshape_format: str | None = None,
    sub_format: str | None = None,
) -> _Parameter:
    column: dict[str, Any] = {
        "name": name,
        "dtype": datatype,
        "format": format,
        "unknownshape_format": unknownshape_format,
        "sub_format": sub_format,
    }
    return classify, {key: value for key, value in column.items() if value is not None}


def get_dynamic_param_in_json(param_desc_list: Iterable[_Parameter]) -> str:
    return json.dumps(dict(param_desc_list), indent=4)
