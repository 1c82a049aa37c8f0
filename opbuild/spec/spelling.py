"""Respells the value of an information library setting as CANN's own libraries spell it.

A spelling that occurs in those libraries stays as it is, so that their INIs build back unchanged.
"""

from collections.abc import Callable
from functools import lru_cache

from opbuild.model.dtypes import DTYPES, canonical_dtype, info_library_dtype
from opbuild.model.formats import canonical_format

# Only here may commas and blanks be part of the value.
FREE_TEXT_KEYS = ("defaultValue", "initValue")

_FORMAT_KEYS = ("format", "unknownshape_format", "for_bin_format")
_BOOLEAN_KEYS = ("flag", "needCompile", "tuneformatSwitch", "virtual", "outputShapeDependOnCompute")
_CAPITALISED_BY_CANN = {"needCompile": "True", "dynamicShapeSupport": "False"}


@lru_cache(maxsize=8192)
def vendor_spelling(group: str, key: str, value: str) -> str:
    """Unknown words are left for the checks to report."""
    if key in FREE_TEXT_KEYS:
        return value
    respell = _speller(group, key, value)
    return ",".join([respell(word.strip()) for word in value.split(",")])


def _speller(group: str, key: str, value: str) -> Callable[[str], str]:
    if key in ("dtype", "for_bin_dtype"):
        return _aicore_dtype
    if key in _FORMAT_KEYS:
        return lambda word: canonical_format(word) or word
    if key == "type" and not group.startswith("attr"):
        return _aicpu_dtype
    if key in ("shape", "paramType"):
        return str.lower
    if value.lower() in ("true", "false"):
        if group == "opInfo":
            return str.capitalize
        is_cann_s_own = value == _CAPITALISED_BY_CANN.get(group if key == "flag" else key)
        if key in _BOOLEAN_KEYS and not is_cann_s_own:
            return str.lower
    return str


def _aicore_dtype(word: str) -> str:
    dtype = canonical_dtype(word)
    return word if dtype is None or word == "float" else info_library_dtype(dtype)


def _aicpu_dtype(word: str) -> str:
    dtype = canonical_dtype(word)
    # The AI CPU's own enumeration has this second name.
    return word if dtype is None or word == "DT_BFLOAT16" else DTYPES[dtype].ge_name
