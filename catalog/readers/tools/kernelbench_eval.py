"""KernelBench's `eval_results.json`: problem number to one sample, or to a list of samples."""

import re
from contextlib import suppress
from functools import partial
from typing import Any

from catalog.manifests.bundle import Bundle, Outcome
from catalog.manifests.errors import InputError, quoted
from catalog.readers.common import json_text
from catalog.readers.common.files import InputFile
from catalog.readers.common.hints import Hints, missing
from catalog.readers.common.json_fields import Fields, has_keys
from catalog.readers.common.results import Result, Tool, bundle_of
from catalog.readers.tools import kernelbench_timing

NAME = "KernelBench eval_results.json"
TOOL = Tool("kernelbench-eval", "KernelBench evaluation", kernelbench_timing.TOOL.url, "cuda_events")
_NEVER_STATED = ("host", "implementation", "observed_at")


def recognizes(file: InputFile) -> bool:
    return has_keys(file.head, r"\d+", "compiled", "correctness|sample_id|runtime_stats")


def read(file: InputFile, hints: Hints) -> Bundle:
    document = Fields(json_text.single_object(file))
    samples: list[tuple[str, str, int, Any]] = []
    for problem in document:
        value, where = document.raw[problem], f"{file.name}, problem {problem}"
        if isinstance(value, list):
            samples += [(f"{where}, entry {index + 1}", problem, index, sample) for index, sample in enumerate(value)]
        else:
            samples.append((where, problem, 0, value))
    if not hints.level:
        yield missing("level", file.name, runs=len(samples))
        yield from (
            missing(name, file.name, outcome=Outcome.WARNING) for name in _NEVER_STATED if not getattr(hints, name)
        )
        return
    gpus = set()
    for *_, sample in samples:
        with suppress(InputError):
            gpus.add(_gpu(Fields(sample)))
    gpus.discard("")
    usual_gpu = hints.gpu or (gpus.pop() if len(gpus) == 1 else "")
    rows = ((where, partial(_result, hints, usual_gpu, *sample)) for where, *sample in samples)
    yield from bundle_of(TOOL, file, hints, rows)
    if not hints.implementation:
        yield missing("implementation", file.name, outcome=Outcome.WARNING)


def _gpu(sample: Fields) -> str:
    return sample.child("runtime_stats").optional_text("hardware") or sample.child("metadata").optional_text("hardware")


def _result(hints: Hints, usual_gpu: str, problem: str, index: int, value: Any) -> Result:
    if not re.fullmatch(r"[0-9]{1,6}", problem):
        raise InputError(f"found the key {quoted(problem)}; give the problem's number")
    sample = Fields(value)
    number = sample.integer("sample_id") if "sample_id" in sample else index
    status = _status(sample)
    result = Result(
        operation=f"KernelBench level {hints.level} problem {int(problem)}",
        # Each sample is another generated kernel.
        implementation=f"{hints.implementation} sample {number}".strip(),
        parameters={"revision": "unknown"},
        status=status,
        statistic="mean",
        gpu=_gpu(sample) or ("" if status == "passed" else usual_gpu),
        external_id=f"level{hints.level}/{int(problem)}/{number}",
    )
    if status != "passed":
        return result
    return kernelbench_timing.with_times(result, sample.number("runtime"), "runtime", sample.child("runtime_stats"))


def _status(sample: Fields) -> str:
    compiled, correct, notes = sample.flag("compiled"), sample.flag("correctness"), sample.child("metadata")
    if correct and not compiled:
        raise InputError("a sample that did not compile cannot be correct; check both fields", "correctness")
    if correct:
        return "incomplete_evidence" if sample.optional_number("runtime") in (None, -1) else "passed"
    # The harness writes compiled: false for its own time-outs and crashes too.
    if re.search("timed out|timeout", _note(notes, "error")):
        return "timeout"
    if any(name in notes for name in ("runtime_error", "cuda_error", "other_error")):
        return "runtime_error"
    if not compiled:
        return "compile_error"
    return "incorrect_shape" if "shape mismatch" in _note(notes, "correctness_issue") else "incorrect_numerical"


def _note(notes: Fields, name: str) -> str:
    return note.lower() if isinstance(note := notes.raw.get(name), str) else ""
