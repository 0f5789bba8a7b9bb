"""A run's folder: where each file lies, who may write, and how the plain files are read."""

import itertools
import json
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from components.runtime import storage
from components.runtime.model import Weights
from registry import Refusal

LOCK = ".lock"
LOGS = ("episodes", "metrics")


class RunFolder:
    """Reading needs no lock, and works on a run that is still going."""

    def __init__(self, path: str | Path, made: Sequence[Path] = ()) -> None:
        self.path = Path(os.path.expanduser(path))  # noqa: PTH111  (leaves an unknown ~name as it is)
        self.made = list(made)  # folders that we created, innermost first

    @classmethod
    def fresh(cls, *words: str) -> RunFolder:
        """A new folder under runs/, distinct from any that another process makes at the same moment."""
        stem = re.sub(r"[^\w.-]+", "_", "-".join([*words, time.strftime("%Y%m%d-%H%M%S")]))
        paths = (Path("runs", stem if attempt == 1 else f"{stem}-{attempt}") for attempt in itertools.count(1))
        try:
            Path("runs").mkdir(exist_ok=True)
            while True:
                with suppress(FileExistsError):
                    (path := next(paths)).mkdir()
                    return cls(path, made=[path])
        except OSError as error:
            raise Refusal(f"cannot make a folder in runs/ ({error.strerror}). Choose one with --run_dir.") from None

    @property
    def holds_run(self) -> bool:
        return os.path.isfile(self.path / "config.json")  # noqa: PTH113  (false, not an error, for an impossible name)

    def check_unused(self) -> None:
        if self.holds_run:
            raise Refusal(f"{self.path} already holds a run. Continue it with --resume, or choose another --run_dir.")
        leftovers = {LOCK, "config.json" + storage.PARTIAL}  # of a run killed as it began
        if self.path.exists() and (self.path.is_file() or {each.name for each in self.path.iterdir()} - leftovers):
            raise Refusal(f"{self.path} is not an empty folder. Choose another --run_dir.")

    @contextmanager
    def writing(self, new: bool) -> Iterator[None]:
        """Be the folder's only writer. The system frees the lock however the process ends."""
        lock = FileLock(self.path / LOCK, timeout=0)
        try:
            if new:
                self.check_unused()
            self.made += [each for each in (self.path, *self.path.parents) if not os.path.lexists(each)]
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise Refusal(f"another process is writing to {self.path}. Stop it first, or use another folder.") from None
        except OSError as error:
            raise self._unwritable(error) from None
        try:
            if new:
                self.check_unused()
            yield
        finally:
            lock.release()

    def begin(self, config: dict[str, Any]) -> None:
        """Write config.json, which is what makes this folder a run."""
        try:
            self.write_json("config.json", config)
        except OSError as error:
            (self.path / LOCK).unlink(missing_ok=True)
            raise self._unwritable(error) from None

    def _unwritable(self, error: OSError) -> Refusal:
        for folder in self.made:
            with suppress(OSError):
                folder.rmdir()
        return Refusal(f"cannot write to {self.path} ({error.strerror}). Choose another folder.")

    def write_json(self, name: str, value: dict[str, Any]) -> None:
        with storage.replacing(self.path / name) as partial:
            partial.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")

    def read_json(self, name: str) -> dict[str, Any]:
        path = self.path / name
        try:
            value = dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise Refusal(f"{path} is damaged ({error}). Restore it from a copy.") from None
        storage.check_version(value.get("format_version"), path)
        return value

    def config(self) -> dict[str, Any]:
        if not self.holds_run:
            raise Refusal(f"{self.path} is not a run: it has no config.json. Name the run's own folder.")
        return self.read_json("config.json")

    def summary(self) -> dict[str, Any]:
        """Empty for a run killed before it wrote one."""
        return self.read_json("summary.json") if (self.path / "summary.json").exists() else {}

    def standing(self) -> dict[str, Any]:
        """The summary, or nothing if it is damaged: for a resume, which is about to write it anew."""
        try:
            return self.summary()
        except Refusal:
            return {}

    def rows(self, log: str) -> list[dict[str, Any]]:
        """The rows of episodes.jsonl or metrics.jsonl, without a last line that is still being written."""
        path = self.path / f"{log}.jsonl"
        lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
        try:
            return json.loads(b"[" + b",".join(line for line in lines if line.strip()) + b"]")
        except ValueError:
            raise Refusal(f"{path} is damaged: each line must be one JSON object. Restore it from a copy.") from None

    def weights_path(self, step: int) -> Path:
        return self.path / "weights" / f"step_{step:012d}.pt"

    def video_path(self, step: int) -> Path:
        return self.path / "videos" / f"step_{step:012d}.mp4"

    def by_step(self, subfolder: str) -> dict[int, Path]:
        """The files in weights/, videos/ or checkpoints/, in order of their step."""
        found = (
            re.fullmatch(r"step_(\d+)\.(?:pt|mp4)", each.name) for each in sorted(self.path.glob(f"{subfolder}/*"))
        )
        return {int(name[1]): self.path / subfolder / name[0] for name in found if name}

    def save_weights(self, step: int, weights: list[Weights]) -> None:
        storage.save({"step": step, "networks": weights}, self.weights_path(step))

    def load_weights(self, step: int) -> list[Weights]:
        try:
            return storage.load(self.weights_path(step))["networks"]
        except storage.Damaged as error:
            raise Refusal(f"{error}. Restore it from a copy, or use the weights of another step.") from None

    def forget_after(self, step: int) -> None:
        """Remove what was written after the checkpoint at `step`, since the run will write it again."""
        for subfolder in ("weights", "videos"):
            for later, path in self.by_step(subfolder).items():
                if later > step:
                    path.unlink()
        for path in self.path.rglob(f"*{storage.PARTIAL}"):
            path.unlink()
