"""One problem's entry in a `baseline_time_*.json` file, and the mode that the file's name gives."""

import math
import re
from dataclasses import dataclass
from typing import Any

from catalog.manifests.digests import Document
from catalog.manifests.errors import InputError, quoted
from catalog.readers.common import building


@dataclass(frozen=True)
class Mode:
    slug: str
    label: str
    interface: str

    @property
    def is_baseline(self) -> bool:
        return self == EAGER


EAGER = Mode("torch", "PyTorch eager", "torch_eager")


def mode_of(file_name: str) -> Mode | None:
    match = re.match(r"baseline_time_torch(?:_compile_([a-z]+)(?:_([a-z][a-z-]*[a-z]))?)?(?![a-z_])", file_name.lower())
    if not match or not match[1]:
        return EAGER if match else None
    parts = [part for part in match.groups() if part and part != "default"]
    slug = "-".join(["torch-compile", *parts])
    return Mode(slug, f"torch.compile ({', '.join(parts)})", slug.replace("-", "_"))


def result_of(entry: Any) -> tuple[Document, Document]:
    """The fields of a run's spec that hold its result, and the source's own figures."""
    if not isinstance(entry, dict):
        raise InputError(f"found {quoted(entry)}; give an object with mean, std, min, max and num_trials")
    mean, low, high = (building.nanoseconds(entry.get(name), "ms", name) for name in ("mean", "min", "max"))
    deviation = building.nanoseconds(entry.get("std"), "ms", "std", zero_allowed=True)
    trials = entry.get("num_trials")
    if type(trials) is not int or trials < 1:
        raise InputError(f"found {quoted(trials)}; give the number of timed calls", "num_trials")
    if not low <= mean <= high:
        raise InputError("the mean lies outside min and max; check these three figures", "mean")
    half_width = 1.96 * entry["std"] / math.sqrt(trials)
    bounds = [max(entry["mean"] - half_width, entry["min"]), entry["mean"] + half_width]
    confidence = [building.nanoseconds(bound, "ms", "std") for bound in bounds]
    latency = {"mean": mean, "minimum": low, "maximum": high, "confidence95": confidence}
    result = {
        "timing": {"primaryStatistic": "mean", "samples": trials, "latencyNs": latency},
        "measurements": [building.measurement("latency", "std", "ns", deviation)],
    }
    return result, {f"{name}_ms": entry[name] for name in ("mean", "std", "min", "max")}
