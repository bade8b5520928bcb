"""What pytest-benchmark writes with `--benchmark-json` or `--benchmark-save`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from catalog.manifests.bundle import Bundle
from catalog.manifests.errors import InputError
from catalog.readers.common import json_text
from catalog.readers.common.files import InputFile
from catalog.readers.common.hints import Hints
from catalog.readers.common.json_fields import (
    Fields,
    check_range,
    fingerprint,
    has_keys,
    split_implementation,
    without_paths,
)
from catalog.readers.common.results import Result, Row, Tool, bundle_of

NAME = "pytest-benchmark JSON"
TOOL = Tool("pytest-benchmark", "pytest-benchmark", "https://github.com/ionelmc/pytest-benchmark", "host_clock")
_WALL_CLOCKS = ("", "perf_counter", "time", "monotonic", "default_timer")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def recognizes(file: InputFile) -> bool:
    markers = [
        ("machine_info", "commit_info|python_implementation|benchmarks"),
        ("benchmarks", "fullname", "stats|params"),
    ]
    return any(has_keys(file.head, *keys) for keys in markers)


def read(file: InputFile, hints: Hints) -> Bundle:
    return bundle_of(TOOL, file, hints, _rows(file))


def _rows(file: InputFile) -> Iterator[Row]:
    document = Fields(json_text.single_object(file))
    hostname = document.child("machine_info").optional_text("node")
    shared = {"hostname": hostname, "observed_at": document.moment("datetime")}
    modules = defaultdict(set)
    for value in document.items("benchmarks"):
        with suppress(InputError):
            module, test = _names(Fields(value))
            modules[test].add(module)
    for index, value in enumerate(document.items("benchmarks")):
        yield f"{file.name}, benchmarks[{index}]", partial(_result, value, modules, shared)


def _names(row: Fields) -> tuple[str, str]:
    """The test's file, and its name with its class."""
    name = row.text("name").partition("[")[0]
    module, *scopes = row.optional_text("fullname").partition("[")[0].split("::")
    return module, ".".join([*(scope for scope in scopes[:-1] if scope != "()"), name.removeprefix("test_") or name])


def _readable(value: Any) -> Any:
    """What JSON cannot hold is written as its repr, in which a module has its path."""
    if not isinstance(value, str) or not (wrapped := re.fullmatch(r"UNSERIALIZABLE\[(.*)\]", value, re.DOTALL)):
        return value
    named = re.match(r"<(?:module|class) '([\w.]+)'|<function ([\w.]+) at ", wrapped[1])
    return named[1] or named[2] if named else wrapped[1]


def _case(row: Fields) -> tuple[str, dict[str, Any]]:
    stated = {name: _readable(value) for name, value in row.child("params").parameters().items()}
    implementation, parameters = split_implementation(stated)
    label = without_paths(row.text("name").partition("[")[2].removesuffix("]"))
    if _ADDRESS.search(implementation):
        implementation, parameters = "", stated
    text = json_text.stable(parameters)
    # An address changes with every run, and without it only the test's id tells two objects apart.
    if label and (not stated or _ADDRESS.search(text)):
        parameters = json_text.parse(_ADDRESS.sub("", text))
        parameters["test id"] = "-".join(part for part in label.split("-") if part not in implementation.split(", "))
    return implementation, parameters


def _result(value: Any, modules: dict[str, set[str]], shared: dict[str, Any]) -> Result:
    row = Fields(value)
    module, test = _names(row)
    if len(modules[test]) > 1:
        stem = re.split(r"[/\\]", module)[-1].removesuffix(".py")
        is_unique = sum(re.split(r"[/\\]", other)[-1] == f"{stem}.py" for other in modules[test]) == 1
        test = f"{stem}.{test}" if is_unique else f"{stem}-{fingerprint(module)}.{test}"
    implementation, parameters = _case(row)
    # A group is how this tool's users say that several tests compete.
    if not implementation and (group := row.plain("group")):
        test, implementation = str(group), test
    stats, timer = row.child("stats"), row.child("options").optional_text("timer").rpartition(".")[2]
    median, low, high = stats.number("median"), stats.optional_number("min"), stats.optional_number("max")
    check_range(low, median, high, "stats.median")
    return Result(
        test,
        implementation,
        parameters,
        value=median,
        value_field="stats.median",
        unit="s",
        statistic="median",
        samples=stats.count("rounds"),
        # A coarse clock can read 0 for one round.
        minimum=low or None,
        maximum=high,
        deviation=stats.figure("stddev"),
        timer="" if timer in _WALL_CLOCKS else timer,
        **shared,
    )
