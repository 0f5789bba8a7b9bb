"""Timing programs side by side. They take short turns with the machine, so that its drift slows them alike."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

import psutil

from benchmarks.stopwatch import MARK

type Variables = Mapping[str, str]
ENVIRONMENT = dict(os.environ)
"""As it was before anything imported `components`, whose OpenMP setting is not the peers' own."""


@dataclass
class Timing:
    rates: list[float] = field(default_factory=list)
    peak_bytes: int = 0

    @property
    def median(self) -> float:
        return statistics.median(self.rates)

    def __str__(self) -> str:
        return f"{self.median:,.0f} ({min(self.rates):,.0f} to {max(self.rates):,.0f})"


class _Contender:
    def __init__(self, variables: Variables, module: str, *arguments: str) -> None:
        self.timing, self.folder = Timing(), tempfile.TemporaryDirectory()
        self.process = subprocess.Popen(
            [sys.executable, "-m", f"benchmarks.contenders.{module}", *arguments],
            env={**ENVIRONMENT, **variables, "TMPDIR": self.folder.name},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def wait(self) -> float:
        said = []
        for line in self.process.stdout or ():
            if line.startswith(MARK):
                return float(line.removeprefix(MARK))
            said.append(line)
        sys.exit("".join(said))

    def take_turn(self, seconds: float) -> None:
        print(seconds, file=self.process.stdin, flush=True)
        self.timing.rates.append(self.wait())
        process = psutil.Process(self.process.pid)
        held = process.memory_info().rss + sum(each.memory_full_info().uss for each in process.children())
        self.timing.peak_bytes = max(self.timing.peak_bytes, held)

    def close(self) -> None:
        for each in psutil.Process(self.process.pid).children():
            each.kill()
        self.process.kill()
        self.process.wait()
        self.folder.cleanup()


def race(
    programs: Mapping[str, Sequence[str]], repeats: int, seconds: float, variables: Mapping[str, Variables] = {}
) -> dict[str, Timing]:
    """Each program is a module of `contenders` and its arguments. Memory is the most seen at the end of a turn."""
    with ExitStack() as stack:
        contenders = {
            name: stack.enter_context(closing(_Contender(variables.get(name, {}), *each)))
            for name, each in programs.items()
        }
        for contender in contenders.values():
            contender.wait()
        for contender in list(contenders.values()) * repeats:
            contender.take_turn(seconds)
        return {name: contender.timing for name, contender in contenders.items()}
