"""A recipe as flat dotted keys, and back: the one form that flags, config.json and sweeps share."""

import dataclasses
import re
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, is_dataclass
from typing import Any, NamedTuple

from registry import names, values
from registry.component import Component, find, registered
from registry.context import Clock
from registry.errors import Refusal
from registry.fields import MOST_STEPS, Setting, settings_of
from registry.roles import Schedule


class Entry(NamedTuple):
    """One setting in a tree of them."""

    key: str
    value: Any
    setting: Setting
    owner: type


def walk(node: Any, prefix: str = "") -> Iterator[Entry]:
    """Every setting under a recipe or part, each slot before its own settings."""
    for name, setting in settings_of(type(node)).items():
        value = getattr(node, name)
        yield Entry(prefix + name, value, setting, type(node))
        if is_dataclass(value):
            yield from walk(value, f"{prefix}{name}.")


def parts_of(node: Any) -> dict[str, Component]:
    """Every part under a recipe, by its dotted slot."""
    return {entry.key: entry.value for entry in walk(node) if isinstance(entry.value, Component)}


def flatten(node: Any) -> dict[str, Any]:
    """Every setting by its dotted key. A slot's value is the name of its part."""
    return {
        key: type(value).__name__ if isinstance(value, Component) else value
        for key, value, _, _ in walk(node)
        if isinstance(value, Component) or not is_dataclass(value)
    }


def completed(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Flat settings from an earlier release, with the default of each plain setting that a part has gained since."""
    parts = {cls.__name__: cls for cls in registered()}
    gained = {
        f"{slot}.{name}": setting.default
        for slot, part in stored.items()
        if isinstance(part, str) and part in parts
        for name, setting in settings_of(parts[part]).items()
        if setting.default is not MISSING and not is_dataclass(setting.default)
    }
    return {**stored} | {key: value for key, value in gained.items() if key not in stored}


def canonical(key: str) -> str:
    """A key as we spell it: lower case, with underscores."""
    return key.strip().lower().replace("-", "_")


def configure[T](node: T, changes: Mapping[str, Any]) -> T:
    """A recipe or part with `changes` made, and every setting converted and checked. Reports all faults at once."""
    return _Builder(changes).finish(type(node), node)


def restore[T](cls: type[T], settings: Mapping[str, Any], modules: Mapping[str, str] | None = None) -> T:
    """The recipe or part that `flatten` described. `modules` says, by slot, where each part was defined."""
    return _Builder(settings, modules).finish(cls, None)


class _Builder:
    def __init__(self, changes: Mapping[str, Any], modules: Mapping[str, str] | None = None) -> None:
        self.changes = {canonical(key): value for key, value in changes.items()}
        self.modules = modules or {}
        self.faults: list[str] = []
        self.seen: dict[str, Setting] = {}
        self.broken: list[str] = []  # slots whose part is unknown, so that their keys cannot be judged

    def finish[T](self, cls: type[T], old: Any) -> T:
        node = self.build(cls, old, "")
        self.faults += [self.unknown(key) for key in self.changes if not key.startswith(tuple(self.broken))]
        if self.faults:
            raise Refusal(*self.faults)
        return node

    def build(self, cls: type, old: Any, prefix: str) -> Any:
        faults_before = len(self.faults)
        old_settings = settings_of(type(old)) if is_dataclass(old) else {}
        fields = {}
        for name, setting in settings_of(cls).items():
            # A swapped-in part keeps the settings that it shares, through a base class, with the part it replaces.
            shared = name in old_settings and old_settings[name].field is setting.field
            fields[name] = self.value(prefix + name.lower(), setting, getattr(old, name) if shared else setting.default)
        if len(self.faults) > faults_before:
            return None
        try:
            node = cls(**fields)
            return node.settle() if isinstance(node, Component) else node
        except Refusal as refusal:
            self.faults += refusal.faults
            return None

    def value(self, key: str, setting: Setting, old: Any) -> Any:
        self.seen[key] = setting
        value = old if _is_group(setting) else self.changes.pop(key, old)
        if value is MISSING:
            self.faults.append(f"--{key} has no default. Give it {values.describe(setting.kinds)}.")
            return None
        if is_dataclass(value) and any(kind is setting.role or kind is type(value) for kind in setting.kinds):
            return self.part(key, setting, value if isinstance(value, type) else type(value), value)
        try:
            converted = values.convert(value, setting.kinds)
        except ValueError:
            if setting.role and isinstance(value, str) and re.match(r"(?i)(?!nan$|inf)[a-z]", value):
                return self.named_part(key, setting, value, old)
            takes = values.describe(setting.kinds)
            fault = f"needs a value: {takes}" if value is True else f"takes {takes}, not {value!r}"  # a bare flag
            self.faults.append(f"--{key} {fault}.")
            return None
        if isinstance(converted, int | float) and converted not in setting.range:
            self.faults.append(f"--{key} must be {setting.range}, not {value}.")
        return converted

    def named_part(self, key: str, setting: Setting, name: str, old: Any) -> Any:
        assert setting.role is not None
        try:
            same = isinstance(old, Component) and names.match(name, [type(old).__name__])
            cls = type(old) if same else find(setting.role, name, self.modules.get(key))
        except Refusal as refusal:
            self.faults.append(f"--{key}: {refusal}")
            self.broken.append(f"{key}.")
            return None
        return self.part(key, setting, cls, old)

    def part(self, key: str, setting: Setting, cls: type, old: Any) -> Any:
        if setting.role and not issubclass(cls, setting.role):
            self.faults.append(f"{key} needs a {setting.role.__name__} part, and {cls.__name__} is not one.")
            return None
        if isinstance(old, int | float) and "start" in settings_of(cls):  # a schedule begins at the number it replaces
            self.changes.setdefault(f"{key}.start", old)
        node = self.build(cls, None if isinstance(old, type) else old, f"{key}.")
        if isinstance(node, Schedule):
            ends = (node(Clock(MOST_STEPS, step)) for step in (0, MOST_STEPS))
            self.faults += [
                f"--{key} must stay {setting.range}, but its schedule reaches {end}."
                for end in ends
                if end not in setting.range
            ]
        return node

    def unknown(self, key: str) -> str:
        slot, _, name = key.rpartition(".")
        role = self.seen[slot].role if slot in self.seen else None
        owners = [cls.__name__ for cls in registered(role) if name in settings_of(cls)] if role else []
        if owners:
            return f"--{key} is not a setting of what now fills {slot}. It comes with --{slot}={' or '.join(owners)}."
        flags = [f"--{each}" for each, setting in self.seen.items() if not _is_group(setting)]
        if key in self.seen:
            return f"--{key} is a group of flags: {', '.join(each for each in flags if each.startswith(f'--{key}.'))}."
        return f"there is no flag --{key}. {names.hint(key, flags) or '--help lists the flags.'}"


def _is_group(setting: Setting) -> bool:
    return setting.role is None and dataclasses.is_dataclass(setting.kinds[0])
