"""Takes a long random walk of edits, kills and concurrent runs, comparing with clean builds.

python -m benchmarks.random_walk [--steps 200] [--seed 0]
"""

import argparse
import tempfile

from tests.tasks.walk import Walk


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        walk = Walk(folder, arguments.seed)
        for number in range(1, arguments.steps + 1):
            print(f"{number:4} {walk.step()}", flush=True)
    print(f"all {arguments.steps} incremental builds equal the clean ones")


if __name__ == "__main__":
    main()
