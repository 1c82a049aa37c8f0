"""Compares single TIK calls with recorded verdicts: accepted or rejected, and the bytes written.

The suite is a gzipped JSON list. Each case has an `api`, a `soc`, `tensors` with base64 data,
`args` in order, and either an `expected_error` or the `expected` tensors afterwards.
"""

import argparse
import base64
import gzip
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from opbuild.model.diagnostic import Finding
from opbuild.model.soc import ChipTable
from opbuild.sim import KernelError, Unsupported
from opbuild.sim.kernel import Array
from opbuild.sim.tbe import tik
from opbuild.sim.tbe.build_context import BuildContext, current_build

BLOCK_BYTES = 32
APPROXIMATE = 2e-3


def decoded(text: str, dtype: str) -> Array:
    return np.frombuffer(base64.b64decode(text), dtype).copy()


def argument(instance: tik.Tik, tensors: dict[str, tik.Tensor], value: Any) -> Any:
    if isinstance(value, list):
        return [argument(instance, tensors, item) for item in value]
    if not isinstance(value, dict):
        return value
    if "tensor" in value:
        return tensors[value["tensor"]][value["offset"] :]
    return instance.Scalar(value["scalar"], init_value=value["value"])


def run(case: dict[str, Any]) -> tuple[tuple[Finding, ...], dict[str, Array]]:
    """Every tensor lives in GM and is updated in place. Those for UB are copied in and out."""
    instance = tik.Tik()
    arrays, homes, tensors, copies = {}, {}, {}, []
    for name, spec in case["tensors"].items():
        dtype, shape = spec["dtype"], spec["shape"]
        arrays[name] = decoded(spec["data"], dtype) if spec.get("data") else np.zeros(shape, dtype)
        tensors[name] = homes[name] = instance.Tensor(dtype, shape, tik.scope_gm, f"{name}_gm")
        if spec["scope"] == "ub":
            tensors[name] = instance.Tensor(dtype, shape, tik.scope_ubuf, name)
            copies.append((tensors[name], homes[name], -(-arrays[name].nbytes // BLOCK_BYTES)))
    for tile, home, blocks in copies:
        instance.data_move(tile, home, 0, 1, blocks, 0, 0)
    getattr(instance, case["api"])(*argument(instance, tensors, list(case["args"].values())))
    for tile, home, blocks in copies:
        if tile.name != "work":
            instance.data_move(home, tile, 0, 1, blocks, 0, 0)
    instance.BuildCCE("case", list(homes.values()), [])
    data = list(arrays.values())
    return current_build.get().kernels[0].run(data, data).errors, arrays


def same_bytes(case: dict[str, Any], arrays: dict[str, Array]) -> bool:
    for name, text in case["expected"].items():
        expected, actual = decoded(text, arrays[name].dtype.name), arrays[name]
        if "approximate" in case["flags"]:
            if not np.allclose(actual, expected, APPROXIMATE, 0, equal_nan=True):
                return False
        elif actual.tobytes() != expected.tobytes():
            return False
    return True


def judge(case: dict[str, Any], chips: ChipTable) -> tuple[str, str]:
    chip = chips.find(case["soc"])
    assert chip is not None
    current_build.set(BuildContext(chip))
    try:
        errors, arrays = run(case)
    except KernelError as refused:
        errors, arrays = refused.findings, {}
    except Unsupported as unmodelled:
        return "unsupported", unmodelled.finding.message
    if case.get("expected_error"):
        return ("both reject", "") if errors else ("only we accept", case["expected_error"])
    if errors:
        return "only we reject", errors[0].message
    if not case.get("expected"):
        return "both accept, no bytes recorded", ""
    if same_bytes(case, arrays):
        return "both accept, same bytes", ""
    return "both accept, other bytes", ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("-k", "--filter", default="", help="a regular expression for case ids")
    options = parser.parse_args()
    cases = json.loads(gzip.decompress(options.suite.read_bytes()))
    chips, counts = ChipTable(), Counter[str]()
    for case in cases:
        if re.search(options.filter, case["id"]):
            verdict, detail = judge(case, chips)
            counts[verdict] += 1
            if not verdict.startswith("both") or verdict.endswith("other bytes"):
                print(f"{verdict:26}{case['id']:58}{detail}")
    for verdict, count in counts.most_common():
        print(f"{count:6} {verdict}")
    agreed = sum(count for verdict, count in counts.items() if verdict.startswith("both"))
    print(f"{agreed} of {counts.total()} verdicts agree ({agreed / counts.total():.1%})")


if __name__ == "__main__":
    main()
