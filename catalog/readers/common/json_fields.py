"""Typed access to a tool's JSON, in which any value may be of any type."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from catalog.manifests.digests import digest_of_bytes
from catalog.manifests.errors import InputError, RepeatedKey, quoted
from catalog.manifests.schemas import REPEATED_KEY
from catalog.manifests.schemas.fields import MAX_INTEGER
from catalog.readers.common import json_text
from catalog.readers.common.spellings import Spellings

_MAX_TEXT, _MAX_DEPTH, _MAX_NUMBER = 1000, 8, 1e100
_PATH = re.compile(r"""(?<![\w.>)\]])(?:~?/|[A-Za-z]:[/\\])[^/\\'"]+[/\\][^'"]*""")
_IMPLEMENTATION_KEYS = {"implementation", "impl", "provider", "backend", "library", "lib", "framework", "xp"}
# A parameter named `module` is as often a layer under test as a library.
_ARRAY_LIBRARIES = {"numpy", "cupy", "torch", "jax", "jax.numpy", "tensorflow", "dask.array", "pandas", "cudf", "numba"}


def has_keys(head: str, *patterns: str) -> bool:
    """Whether each pattern names some key in this JSON text, which need not be whole."""
    return all(re.search(rf'"(?:{pattern})"\s*:', head) for pattern in patterns)


def fingerprint(text: str) -> str:
    return digest_of_bytes(text.encode(errors="replace"))[7:19]


def without_paths(text: str) -> str:
    """A path still tells two cases apart, without showing whose it is."""
    return _PATH.sub(lambda path: f"file-{fingerprint(path[0])}", text)


def split_implementation(parameters: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The implementation that some parameters name, and the others, which make the workload."""
    named = {
        key: value
        for key, value in sorted(parameters.items())
        if isinstance(value, str)
        and (key.lower() in _IMPLEMENTATION_KEYS or (key.lower() == "module" and value in _ARRAY_LIBRARIES))
    }
    return ", ".join(named.values()), {key: value for key, value in parameters.items() if key not in named}


def check_range(low: float | None, value: float, high: float | None, place: str) -> None:
    # A mean of equal floats can miss them in the last digit.
    slack = abs(value) * 1e-6
    if value > 0 and ((low is not None and value < low - slack) or (high is not None and value > high + slack)):
        raise InputError(f"{value} lies outside the minimum and maximum; check these three figures", place)


def _refusal(value: Any, wanted: str, place: str) -> InputError:
    if isinstance(value, RepeatedKey):
        return InputError(REPEATED_KEY, place)
    found = {type(None): "nothing", dict: "an object", list: "a list"}.get(type(value)) or quoted(value)
    return InputError(f"found {found}; give {wanted}", place)


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and len(value) <= _MAX_TEXT and not re.search("[\0\ud800-\udfff]", value)


def _plain(value: Any, place: str, depth: int = 0) -> Any:
    if _is_text(value):
        return without_paths(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, list) and depth < _MAX_DEPTH:
        return [_plain(item, place, depth + 1) for item in value]
    if isinstance(value, dict) and depth < _MAX_DEPTH:
        return {_plain(key, place): _plain(item, place, depth + 1) for key, item in value.items()}
    raise _refusal(value, "a number, short plain text, or a shallow list or object of them", place)


class Fields:
    """A JSON object. A null counts as left out, and a wrong type is an InputError that names the field."""

    def __init__(self, value: Any, place: str = "") -> None:
        if not isinstance(value, dict):
            raise _refusal(value, "an object, as the tool writes it", place)
        self.raw: dict[str, Any] = value
        self.place = place

    def __contains__(self, name: str) -> bool:
        return self.raw.get(name) is not None

    def __iter__(self) -> Iterator[str]:
        for name in self.raw:
            if not _is_text(name):
                raise _refusal(name, "a key of short plain text", self.place)
            yield name

    def place_of(self, name: str) -> str:
        return f"{self.place}.{name[:80]}".removeprefix(".")

    def refusal(self, name: str, wanted: str) -> InputError:
        return _refusal(self.raw.get(name), wanted, self.place_of(name))

    def child(self, name: str) -> "Fields":
        return Fields(self.raw[name] if name in self else {}, self.place_of(name))

    def items(self, name: str) -> list[Any]:
        if not isinstance(value := self.raw.get(name), list):
            raise self.refusal(name, "a list, as the tool writes it")
        return value

    def text(self, name: str) -> str:
        if not _is_text(value := self.raw.get(name)) or not str(value).strip():
            raise self.refusal(name, f"plain text of 1 to {_MAX_TEXT} characters")
        return unicodedata.normalize("NFC", " ".join(str(value).split()))

    def optional_text(self, name: str) -> str:
        return "" if self.raw.get(name) in (None, "") else self.text(name)

    def number(self, name: str) -> float:
        """Some tools write numbers as text, to keep every digit."""
        value: Any = self.raw.get(name)
        if isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d*)?([eE][+-]?\d+)?", value, re.ASCII):
            value = json_text.plain_number(float(value))
        if type(value) not in (int, float) or not abs(value) < _MAX_NUMBER:
            raise self.refusal(name, "a finite number such as 0.53")
        return value

    def optional_number(self, name: str) -> float | None:
        return self.number(name) if name in self else None

    def figure(self, name: str) -> float | None:
        """A side figure, for which an infinity or a NaN is an honest way to say that there is none."""
        value = self.raw.get(name)
        if isinstance(value, str | float) and str(value).lower().lstrip("+-") in ("nan", "inf", "infinity"):
            return None
        return value if isinstance(value, float) else self.optional_number(name)

    def integer(self, name: str, minimum: int = 0) -> int:
        value = self.number(name)
        if not isinstance(value, int) or not minimum <= value <= MAX_INTEGER:
            raise self.refusal(name, f"a whole number from {minimum} to {MAX_INTEGER}")
        return value

    def count(self, name: str) -> int | None:
        return self.integer(name, 1) if name in self else None

    def flag(self, name: str, default: bool | None = None) -> bool:
        if not isinstance(value := self.raw[name] if name in self else default, bool):
            raise self.refusal(name, "true or false")
        return value

    def moment(self, name: str) -> datetime | None:
        text = self.optional_text(name)
        try:
            return Spellings().moment(text) if text else None
        except InputError as error:
            raise error.at(self.place_of(name)) from None

    def plain(self, name: str) -> Any:
        """Any value, made fit to publish as a parameter."""
        return _plain(self.raw.get(name), self.place_of(name))

    def parameters(self) -> dict[str, Any]:
        return {name: self.plain(name) for name in self}
