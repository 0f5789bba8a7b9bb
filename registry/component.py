"""The `@component` decorator and the table of registered parts."""

import inspect
import sys
from abc import ABC
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self, dataclass_transform

from registry import names
from registry.errors import Refusal

if TYPE_CHECKING:
    from registry.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class Component(ABC):  # noqa: B024  (each role has its own abstract methods)
    """A part: its fields are its settings, and its base class is its role."""

    reads: ClassVar[tuple[str, ...]] = ()
    writes: ClassVar[tuple[str, ...]] = ()

    def settle(self) -> Self:
        """This part with its settings in canonical form. Raises `Refusal` if they have none."""
        return self

    def faults(self, recipe: Recipe) -> Iterator[str]:
        """Reasons, beyond keys and ranges, why this part cannot work in `recipe`."""
        return iter(())


_registered: dict[tuple[str, str], type[Component]] = {}


@dataclass_transform(kw_only_default=True, frozen_default=True)
def component[C: Component](cls: type[C]) -> type[C]:
    """Make a frozen, keyword-only dataclass of `cls`, and register it under its role."""
    if not issubclass(cls, Component) or Component in cls.__bases__:
        raise TypeError(f"{cls.__name__} must derive from a role, such as registry.Exploration.")
    if inspect.isabstract(cls):
        raise TypeError(f"{cls.__name__} must define {', '.join(sorted(cls.__abstractmethods__))}.")
    cls = dataclass(frozen=True, kw_only=True)(cls)
    for declared in ("reads", "writes"):
        if isinstance(getattr(cls, declared), str) or declared in (field.name for field in fields(cls)):
            raise TypeError(f'Declare {cls.__name__}.{declared} as a tuple that is not a field: {declared} = ("q",)')
    _registered[module_of(cls), cls.__name__] = cls
    return cls


def module_name(name: str) -> str:
    """The name by which another process can import the loaded module `name`."""
    module = sys.modules.get(name)
    if name != "__main__" or module is None:
        return name
    if module.__spec__ is not None:
        return module.__spec__.name
    return Path(getattr(module, "__file__", name)).stem


def module_of(cls: type) -> str:
    """The importable name of the module that defines `cls`."""
    return module_name(cls.__module__)


def registered(role: type[Component] = Component) -> list[type[Component]]:
    """Every registered part of a role, in the order of definition."""
    return [cls for cls in _registered.values() if issubclass(cls, role)]


def is_registered(cls: type[Component]) -> bool:
    """True even of a class that a notebook has since defined again."""
    return (module_of(cls), cls.__name__) in _registered


def find(role: type[Component], name: str, module: str | None = None) -> type[Component]:
    """The part called `name`. Among namesakes, the one from `module` wins, then the latest defined."""
    parts = registered(role)
    found = [cls for cls in parts if names.squash(cls.__name__) == names.squash(name)]
    if not found:
        known = [cls.__name__ for cls in parts]
        raise Refusal(f"there is no {role.__name__.lower()} part called {name!r}. {names.hint(name, known)}")
    return sorted(found, key=lambda cls: module_of(cls) == module)[-1]
