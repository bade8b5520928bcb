"""Applying the reproduction policy to statements."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from attestations.models import Attestation
from catalog.policies import gpus, reproduction, units
from catalog.queries.run_detail import RunDetail
from catalog.queries.wording import words

FAILED, NOTE, STATEMENTS = "failed", "note", "statements"
OUTCOMES = (*map(str, reproduction.Verdict), FAILED, NOTE)
# Timers that measure the same thing under different names. Any other cannot be compared with an author's choice.
_CLOCKS = {
    "device_events": ("cuda_events", "device_events", "hip_events", "triton_do_bench"),
    "wall_clock": ("wall_clock", "host_clock", "monotonic_clock"),
    "profiler": ("cupti", "profiler"),
}


@dataclass(frozen=True)
class Judgement:
    outcome: str
    percentage: str
    differences: list[str]


def unit_of(run: RunDetail) -> str:
    return run.unit or "ns"


def differences(statement: Attestation, run: RunDetail) -> list[str]:
    """Only what is known to differ. What either side leaves unstated is no difference."""
    found = []
    if statement.gpu and not gpus.identify(run.gpu).covers(theirs := gpus.identify(statement.gpu)):
        found.append(f"GPU: {theirs.model}, not {run.gpu}")
    if statement.other_workload:
        found.append("workload: changed")
    if statement.other_implementation:
        found.append("implementation: changed")
    timer = run.protocol["spec"]["measurement"]["timer"]
    clock = next((name for name, timers in _CLOCKS.items() if timer in timers), "")
    if statement.timer and clock and statement.timer != clock:
        found.append(f"timer: {words(statement.timer)}, not {words(timer)}")
    if statement.statistic and run.statistic not in ("", "unspecified", statement.statistic):
        found.append(f"statistic: {statement.statistic}, not {words(run.statistic)}")
    return found


def judge(statement: Attestation, run: RunDetail) -> Judgement:
    different = differences(statement, run)
    outcome, percentage = NOTE, ""
    if statement.value and run.value and run.value > 0:
        gap = units.nanoseconds(abs(statement.value - run.value), run.unit)
        outcome = str(reproduction.verdict(run.value, statement.value, gap_ns=gap, same_setup=not different))
        percentage = reproduction.percentage(run.value, statement.value)
    return Judgement(FAILED if statement.kind in Attestation.FAILURES else outcome, percentage, different)


def speedup_verdict(statement: Attestation, run: RunDetail, published_baseline: float | None) -> str:
    """The second verdict, on the gain over a baseline that was timed on the same host."""
    if not (statement.value and statement.baseline_value and run.value and published_baseline):
        return ""
    measured = units.times_worse(statement.baseline_value, statement.value, run.unit)
    published = units.times_worse(published_baseline, run.value, run.unit)
    if not (measured and published):
        return ""
    verdict = reproduction.verdict(published, measured, gap_ns=None, same_setup=not differences(statement, run))
    ratios = f"{units.format_ratio(measured)} against the published {units.format_ratio(published)}"
    return f"{verdict}, {ratios} ({reproduction.percentage(published, measured)})"


def counted(newest_first: Iterable[Attestation]) -> list[Attestation]:
    """Each account's latest statement, except that a mere note replaces no result. The submitter does not count."""
    latest: dict[str, Attestation] = {}
    for statement in newest_first:
        kept = latest.get(statement.voice)
        if not statement.by_submitter and (kept is None or (kept.is_note and not statement.is_note)):
            latest[statement.voice] = statement
    return list(latest.values())


def tally(newest_first: list[Attestation], run: RunDetail) -> dict[str, int]:
    outcomes = Counter(judge(statement, run).outcome for statement in counted(newest_first))
    return {**outcomes, STATEMENTS: len(newest_first)} if newest_first else {}
