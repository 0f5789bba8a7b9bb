"""What a dataclass says about each of its settings: type, range, default and help."""

import ast
import dataclasses
import inspect
import itertools
import math
import textwrap
import typing
from dataclasses import dataclass
from functools import cache, reduce
from typing import Annotated, Any

from registry.component import Component


@dataclass(frozen=True)
class Range:
    """The values that a numeric setting allows, as in `Annotated[int, Range(1, 64)]`."""

    low: float = -math.inf
    high: float = math.inf
    above: bool = False
    """Leave out `low` itself."""

    def __contains__(self, value: float) -> bool:
        return (value > self.low if self.above else value >= self.low) and value <= self.high

    def within(self, other: Range) -> Range:
        """The values that both allow."""
        low, above = max((self.low, self.above), (other.low, other.above))
        return Range(low, min(self.high, other.high), above)

    def __str__(self) -> str:
        low = f"{'above' if self.above else 'at least'} {self.low:,}" if self.low > -math.inf else ""
        high = f"at most {self.high:,}" if self.high < math.inf else ""
        return " and ".join(filter(None, [low, high]))


MOST_STEPS = 10**12
Count = Annotated[int, Range(0, MOST_STEPS)]
PositiveCount = Annotated[int, Range(1, MOST_STEPS)]
Fraction = Annotated[float, Range(0, 1)]
Positive = Annotated[float, Range(0, above=True)]
NonNegative = Annotated[float, Range(0)]


@dataclass(frozen=True)
class Setting:
    """One field of a part or a recipe."""

    field: dataclasses.Field[Any]
    kinds: tuple[Any, ...]
    """The members of the field's type, which may be a union."""
    range: Range

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def default(self) -> Any:
        """The default, or `dataclasses.MISSING`."""
        factory = self.field.default_factory
        return self.field.default if factory is dataclasses.MISSING else factory()

    @property
    def role(self) -> type[Component] | None:
        """The role whose parts can fill this field, if it is a slot."""
        return next((kind for kind in self.kinds if inspect.isclass(kind) and issubclass(kind, Component)), None)


def settings_of(cls: type) -> dict[str, Setting]:
    """The settings of a dataclass, by name."""
    return _settings_of(cls)


@cache
def _settings_of(cls: type) -> dict[str, Setting]:
    hints = typing.get_type_hints(cls, include_extras=True)
    settings = {}
    for field in dataclasses.fields(cls):
        members = _members(hints[field.name])
        kinds = tuple(each for each in members if not isinstance(each, Range))
        limits = reduce(Range.within, (each for each in members if isinstance(each, Range)), Range())
        settings[field.name] = Setting(field, kinds, limits)
    return settings


def _members(hint: Any) -> list[Any]:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if isinstance(alias := origin or hint, typing.TypeAliasType):
        return _members(alias.__value__[arguments] if arguments else alias.__value__)
    if origin in (tuple, list) and arguments and isinstance(arguments[0], typing.TypeAliasType):
        return [origin[arguments[0].__value__, *arguments[1:]]]
    if origin is Annotated:
        return _members(arguments[0]) + [each for each in arguments[1:] if isinstance(each, Range)]
    if origin is typing.Union:
        return [member for argument in arguments for member in _members(argument)]
    return [hint]


def help_of(cls: type, name: str) -> str:
    """The docstring under the field `name`, from the nearest class that has one."""
    return next((_field_docs(base)[name] for base in cls.__mro__ if name in _field_docs(base)), "")


def summary_of(thing: object) -> str:
    """The first line of a class's or module's docstring."""
    return (thing.__doc__ or "").strip().partition("\n")[0]


@cache
def _field_docs(cls: type) -> dict[str, str]:
    if not dataclasses.is_dataclass(cls):
        return {}
    try:
        body = ast.parse(textwrap.dedent(inspect.getsource(cls))).body[0].body  # type: ignore[attr-defined]
    except OSError, TypeError:  # typed at a prompt, so it has no source
        return {}
    return {
        ast.unparse(field.target): " ".join(str(after.value.value).split())
        for field, after in itertools.pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr) and isinstance(after.value, ast.Constant)
    }
