"""FlashInfer-Bench and SOL-ExecBench traces, which share a layout. Their logs are never published."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from catalog.manifests.bundle import Bundle
from catalog.manifests.digests import Document
from catalog.manifests.errors import InputError
from catalog.manifests.schemas.run import STATUSES
from catalog.readers.common import cases, json_text
from catalog.readers.common.files import InputFile
from catalog.readers.common.hints import Hints
from catalog.readers.common.json_fields import Fields, has_keys
from catalog.readers.common.results import Result, Row, Skipped, Tool, bundle_of
from catalog.readers.tools.flashinfer_workload import manifests_of, parameters_of

NAME = "FlashInfer-Bench or SOL-ExecBench traces"
TOOL = Tool("flashinfer-trace", "FlashInfer-Bench traces", "https://github.com/flashinfer-ai/flashinfer-bench")
_STATUSES = {status.upper(): status for status in STATUSES} | {"REWARD_HACK": "suspected_reward_hack"}
_ERRORS = {"max_absolute_error": "maximumAbsoluteError", "max_relative_error": "maximumRelativeError"}


def recognizes(file: InputFile) -> bool:
    return has_keys(file.head, "definition", "workload|evaluation", "axes|solution|status")


def is_definition(file: InputFile) -> bool:
    try:
        return has_keys(file.head, "name", "axes", "inputs", "outputs", "op_type|reference") and not has_keys(
            file.head, "workload|apiVersion"
        )
    except InputError:
        return False


def definitions_in(files: list[InputFile]) -> dict[str, Document]:
    """By name. A name that two files define differently has no definition, since either might be meant."""
    found: dict[str, list[Document]] = {}
    for file in filter(is_definition, files):
        with suppress(InputError):
            for _, value in _values(file):
                found.setdefault(Fields(value).text("name"), []).append(value)
    return {name: first for name, (first, *others) in found.items() if all(other == first for other in others)}


def read(file: InputFile, hints: Hints, definitions: Mapping[str, Document] | None = None) -> Bundle:
    return bundle_of(TOOL, file, hints, _rows(file, definitions or {}))


def _values(file: InputFile) -> Iterator[tuple[str, Any]]:
    for place, value in json_text.values_in(file):
        if isinstance(value, list):
            yield from ((f"{place}, item {number}", item) for number, item in enumerate(value, 1))
        else:
            yield place, value


def _rows(file: InputFile, definitions: Mapping[str, Document]) -> Iterator[Row]:
    # Only the log tells that CUPTI was missing, and only in each worker's first trace, so it speaks for the rest.
    without_cupti = set()
    for _, value in _values(file):
        with suppress(InputError):
            evaluation = Fields(value).child("evaluation")
            if isinstance(log := evaluation.raw.get("log"), str) and "Falling back to CUDA events" in log:
                without_cupti.add(_machine(evaluation))
    for place, value in _values(file):
        yield ", ".join(filter(None, [file.name, place])), partial(_result, value, definitions, without_cupti)


def _machine(evaluation: Fields) -> str:
    return json_text.stable(evaluation.plain("environment"))


def _result(value: Any, definitions: Mapping[str, Document], without_cupti: set[str]) -> Result:
    if isinstance(value, InputError):
        raise value
    trace = Fields(value)
    name = trace.text("definition")
    if "workload" not in trace:
        raise trace.refusal("workload", "the axes and inputs that were measured")
    if "evaluation" not in trace:
        raise Skipped("this trace states a workload and no result")
    workload, evaluation = trace.child("workload"), trace.child("evaluation")
    environment = evaluation.child("environment")
    if not (status := _STATUSES.get(evaluation.text("status").upper())):
        raise evaluation.refusal("status", "a status such as PASSED, INCORRECT_NUMERICAL or RUNTIME_ERROR")
    libraries = {cases.token(key): str(version) for key, version in environment.child("libs").parameters().items()}
    result = Result(
        name,
        trace.optional_text("solution"),
        parameters_of(workload),
        status=status,
        statistic="mean",
        timer="cuda_events" if _machine(evaluation) in without_cupti else "",
        gpu=environment.optional_text("hardware") or environment.optional_text("device"),
        software={"libraries": libraries} if libraries else {},
        observed_at=evaluation.moment("timestamp"),
        manifests=manifests_of(TOOL.slug, definitions[name], workload) if name in definitions else None,
    )
    if uuid := workload.optional_text("uuid"):
        result.external_id = f"{name}/{result.implementation}/{uuid}"
    if "correctness" in evaluation:
        errors = {field: evaluation.child("correctness").figure(key) for key, field in _ERRORS.items()}
        result.correctness = {"comparator": "tolerance"} | {key: e for key, e in errors.items() if e is not None}
    if status == "passed":
        _add_time(result, evaluation)
    return result


def _add_time(result: Result, evaluation: Fields) -> None:
    performance = evaluation.child("performance")
    # The tool's default is 0, which means that nothing was timed.
    if not (latency := performance.optional_number("latency_ms")):
        result.status = "incomplete_evidence"
        return
    result.value, result.unit, result.value_field = latency, "ms", performance.place_of("latency_ms")
    figures = {name: performance.figure(name) for name in ("reference_latency_ms", "speedup_factor")}
    result.metrics = {name: figure for name, figure in figures.items() if figure}
