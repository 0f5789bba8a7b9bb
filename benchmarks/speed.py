"""Steps a second and peak memory, beside the peers on the same work, or beside the bare emulator where there is none.

The contenders are long-lived processes that take short turns. Start-up and warm-up are left out for all.
"""

import argparse
import statistics

import torch

from benchmarks.turns import Timing, race

type Programs = dict[str, tuple[str, ...]]
SB3: Programs = {"SB3": ("sb3",), "SB3 in processes": ("sb3", "processes")}
ON_GPU = torch.cuda.is_available()  # only our Stable-Baselines3 program moves there, so the other peers sit out
TIANSHOU: Programs = {} if ON_GPU else {"Tianshou": ("tianshou",)}
TORCHRL: Programs = {} if ON_GPU else {"TorchRL": ("torchrl",)}
PEERS = {
    "dqn": SB3 | TIANSHOU | TORCHRL,
    "a2c": SB3 | TORCHRL,
    "annealing_a2c": SB3,
    "ppo": SB3,
    "qr_dqn": SB3,
    **dict.fromkeys(["double_dqn", "dueling_dqn", "c51", "rainbow"], TIANSHOU),
}
BARE_ENVS = {"linear_q": 1, "random_policy": 16, "edm": 16, "evaluation": 16}
PLAYING = ("edm", "evaluation")
IN_BOTH_PRECISIONS = ("dqn", "a2c", "annealing_a2c")


def rivals(name: str, game: str) -> Programs:
    if name in BARE_ENVS:
        return {"the emulator": ("emulator", str(BARE_ENVS[name]), game)}
    algorithm = name.removeprefix("annealing_")
    return {peer: (module, algorithm, game, *more) for peer, (module, *more) in PEERS[name].items()}


def ratio(ours: Timing, theirs: Timing) -> str:
    """Turn by turn, since neighbouring turns meet the same machine."""
    each = [mine / other for mine, other in zip(ours.rates, theirs.rates, strict=True)]
    return f"{statistics.median(each):.2f} ({min(each):.2f} to {max(each):.2f})"


def compare(name: str, game: str, repeats: int, seconds: float) -> None:
    ours: Programs = {name: ("playing" if name in PLAYING else "ours", name, game)}
    if name in IN_BOTH_PRECISIONS:
        ours[f"{name}, fp32"] = ("ours", name, game, "precision=fp32")
    peers = rivals(name, game)
    if name == "evaluation":  # our turn is all 100 games, so the emulator gets one long turn too
        repeats, seconds = 1, repeats * seconds
    timings = race(ours | peers, repeats, seconds)
    fastest, *slower = sorted(peers, key=lambda peer: -timings[peer].median)
    best, others = timings[fastest], "; ".join(f"{peer} {timings[peer].median:,.0f}" for peer in slower)
    for label in ours:
        mine = timings[label]
        memory = f"{mine.peak_bytes / 1e6:,.0f} / {best.peak_bytes / 1e6:,.0f}"
        cells = [label, game, str(mine), f"{fastest} {best.median:,.0f}", ratio(mine, best), memory, others]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    known = [*filter(PEERS.get, PEERS), *BARE_ENVS]
    parser.add_argument("--recipes", nargs="+", choices=known, default=known)
    parser.add_argument("--games", nargs="+", default=["pong", "space_invaders", "seaquest"], help="ROM names")
    parser.add_argument("--repeats", type=int, default=5, help="turns for each contender")
    parser.add_argument("--seconds", type=float, default=1.0, help="the least length of a turn")
    options = parser.parse_args()
    print("| Ours | Game | Steps a second | Fastest rival | Ratio | Peak MB, ours / theirs | Other rivals |")
    print("|---|---|---|---|---|---|---|")
    for recipe in options.recipes:
        for rom in options.games:
            compare(recipe, rom, options.repeats, options.seconds)
