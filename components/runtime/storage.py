"""Files of tensors and plain values: written whole or not at all, checked when read, and never able to run code."""

import os
import pickle
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from registry import Block, Refusal

FORMAT_VERSION = 1
PARTIAL = ".partial"


class Damaged(Exception):
    """A stored file cannot be read back as it was written."""


def check_version(version: object, path: Path) -> None:
    if version != FORMAT_VERSION:
        raise Refusal(
            f"{path} has format version {version}, and this release reads {FORMAT_VERSION}. Upgrade rl-recipes."
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that becomes `path` in one step, once it is safely on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + PARTIAL)
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def pack(value: Any, blocks: list[Block]) -> Any:
    """`value` in the types that `torch.load(weights_only=True)` accepts. Its `Block`s are added to `blocks`."""
    if isinstance(value, np.generic):
        return {"__scalar__": pack(np.array(value), blocks)}
    if value is None or type(value) in (bool, int, float, str) or isinstance(value, torch.Tensor):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return {"__array__": torch.from_numpy(np.require(value, requirements=["C", "W"]))}
    if isinstance(value, Block):
        blocks.append(value)
        return {"__block__": value.name}
    if isinstance(value, dict):
        return {_key(key): pack(each, blocks) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(pack(each, blocks) for each in value)
    raise Refusal(
        f"a part's state_dict() holds a {type(value).__name__}, which a checkpoint cannot store without code. "
        "Use tensors, numeric arrays, numbers, strings, lists and dicts."
    )


def _key(key: Any) -> Any:
    if type(key) is tuple:
        return tuple(map(_key, key))
    return key.item() if isinstance(key, np.generic) else key if type(key) is bytes else pack(key, [])


def unpack(value: Any, read_block: Callable[[str], Any] | None = None) -> Any:
    """The inverse of `pack`."""
    if isinstance(value, list | tuple):
        return type(value)(unpack(each, read_block) for each in value)
    if not isinstance(value, dict):
        return value
    if "__scalar__" in value:
        return unpack(value["__scalar__"])[()]
    if "__array__" in value:
        return value["__array__"].numpy()
    if "__block__" in value and read_block:
        return Block(value["__block__"], lambda: read_block(value["__block__"]))
    return {key: unpack(each, read_block) for key, each in value.items()}


def save(packed: dict[str, Any], path: Path) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        try:
            torch.save({"format_version": FORMAT_VERSION} | packed, file)
        except RuntimeError as error:  # torch buries the disk's error under one of its own
            raise error.__context__ if isinstance(error.__context__, OSError) else error from None


def verify(path: Path) -> None:
    """Check the CRC of each record in the file, which `torch.load` does not."""
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip() is None:
                return
        cause = "its checksum is wrong"
    except Exception as error:  # a damaged archive can fail in many ways
        cause = str(error)
    raise Damaged(f"{path} is damaged ({cause})")


def load(path: Path, verified: bool = False) -> dict[str, Any]:
    if not verified:
        verify(path)
    try:
        packed = torch.load(path, map_location="cpu", weights_only=True)
        version = packed["format_version"]
    except pickle.UnpicklingError, RuntimeError, KeyError, TypeError, IndexError:
        raise Damaged(
            f"{path} is damaged (it is not a file of ours that holds only tensors and plain values)"
        ) from None
    check_version(version, path)
    return packed
