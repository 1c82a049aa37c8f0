"""Times `opbuild verify-network` on all-MiniLM-L6-v2, and checks its embedding.

python benchmarks/minilm.py PROJECT MODEL.onnx [--tokens 32] [--soc SOC] [--repeats 3]

The model is onnx/model.onnx of Xenova/all-MiniLM-L6-v2 on Hugging Face. The embedding is compared
with that of an ordinary onnxruntime session on the whole model.
"""

import argparse
import ctypes
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime
from cpu_time import children_seconds

from opbuild.reports.networks.results import report_path

LEAST_COSINE = 0.9999
REQUIRED_TYPES = ("Softmax", "Erf", "Add")
PR_SET_CHILD_SUBREAPER = 36


def sentence(tokens: int) -> dict[str, np.ndarray]:
    """Random words between BERT's [CLS] and [SEP]."""
    words = np.random.default_rng(0).integers(2000, 30000, tokens - 2)
    ids = np.array([[101, *words, 102]], np.int64)
    return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}


def timed(command: list[str]) -> tuple[float, float]:
    """Wall and CPU seconds. The workers' server outlives the command, and is counted too."""
    before, started = children_seconds(), time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    wall = time.perf_counter() - started
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return wall, children_seconds() - before


def embedding(hidden: np.ndarray) -> np.ndarray:
    mean = hidden[0].astype(np.float64).mean(axis=0)
    return mean / np.linalg.norm(mean)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--tokens", type=int, default=32)
    parser.add_argument("--soc", default="ascend910b")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    feeds = sentence(arguments.tokens)
    with tempfile.TemporaryDirectory() as scratch:
        command = [str(Path(sys.executable).with_name("opbuild")), "verify-network"]
        command += [str(arguments.model), f"--project={arguments.project}"]
        command += [f"--soc={arguments.soc}", f"--save={scratch}/outputs.npz"]
        for name, array in feeds.items():
            np.save(f"{scratch}/{name}.npy", array)
            command.append(f"--input={name}={scratch}/{name}.npy")
        for repeat in range(arguments.repeats):
            wall, cpu = timed(command)
            print(f"run {repeat + 1}: {wall:.1f} s, {cpu:.1f} s of CPU")
        ours = np.load(f"{scratch}/outputs.npz")["last_hidden_state"]

    session = onnxruntime.InferenceSession(arguments.model, providers=["CPUExecutionProvider"])
    cosine = float(embedding(ours) @ embedding(session.run(["last_hidden_state"], feeds)[0]))
    report = json.loads((arguments.project / report_path(arguments.model.stem)).read_text())
    nodes = report["runs"][0]["nodes"]
    present = Counter(node["type"] for node in nodes)
    taken = Counter(node["type"] for node in nodes if node["taken"])
    print("taken:", ", ".join(f"{n} of {present[name]} {name}" for name, n in taken.items()))
    print(f"cosine of the embeddings: 1 - {1 - cosine:.1e}")
    return int(cosine < LEAST_COSINE or any(taken[n] < present[n] for n in REQUIRED_TYPES))


if __name__ == "__main__":
    sys.exit(main())
