"""A KernelBench `baseline_time_*.json` file without its problem modules."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from catalog.manifests.bundle import Bundle
from catalog.manifests.errors import InputError, quoted
from catalog.readers.common import building, json_text
from catalog.readers.common.files import InputFile
from catalog.readers.common.hints import Hints
from catalog.readers.common.json_fields import Fields, check_range
from catalog.readers.common.results import Result, Row, Skipped, Tool, bundle_of
from catalog.readers.kernelbench.problem import ProblemName
from catalog.readers.kernelbench.timings import Mode, mode_of

NAME = "KernelBench timing file"
TOOL = Tool(
    "kernelbench-timing-file", "KernelBench timing", "https://github.com/ScalingIntelligence/KernelBench", "cuda_events"
)
_ENTRY = re.compile(r'\.py"\s*:\s*(null|\{\s*"(mean|std|min|max|num_trials|hardware|device)")')


def recognizes(file: InputFile) -> bool:
    return bool(re.search(r'"level\d+"\s*:\s*\{', file.head) and _ENTRY.search(file.head))


def read(file: InputFile, hints: Hints) -> Bundle:
    return bundle_of(TOOL, file, hints, _rows(file, hints))


def _rows(file: InputFile, hints: Hints) -> Iterator[Row]:
    document, mode = Fields(json_text.single_object(file)), mode_of(file.path.name)
    for level, problems in [(level, document.child(level)) for level in document]:
        for name in problems:
            where = f"{file.name}, {level}, {name}"
            yield where, partial(_result, ProblemName(level, name), problems.raw[name], mode, hints)


def _result(name: ProblemName, value: Any, mode: Mode | None, hints: Hints) -> Result:
    if not re.fullmatch(r"level\d{1,3}", name.level):
        raise InputError(f"found {quoted(name.level)}; name the level as KernelBench does, such as level1")
    if not re.fullmatch(r"[^/\\]+\.py", name.file_name):
        raise InputError("this is no problem's name; give its file name alone, such as 19_ReLU.py")
    if value is None:
        raise Skipped("the problem was not timed")
    entry = Fields(value)
    result = Result(
        operation=f"{name.title} (level {name.level.removeprefix('level')})",
        implementation=mode.label if mode else "",
        # Sizes have changed under the same names, and only the module would tell which were timed.
        parameters={"problem": name.file_name, "revision": "unknown"},
        is_baseline=bool(mode and mode.is_baseline),
        gpu=entry.optional_text("hardware"),
        external_id=f"{mode.slug if mode else building.slug(hints.implementation)}/{name.level}/{name.file_name}",
    )
    return with_times(result, entry.number("mean"), "mean", entry)


def with_times(result: Result, mean: float, field: str, statistics: Fields) -> Result:
    """Both of KernelBench's files hold the same statistics."""
    result.value, result.value_field, result.unit, result.statistic = mean, field, "ms", "mean"
    result.minimum, result.maximum = low, high = statistics.optional_number("min"), statistics.optional_number("max")
    result.deviation, result.samples = statistics.optional_number("std"), statistics.count("num_trials")
    check_range(low, mean, high, field)
    return result
