"""ale-py's vector environment alone, on random actions. Its arguments are the number of environments and a game."""

import itertools
import sys

import numpy as np

from benchmarks.stopwatch import Stopwatch
from components.envs import Atari
from components.runtime.machine import usable_cores

if __name__ == "__main__":
    count, game = int(sys.argv[1]), sys.argv[2]
    games = Atari(game=game).build(count, 84, usable_cores()).emulator  # started just as a run starts it
    games.reset()
    actions = np.random.default_rng(0).integers(games.single_action_space.n, size=(1000, count))
    stopwatch = Stopwatch(0)
    for turn, row in enumerate(itertools.cycle(actions)):
        stopwatch.tick(turn * count)
        games.step(row)
