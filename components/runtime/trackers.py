"""Mirroring a run to Weights & Biases. The folder is the record: nothing that goes wrong here stops a run."""

import json
import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from components.runtime.config import settings_in
from components.runtime.folder import RunFolder
from registry import Wandb

log = logging.getLogger("rl_recipes")
OBJECTIVE = "objective"
IDENTITY = "wandb.json"
CONNECT_SECONDS = 20.0
UPLOAD_SECONDS = 120.0
KILLED = 255  # the exit code that W&B shows as "killed" rather than "failed"


def mode_of(settings: Wandb) -> str:
    """Outside a sweep only the flag turns tracking on, so a stray WANDB_MODE sends nothing anywhere."""
    if settings.mode or not os.environ.get("WANDB_SWEEP_ID"):
        return settings.mode or "disabled"
    asked = os.environ.get("WANDB_MODE", "").lower()
    return {"offline": "offline", "dryrun": "offline", "disabled": "disabled"}.get(asked, "online")


def objective(summary: dict[str, Any]) -> float | None:
    """The one number that ranks a finished run: its final evaluation, or without one its last training games."""
    return summary["final"]["mean"] if summary.get("final") else summary.get("recent_score")


def final_metrics(summary: dict[str, Any]) -> dict[str, Any]:
    """What a finished run logs last. Local and hosted sweeps rank by the same names."""
    final = {f"final_{key}": value for key, value in (summary.get("final") or {}).items() if key != "scores"}
    value = objective(summary)
    return final | ({} if value is None else {OBJECTIVE: value})


class Tracker:
    """Does nothing, and imports nothing, unless the run asks for W&B."""

    def __init__(self, folder: RunFolder, settings: Wandb) -> None:
        self.folder, self.settings = folder, settings
        self.run: Any = None
        self.warned = False

    @contextmanager
    def tracking(self) -> Iterator[None]:
        """Keep the W&B run open for one sitting."""
        exit_code = 1
        try:
            if (mode := mode_of(self.settings)) != "disabled":
                with self._forgiving():
                    self._open(mode)
            yield
            exit_code = 0
        except KeyboardInterrupt:
            exit_code = KILLED
            raise
        finally:
            if self.run is not None:
                with self._forgiving():
                    self.run.finish(exit_code=exit_code)

    def log(self, row: dict[str, Any]) -> None:
        """`row` has our `step`. W&B's own counter would drop the rows that a resumed run repeats."""
        if self.run is not None:
            with self._forgiving():
                self.run.log(row)

    def video(self, step: int) -> None:
        if self.run is not None:
            import wandb

            with self._forgiving():
                self.run.log({"step": step, "video": wandb.Video(str(self.folder.video_path(step)), format="mp4")})

    def finish(self, summary: dict[str, Any]) -> None:
        """Log the final evaluation, the objective and the last weights."""
        if self.run is None:
            return
        import wandb

        step = summary["steps"]
        self.log({"step": step} | final_metrics(summary))
        with self._forgiving():
            about = {key: summary[key] for key in ("steps", "weights_sha256")}
            artifact = wandb.Artifact(f"weights-{self.run.id}", type="model", metadata=about)
            artifact.add_file(str(self.folder.weights_path(step)), "weights.pt", skip_cache=True, policy="immutable")
            self.run.log_artifact(artifact)

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self.warned:
                log.warning("W&B failed (%s). The run goes on, and its folder will be complete.", error)
            self.warned = True

    def _open(self, mode: str) -> None:
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # or even an offline run may report its errors
        import wandb

        if mode == "online":
            try:
                if not wandb.login(prompt=False, verify=False):
                    raise PermissionError("not logged in: run `wandb login`")
                self.run = self._init("online")
            except Exception as error:
                log.warning("W&B is out of reach (%s). Logging offline, for `wandb sync` to upload later.", error)
        if self.run is None:
            self.run = self._init("offline")
        self.folder.write_json(IDENTITY, {key: getattr(self.run, key) or None for key in ("id", "project", "entity")})
        self.run.define_metric("step")
        self.run.define_metric("*", step_metric="step")

    def _identity(self) -> dict[str, str | None]:
        """Which W&B run this is: the agent's, the one of an earlier sitting, or a new one."""
        if os.environ.get("WANDB_SWEEP_ID"):
            return {}
        if (stored := self.folder.path / IDENTITY).exists():
            return json.loads(stored.read_bytes())
        return {"id": secrets.token_hex(6), "project": self.settings.project, "entity": self.settings.entity}

    def _init(self, mode: str) -> Any:
        import wandb

        config, offline = self.folder.config(), mode == "offline"
        return wandb.init(
            **self._identity(),
            mode=mode,
            name=self.folder.path.resolve().name,
            dir=self.folder.path,
            config=settings_in(config) | {"recipe": config["recipe"]},
            allow_val_change=True,
            resume=None if offline else "allow",
            reinit="create_new",
            settings=wandb.Settings(
                console="off",
                init_timeout=CONNECT_SECONDS,
                finish_timeout=UPLOAD_SECONDS,
                **({"x_disable_stats": True, "x_disable_machine_info": True} if offline else {}),
            ),
        )
