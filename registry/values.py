"""Turning what people type, and what sweep agents send, into a setting's own type."""

import inspect
import json
import math
import numbers
import os
import re
import typing
from decimal import Decimal, InvalidOperation
from types import NoneType
from typing import Any, Literal

from registry import names
from registry.component import Component

_TRUTHS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_MULTIPLES = {"k": 10**3, "m": 10**6}
_WORDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text", NoneType: "none"}


def describe(kinds: tuple[Any, ...]) -> str:
    """What a setting of these kinds takes, in words."""
    return " or ".join(_describe(kind) for kind in kinds)


def _describe(kind: Any) -> str:
    origin = typing.get_origin(kind) or kind
    if origin is Literal:
        return " or ".join(map(str, typing.get_args(kind)))
    if origin in (tuple, list):
        return "a list such as 64,64"
    if origin is dict:
        return "a JSON object"
    if inspect.isclass(kind) and issubclass(kind, Component):
        return f"the name of a part in the role {kind.__name__}"
    return _WORDS.get(kind, f"{kind}, which no flag can spell (declare it as int, float, bool, str, tuple or dict)")


def convert(value: Any, kinds: tuple[Any, ...]) -> Any:
    """`value` as the first of `kinds` that it can be. Raises `ValueError` if there is none."""
    if NoneType in kinds and (value is None or str(value).strip().lower() in ("none", "null")):
        return None
    for kind in kinds:
        try:
            return _convert(value, kind)
        except ValueError, TypeError, KeyError:
            continue
    raise ValueError(value)


def _convert(value: Any, kind: Any) -> Any:
    origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
    if kind is bool:
        return _TRUTHS[str(value).strip().lower()]
    if kind is float:
        return float(_number(value))
    if kind is int and (number := _number(value)) == number.to_integral_value():
        return int(number)
    if kind is str:
        return os.fspath(value)
    if origin is Literal:
        return {names.squash(str(choice)): choice for choice in arguments}[names.squash(str(value))]
    if origin in (tuple, list):
        items = re.findall(r"[^\s,()\[\]'\"]+", value) if isinstance(value, str) else value
        return origin(convert(item, arguments[:1] or (int, float, str)) for item in items)
    if origin is dict:
        return dict(json.loads(value if isinstance(value, str) else json.dumps(value)))
    raise ValueError(value)


def _number(value: Any) -> Decimal:
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real):
        raise ValueError(value)
    text = str(value).strip().lower().replace("−", "-")
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text):
        text = text.replace(",", "")
    multiple = _MULTIPLES.get(text[-1:])
    try:
        number = Decimal(text[:-1]) * multiple if multiple else Decimal(text)
    except InvalidOperation, ArithmeticError:
        raise ValueError(value) from None
    if not math.isfinite(number):
        raise ValueError(value)
    return number
