"""Google Benchmark's JSON. A benchmark's repetitions and their aggregates are one run."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from catalog.manifests.bundle import Bundle, Problem
from catalog.manifests.errors import InputError
from catalog.manifests.measurements import NANOSECONDS
from catalog.manifests.schemas import BAD_TIME
from catalog.readers.common import json_text
from catalog.readers.common.files import InputFile
from catalog.readers.common.hints import Hints
from catalog.readers.common.json_fields import Fields, has_keys, split_implementation, without_paths
from catalog.readers.common.results import Result, Row, Skipped, Tool, bundle_of

NAME = "Google Benchmark JSON"
TOOL = Tool("google-benchmark", "Google Benchmark", "https://github.com/google/benchmark", "host_clock")
_AGGREGATES = ("mean", "median", "stddev", "cv")
# These parts of a name say how it was timed, not what.
_CONTROL = re.compile(r"(min_time|min_warmup_time|iterations|repeats):.*|(manual|real|process)_time")
# Each row, with the aggregate that it holds, if any.
Rows = list[tuple[str, Fields]]


def recognizes(file: InputFile) -> bool:
    markers = [("context", "mhz_per_cpu|library_build_type"), ("benchmarks", "real_time|error_occurred")]
    return any(has_keys(file.head, *keys) for keys in markers)


def read(file: InputFile, hints: Hints) -> Bundle:
    document = Fields(json_text.single_object(file))
    named = []
    for index, value in enumerate(document.items("benchmarks")):
        try:
            row = Fields(value, f"benchmarks[{index}]")
            stated = [row.optional_text(field) for field in ("run_type", "run_name", "aggregate_name")]
            named.append((row.text("name"), stated, row.optional_number("family_index"), row))
        except InputError as error:
            yield Problem.of(error, file.name)
    names = Counter(name for name, *_ in named)
    runs: dict[tuple[str, float | None], Rows] = {}
    for name, stated, family, row in named:
        run_name, aggregate = _run_of(name, names, *stated)
        runs.setdefault((run_name, family), []).append((aggregate, row))
    yield from bundle_of(TOOL, file, hints, _rows(file, hints, document.child("context"), runs))


def _run_of(name: str, names: Counter[str], run_type: str, run_name: str, aggregate: str) -> tuple[str, str]:
    base, _, suffix = name.rpartition("_")
    if run_type == "aggregate" or aggregate:
        return run_name or base or name, aggregate or suffix
    if run_type:
        return run_name or name, ""
    # Old files mark aggregates by a suffix alone, which a benchmark such as BM_row_mean has too.
    has_both = f"{base}_mean" in names and f"{base}_stddev" in names
    if suffix in _AGGREGATES:
        is_aggregate = has_both or names[base] > 1
    else:
        is_aggregate = suffix in ("BigO", "RMS") or (has_both and names[base] > 1 and names[name] == 1)
    return (base, suffix) if base and is_aggregate else (name, "")


def _rows(file: InputFile, hints: Hints, context: Fields, runs: dict[tuple[str, float | None], Rows]) -> Iterator[Row]:
    shared = {"hostname": context.optional_text("host_name"), "observed_at": context.moment("date")}
    for (name, _), rows in runs.items():
        yield f"{file.name}, {name}", partial(_result, without_paths(name), rows, hints, shared)


def _case(name: str) -> tuple[str, dict[str, Any]]:
    family, *parts = name.split("/")
    parameters: dict[str, Any] = {}
    for index, part in enumerate(part for part in parts if not _CONTROL.fullmatch(part)):
        pair = re.fullmatch(r"([^:]+):(?!:)(.*)", part)
        key, text = pair.groups() if pair else (f"arg{index}", part)
        while key in parameters:
            key += "_"
        parameters[key] = int(text) if re.fullmatch("0|-?[1-9][0-9]{0,14}", text) else text
    return family, parameters


def _result(name: str, rows: Rows, hints: Hints, shared: dict[str, Any]) -> Result:
    family, arguments = _case(name)
    implementation, parameters = split_implementation(arguments)
    timer = "manual" if "manual_time" in name.split("/")[1:] else ""
    result = Result(family, implementation, parameters, statistic="mean", timer=timer, external_id=name, **shared)
    if any(row.flag("error_occurred", False) for _, row in rows):
        result.status = "runtime_error"
        return result
    rows = [(kind, row) for kind, row in rows if kind not in ("BigO", "RMS") and not row.flag("skipped", False)]
    if not rows:
        raise Skipped("this is a skipped benchmark or a complexity fit, with no time of its own")
    aggregates = dict(rows)
    repetitions = [row for kind, row in rows if not kind]
    if not repetitions and "mean" not in aggregates:
        raise InputError("there is neither a repetition nor a mean; give the file as the benchmark wrote it")
    timed = repetitions or [aggregates[kind] for kind in ("mean", "stddev") if kind in aggregates]
    result.unit, result.value_field = _unit(timed, hints), timed[0].place_of("real_time")
    if not repetitions:
        result.value, result.samples = timed[0].number("real_time"), timed[0].count("repetitions")
        result.deviation = aggregates["stddev"].figure("real_time") if "stddev" in aggregates else None
        return result
    times = [row.number("real_time") for row in repetitions]
    if min(times) <= 0:
        raise InputError(f"found {min(times)}; {BAD_TIME}", timed[times.index(min(times))].place_of("real_time"))
    result.value, result.samples = statistics.mean(times), len(times)
    if len(times) > 1:
        result.minimum, result.maximum, result.deviation = min(times), max(times), statistics.stdev(times)
    return result


def _unit(rows: list[Fields], hints: Hints) -> str:
    unit = rows[0].optional_text("time_unit")
    if (unit or hints.unit or "ns") not in NANOSECONDS:
        raise rows[0].refusal("time_unit", "ns, us, ms or s")
    for row in rows:
        if row.optional_text("time_unit") != unit:
            raise row.refusal("time_unit", "every repetition the same unit")
    return unit
