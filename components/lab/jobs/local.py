"""Jobs as processes on this machine, within its cores, GPUs and memory."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import connection
from pathlib import Path
from typing import Any, NamedTuple

import torch

from components.lab.jobs.job import Ending, Job, perform
from components.lab.startup import start_fork_server
from components.runtime import machine
from registry import Refusal

ORPHAN_SECONDS = 120
"""How long the worker of a killed parent may take over its last checkpoint."""


@dataclass(frozen=True)
class Room:
    """What a machine has to share out."""

    cores: int
    memory_bytes: int
    gpus: int
    runs_per_gpu: int

    @classmethod
    def here(cls, runs_per_gpu: int) -> Room:
        return cls(machine.usable_cores(), machine.usable_memory_bytes(), torch.cuda.device_count(), runs_per_gpu)

    def check(self, job: Job) -> None:
        """Refuse a job that would not fit even alone."""
        machine.choose_device(job.device)
        if job.cores > self.cores:
            raise Refusal(f"--threads={job.cores} is more than the {self.cores} cores that we may use here. Lower it.")
        if job.memory_bytes > self.memory_bytes:
            raise Refusal(
                f"{job.name} needs up to {job.memory_bytes / 1e9:,.1f} GB, and this machine or container has "
                f"{self.memory_bytes / 1e9:,.1f} GB. Lower --replay.capacity, or the batch's or network's size."
            )

    def place(self, job: Job, placed: Iterable[tuple[Job, str]]) -> str | None:
        """The device for `job` beside the jobs already `placed` on theirs, or None if it must wait."""
        others = dict(placed)
        together = [job, *others]
        if (
            sum(each.cores for each in together) > self.cores
            or sum(each.memory_bytes for each in together) > self.memory_bytes
        ):
            return None
        if not self.gpus or job.device in ("cpu", "mps"):
            return job.device
        choices = [f"cuda:{index}" for index in range(self.gpus)] if job.device in ("auto", "cuda") else [job.device]
        load = list(others.values()).count
        emptiest = min(choices, key=load)
        return emptiest if load(emptiest) < self.runs_per_gpu else None

    def at_once(self, jobs: Iterable[Job]) -> int:
        """How many of `jobs` would start together."""
        placed: list[tuple[Job, str]] = []
        for job in jobs:
            if device := self.place(job, placed):
                placed.append((job, device))
        return len(placed)


class _Worker(NamedTuple):
    process: Any
    answers: connection.Connection
    device: str


class LocalPool:
    """Each job gets a new process, so it inherits nothing from the last and gives all its memory back."""

    def __init__(self, room: Room) -> None:
        self.room, self.cores = room, room.cores
        self.workers: dict[Job, _Worker] = {}
        # A fork of a server that has imported torch starts at once. But CUDA and macOS do not survive a fork.
        can_fork = sys.platform == "linux" and not room.gpus
        if can_fork:
            start_fork_server()
        self.context: Any = multiprocessing.get_context("forkserver" if can_fork else "spawn")

    def start(self, job: Job, log_file: Path) -> bool:
        self.room.check(job)
        device = self.room.place(job, ((each, worker.device) for each, worker in self.workers.items()))
        if device is None:
            return False
        answers, answering = self.context.Pipe(duplex=False)
        process = self.context.Process(target=_work, args=(job, log_file, device, dict(os.environ), answering))
        process.start()
        answering.close()
        self.workers[job] = _Worker(process, answers, device)
        return True

    def wait(self, seconds: float) -> list[Ending]:
        ready = connection.wait([worker.answers for worker in self.workers.values()], seconds)
        return [(job, self._reap(job)) for job, worker in list(self.workers.items()) if worker.answers in ready]

    def _reap(self, job: Job) -> str | None:
        process, answers, _ = self.workers.pop(job)
        try:
            with answers:
                return answers.recv()
        except EOFError:
            process.join()
            hint = " The system does that when memory runs out." * (process.exitcode == -signal.SIGKILL)
            return f"its process died with status {process.exitcode}.{hint}"
        finally:
            process.join()

    def stop(self, job: Job) -> None:
        self.workers[job].process.terminate()

    def close(self) -> None:
        for worker in self.workers.values():
            worker.process.kill()


def _work(job: Job, log_file: Path, device: str, environment: dict[str, str], answering: connection.Connection) -> None:
    os.environ.clear()  # the fork server's is as old as the server
    os.environ.update(environment)
    threading.Thread(target=_follow_parent, daemon=True).start()
    error = perform(job, log_file, device)
    with suppress(BrokenPipeError):
        answering.send(error)


def _follow_parent() -> None:
    """When the parent dies, however it dies, checkpoint and end."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(ORPHAN_SECONDS)
    os._exit(1)
