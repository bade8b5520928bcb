"""What nvbench writes with `--json`. A benchmark is an operation, and each of its states is a run."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from catalog.manifests.bundle import Bundle
from catalog.manifests.errors import InputError, quoted
from catalog.manifests.schemas.fields import MAX_INTEGER
from catalog.readers.common import json_text
from catalog.readers.common.files import InputFile
from catalog.readers.common.hints import Hints
from catalog.readers.common.json_fields import Fields, check_range, fingerprint, has_keys, split_implementation
from catalog.readers.common.results import Result, Row, Skipped, Tool, bundle_of

NAME = "nvbench JSON"
TOOL = Tool("nvbench", "nvbench", "https://github.com/NVIDIA/nvbench", "cuda_events", "Cold, isolated launches.")
_GPU = "nv/cold/time/gpu"
# Before version 1.0 of the format, summaries had names and no tags.
_TAGS = {
    "Average GPU Time (Cold)": f"{_GPU}/mean",
    "GPU Relative Standard Deviation (Cold)": f"{_GPU}/stdev/relative",
    "Number of Samples (Cold)": "nv/cold/sample_size",
}


def recognizes(file: InputFile) -> bool:
    markers = [("nvbench", "argv"), ("sm_version", "ptx_version"), ("benchmarks", "states", "axis_values|is_skipped")]
    return any(has_keys(file.head, *keys) for keys in markers)


def read(file: InputFile, hints: Hints) -> Bundle:
    return bundle_of(TOOL, file, hints, _rows(file))


def _rows(file: InputFile) -> Iterator[Row]:
    document = Fields(json_text.single_object(file))
    gpus: dict[int, str] = {}
    for index, value in enumerate(document.items("devices") if "devices" in document else []):
        device = Fields(value, f"devices[{index}]")
        if gpus.setdefault(device.integer("id"), device.text("name")) != device.text("name"):
            raise device.refusal("id", "each device an id of its own")
    rows: list[Row] = []
    for index, value in enumerate(document.items("benchmarks")):
        benchmark = Fields(value, f"benchmarks[{index}]")
        name, states = _operation(benchmark.text("name"), document), benchmark.raw.get("states")
        if "states" not in benchmark.raw or states is not None:
            for number, state in enumerate(states.values() if isinstance(states, dict) else benchmark.items("states")):
                rows.append((f"{file.name}, {benchmark.place}.states[{number}]", partial(_result, name, state, gpus)))
    yield from rows


def _operation(name: str, document: Fields) -> str:
    """CUB names every benchmark `base`, and leaves it to the program's name to say what is measured."""
    if name != "base" or "argv" not in document.child("meta"):
        return name
    program = Fields({"0": next(iter(document.child("meta").items("argv")), None)}, "meta.argv").text("0")
    return re.split(r"[/\\]", program)[-1].removesuffix(".exe").removesuffix(".base")


def _named(parent: Fields, field: str) -> dict[str, Fields]:
    """Versions differ on whether named things are a list or an object."""
    if field not in parent or isinstance(parent.raw[field], dict):
        children = parent.child(field)
        return {name: children.child(name) for name in children}
    named = {}
    for index, value in enumerate(parent.items(field)):
        item = Fields(value, f"{parent.place_of(field)}[{index}]")
        if (name := item.optional_text("tag") or item.text("name")) in named:
            raise InputError(f"{quoted(name)} is given twice; keep one", item.place)
        named[name] = item
    return named


def _holder(summary: Fields) -> Fields:
    for field in ("data", "values"):
        if field in summary:
            return _named(summary, field).get("value") or Fields({}, summary.place_of(field))
    return summary.child("value")


def _axis_value(axis: Fields) -> Any:
    value = axis.plain("value")
    if value is None:
        raise axis.refusal("value", "the axis's value")
    if axis.optional_text("type") not in ("int64", "float64"):
        return value
    number = axis.number("value")
    # Past this size a float would make neighbouring integers one.
    return number if abs(number) <= MAX_INTEGER else str(value)


def _result(name: str, value: Any, gpus: dict[int, str]) -> Result:
    state = Fields(value)
    skipped = state.flag("is_skipped", False)
    # nvbench records an exception as a skip.
    if skipped and not str(state.raw.get("skip_reason")).startswith("Unexpected error"):
        raise Skipped("the benchmark skipped this state")
    summaries = {_TAGS.get(tag, tag): summary for tag, summary in _named(state, "summaries").items()}
    if not skipped and f"{_GPU}/mean" not in summaries:
        if any(tag.startswith(("nv/cpu_only/", "nv/batch/")) for tag in summaries):
            raise Skipped("this state has only CPU or batch times, and no cold GPU time")
        raise InputError(f"there is no {_GPU}/mean; run the benchmark again with cold measurements", "summaries")
    device = state.integer("device")
    if gpus and device not in gpus:
        raise state.refusal("device", "the id of one of the file's devices")
    axes = {axis: _axis_value(fields) for axis, fields in _named(state, "axis_values").items()}
    implementation, parameters = split_implementation(axes)
    result = Result(name, implementation, parameters, statistic="mean", gpu=gpus.get(device, ""))
    result.external_id = f"{name[:200]}/device{device}/{fingerprint(json_text.stable(axes))}"
    if skipped:
        result.status = "runtime_error"
        return result

    def figure(tag: str) -> float | None:
        return _holder(summaries[tag]).figure("value") if tag in summaries else None

    result.value = mean = _holder(summaries[f"{_GPU}/mean"]).number("value")
    result.unit, result.value_field = "s", f"{_GPU}/mean"
    result.minimum, result.maximum = low, high = figure(f"{_GPU}/min"), figure(f"{_GPU}/max")
    check_range(low, mean, high, result.value_field)
    if (noise := figure(f"{_GPU}/stdev/relative")) is not None:
        result.deviation = noise * mean
    if size := summaries.get("nv/cold/sample_size"):
        result.samples = _holder(size).count("value")
    return result
