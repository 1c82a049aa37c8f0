"""What the pool's tests run in workers."""

import ctypes
import gc
import os
from pathlib import Path


def perform(job):
    match job:
        case "segfault":
            ctypes.string_at(0)
        case "exit":
            os._exit(7)
        case "spin":
            while True:
                pass
        case "hoard":
            try:
                return len(bytearray(2**32))
            except MemoryError:
                return "refused"
        case "print":
            print("x" * 100_000, flush=True)
            os.write(2, b"the end")
        case "bug":
            raise KeyError("ours")
        case "collects":
            return gc.isenabled()
        case Path():
            return job.read_text()
    return job
