"""The parts, the runtime that runs any recipe of them, and the lab that works on runs."""

import os

# OpenMP reads this once, as torch loads. A thread that spins as it waits keeps a core from the emulator, or, when
# another program is busy, from the very thread that it waits for.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")
