"""Recognises the test files of the vendor's tools, OpUT, msopst and TTK."""

import re

from opbuild.spec.reading import Reading

# Both are matched against the name in lower case.
OPUT_FILES = "test_*_impl.py"
MSOPST_FILES = "*.json"
# These lie anywhere below the tests folder of an operator that is read in place.
TTK_FILES = "ttk_*.csv"
ATK_FILES = "atk_*.json"

_CASE_KEY = re.compile(rb"case_name|\bshape\W{0,3}\s*:")
_ADDS_CASE = re.compile(rb"\.add_\w*(case|test_func)\w*\(")
_TTK_GOLDEN = re.compile(rb"^(?:\xef\xbb\xbf)?__(?:golden|spec)__\b", re.MULTILINE)
_TTK_INPUT = re.compile(rb"^__input__\b|def customize_inputs\b", re.MULTILINE)


def looks_like_msopst(content: bytes) -> bool:
    """msopgen's IR has tensors but no shapes, and msopst's report quotes whole cases."""
    plain = content.replace(b"\0", b"").lower()
    has_operator = any(key in plain for key in (b'"op"', b"input_desc", b"output_desc"))
    return has_operator and b"report_list" not in plain and bool(_CASE_KEY.search(plain))


def looks_like_oput(content: bytes) -> bool:
    return b"op_test_frame" in content and bool(_ADDS_CASE.search(content))


def is_for_ttk(reading: Reading, file: str) -> bool:
    """Whether a golden.py names a function for the kernel in the way of the vendor's TTK."""
    return _has(reading, file, _TTK_GOLDEN)


def prepares_inputs(reading: Reading, file: str) -> bool:
    return _has(reading, file, _TTK_INPUT)


def _has(reading: Reading, file: str, pattern: re.Pattern[bytes]) -> bool:
    return reading.exists(file) and bool(pattern.search(reading.read_bytes(file) or b""))
