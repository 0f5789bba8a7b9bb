"""A piece of work that any process can do, and how a worker does it."""

import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from components.lab.terminal import show_messages
from components.runtime.plan import PROCESS_BYTES
from components.runtime.session import RunFailed
from registry import Refusal

STOPPED = "it was stopped"


@dataclass(frozen=True, eq=False)
class Job:
    """`work` takes the device to use. Done a second time, it must carry on from wherever the first time ended."""

    name: str
    work: Callable[[str], None]
    steps: int
    cores: int = 1
    memory_bytes: int = PROCESS_BYTES
    device: str = "cpu"
    folder: Path | None = None
    """The run's folder, if the job is a run."""


type Ending = tuple[Job, str | None]
"""A job that has ended, and why it failed if it did."""


class Pool(Protocol):
    """Somewhere to run jobs."""

    cores: int

    def start(self, job: Job, log_file: Path) -> bool:
        """Start the job, or return False if there is no room for it now."""

    def wait(self, seconds: float) -> list[Ending]: ...

    def stop(self, job: Job) -> None:
        """Ask the job to checkpoint and end. `wait` tells when it has."""

    def close(self) -> None: ...


def perform(job: Job, log_file: Path, device: str) -> str | None:
    """Do the job in this process, with its output in `log_file`. Returns why it failed, if it did."""
    if not log_file.exists():
        return f"this worker cannot see {log_file}. Put --out on storage that every node mounts at the same path."
    with log_file.open("a", buffering=1, encoding="utf-8") as file, redirect_stdout(file), redirect_stderr(file):
        show_messages()
        try:
            job.work(device)
        except KeyboardInterrupt:
            return STOPPED
        except (Refusal, RunFailed) as error:
            print(f"error: {error}")
            return str(error)
        except Exception as error:
            traceback.print_exc()
            return f"{type(error).__name__}: {error}"
        finally:
            if wandb := sys.modules.get("wandb"):  # a worker ends without the exit hook that stops W&B's helper
                wandb.teardown()
    return None
