"""Starting quickly. Importing this loads no heavy library."""

import atexit
import gc
import importlib
import os
import signal
import sys


def freeze_loaded() -> None:
    """Never scan what is loaded by now for garbage, which would add over a second to the process's exit."""
    gc.freeze()
    atexit.register(_mute_native_code)


def _mute_native_code() -> None:
    """As the process ends, triton would list its frozen objects as leaks. Python's own messages still get out."""
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def load_for_good(*modules: str) -> None:
    """Import libraries whose objects live as long as the process."""
    gc.disable()
    try:
        for module in modules:
            importlib.import_module(module)
        freeze_loaded()
    finally:
        gc.enable()


def start_fork_server() -> None:
    """Start the process that local workers are forked from, if it is not running. It loads its libraries meanwhile."""
    if sys.platform != "linux":
        return
    from multiprocessing import forkserver

    forkserver.set_forkserver_preload(["components.lab.jobs.preload"])
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)  # inherited, so that Ctrl-C cannot break into the imports
    try:
        forkserver.ensure_running()
    finally:
        signal.signal(signal.SIGINT, before)
