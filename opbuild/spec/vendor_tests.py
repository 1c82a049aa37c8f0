"""Recognises the test files of the vendor's tools, OpUT and msopst."""

import re

# Both are matched against the name in lower case.
OPUT_FILES = "test_*_impl.py"
MSOPST_FILES = "*.json"

_CASE_KEY = re.compile(rb"case_name|\bshape\W{0,3}\s*:")
_ADDS_CASE = re.compile(rb"\.add_\w*(case|test_func)\w*\(")


def looks_like_msopst(content: bytes) -> bool:
    """msopgen's IR has tensors but no shapes, and msopst's report quotes whole cases."""
    plain = content.replace(b"\0", b"").lower()
    has_operator = any(key in plain for key in (b'"op"', b"input_desc", b"output_desc"))
    return has_operator and b"report_list" not in plain and bool(_CASE_KEY.search(plain))


def looks_like_oput(content: bytes) -> bool:
    return b"op_test_frame" in content and bool(_ADDS_CASE.search(content))
