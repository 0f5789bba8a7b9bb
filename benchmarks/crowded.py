"""Steps a second for each OpenMP spin count, on an idle machine and beside a program that keeps one core busy."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from benchmarks.turns import race


@contextmanager
def busy_core() -> Iterator[None]:
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(10**6))"  # it ends even if we are killed
    with subprocess.Popen([sys.executable, "-c", spin]) as process:
        try:
            yield
        finally:
            process.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipes", nargs="+", default=["dqn", "a2c", "ppo", "quick", "linear_q"])
    parser.add_argument("--spins", nargs="+", default=["1000", "20000"], help="values of GOMP_SPINCOUNT")
    parser.add_argument("--repeats", type=int, default=7, help="turns of a second for each")
    options = parser.parse_args()
    variables = {spins: {"GOMP_SPINCOUNT": spins} for spins in options.spins}
    print("| Recipe | Machine |", " | ".join(options.spins), "|")
    for recipe in options.recipes:
        for label in ("idle", "one core busy"):
            with nullcontext() if label == "idle" else busy_core():
                timings = race(dict.fromkeys(options.spins, ("ours", recipe, "pong")), options.repeats, 1, variables)
            print("|", " | ".join([recipe, label, *map(str, timings.values())]), "|", flush=True)
