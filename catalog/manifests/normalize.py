"""The only two rewrites that precede hashing: durations written as text, and an implementation's support lists."""

import re
from fractions import Fraction
from typing import Any

from catalog.manifests.digests import Document
from catalog.manifests.errors import InputError, quoted
from catalog.manifests.measurements import NANOSECONDS

_DURATION = re.compile(r"([0-9]{1,30}(?:\.[0-9]{1,30})?)\s?(ns|us|µs|ms|s)")


def convert_durations(document: Document) -> None:
    """Runs before validation, so nothing about the document's shape is assumed."""
    if document.get("kind") == "BenchmarkRun":
        latency = _section(document, "spec", "timing", "latencyNs")
        for name, value in latency.items():
            latency[name] = _in_nanoseconds(value, f"spec.timing.latencyNs.{name}")
    elif document.get("kind") == "BenchmarkProtocol":
        method = _section(document, "spec", "measurement")
        if "warmupDuration" in method:
            method["warmupDuration"] = _in_nanoseconds(method["warmupDuration"], "spec.measurement.warmupDuration")


def sort_support(implementation: Document) -> None:
    support = implementation["spec"]["support"]
    for name, values in support.items():
        # UTF-16 order, which is also how canonical JSON sorts keys.
        support[name] = sorted(set(values), key=lambda text: text.encode("utf-16-be", "surrogatepass"))


def _section(document: Any, *path: str) -> Document:
    for step in path:
        document = document.get(step) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def _in_nanoseconds(value: Any, field: str) -> Any:
    if isinstance(value, list):
        return [_in_nanoseconds(item, field) for item in value]
    if not isinstance(value, str):
        return value
    match = _DURATION.fullmatch(value)
    if not match:
        raise InputError(f'found {quoted(value)}; write whole nanoseconds, or a duration such as "0.008 ms"', field)
    nanoseconds = Fraction(match[1]) * NANOSECONDS[match[2].replace("µ", "u")]
    if nanoseconds.denominator != 1:
        raise InputError(f"{value} is not a whole number of nanoseconds; round it to one", field)
    return int(nanoseconds)
