"""Statements as pages show them."""

import math
from dataclasses import dataclass
from typing import Annotated, Any
from uuid import UUID

from django.db.models import Q, QuerySet

from attestations import judging
from attestations.models import Attestation, Rerun
from catalog.models import Run
from catalog.policies import reproduction, units
from catalog.queries.paging import Page, Window
from catalog.queries.prepared import Prepared, stored_id
from catalog.queries.rows import paths_of
from catalog.queries.run_detail import RunDetail, runs_by_id

PLOT_WIDTH, PLOT_MARGIN, PLOTTED = 360, 30, 60
WIDEST = 2


@dataclass(frozen=True)
class Statement:
    attestation: Attestation
    run: RunDetail
    judgement: judging.Judgement
    speedup: str = ""
    counts: bool = True

    @property
    def value_text(self) -> str:
        value = self.attestation.value
        return units.format_value(value, judging.unit_of(self.run)) if value else ""

    @property
    def is_too_short_to_differ(self) -> bool:
        if self.judgement.outcome != reproduction.Verdict.INCONCLUSIVE:
            return False
        values = self.run.value or 1, self.attestation.value or 1
        return reproduction.verdict(*values, gap_ns=None, same_setup=True) == reproduction.Verdict.DIFFERS

    @property
    def baseline_text(self) -> str:
        value = self.attestation.baseline_value
        return units.format_value(value, judging.unit_of(self.run)) if value else ""


def statements_with_runs(attestations: QuerySet[Attestation]) -> list[Statement]:
    listed = list(attestations)
    runs = runs_by_id(item.run_id for item in listed)
    return [Statement(item, runs[item.run_id], judging.judge(item, runs[item.run_id])) for item in listed]


def statements_on(run: RunDetail, window: Window) -> Page[Statement]:
    if not run.tally:
        return Page([])
    public = Attestation.objects.public().filter(run_id=run.id)
    listed = list(public.select_related("author")[window.rows])
    is_all = len(listed) == run.tally[judging.STATEMENTS]
    counting = {item.pk for item in judging.counted(listed if is_all else public.defer("note", "environment"))}
    baseline = published_baseline(run) if any(item.baseline_value for item in listed) else None
    return window.page(
        [
            Statement(
                item, run, judging.judge(item, run), judging.speedup_verdict(item, run, baseline), item.pk in counting
            )
            for item in listed
        ]
    )


def published_baseline(run: RunDetail) -> float | None:
    if run.baseline_id is None or run.baseline_id == run.id:
        return None
    return Run.objects.filter(pk=run.baseline_id).values_list("value", flat=True).first()


def tally_of(run: RunDetail) -> list[tuple[str, int]]:
    return [(outcome, run.tally[outcome]) for outcome in judging.OUTCOMES if run.tally.get(outcome)]


@dataclass(frozen=True)
class Plot:
    """Reproductions along a logarithmic axis that is centred on the published value."""

    band_start: str
    band_width: str
    low_label: str
    high_label: str
    dots: list[tuple[str, int, Statement]]


def plot_of(run: RunDetail, statements: list[Statement]) -> Plot | None:
    shown = [item for item in statements if item.counts and item.judgement.percentage][:PLOTTED]
    if not shown or not run.value:
        return None
    # One wild result would squeeze all others into the middle, so it is drawn at the edge.
    offsets = [math.log(min(max((item.attestation.value or 0) / run.value, 1 / WIDEST), WIDEST)) for item in shown]
    reach = max(math.log(reproduction.DIFFERS_ABOVE) * 1.2, *map(abs, offsets))
    scale = (PLOT_WIDTH / 2 - PLOT_MARGIN) / reach
    half_band = math.log(reproduction.AGREES_UP_TO) * scale
    return Plot(
        f"{PLOT_WIDTH / 2 - half_band:.1f}",
        f"{2 * half_band:.1f}",
        "≤ " + units.format_value(run.value / math.exp(reach), run.unit),
        "≥ " + units.format_value(run.value * math.exp(reach), run.unit),
        [
            (f"{PLOT_WIDTH / 2 + offset * scale:.1f}", 14 + index % 3 * 11, item)
            for index, (offset, item) in enumerate(zip(offsets, shown, strict=True))
        ],
    )


@dataclass(frozen=True)
class RerunRow:
    id: UUID
    run_id: UUID
    result_id: UUID | None
    state: str
    verdict: str
    wanted: bool
    operator: Annotated[str | None, "runner__operator"]
    public_key: Annotated[str | None, "runner__public_key"]
    revoked: Annotated[bool | None, "runner__revoked"]
    published: Annotated[float | None, "run__value"]
    measured: Annotated[float | None, "result__value"]

    @property
    def result_text(self) -> str:
        return reproduction.comparison(self.published, self.measured) if self.published and self.measured else ""


@Prepared
def _reruns(run: Any) -> QuerySet[Any, Any]:
    return Rerun.objects.filter(Q(run_id=run) | Q(result_id=run)).values_list(*paths_of(RerunRow))


def reruns_about(run_id: UUID, *, only_wanted: bool = True) -> list[RerunRow]:
    rows = [RerunRow(*row) for row in _reruns(stored_id(run_id))]
    return [row for row in rows if row.wanted or not only_wanted]
