"""Suite leaderboards: each implementation against the baseline, across all cases."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import F, Q, QuerySet

from catalog.manifests.digests import Document
from catalog.models import Group, Run, Suite
from catalog.policies import noise, suites, units, workloads
from catalog.queries import charts, wording
from catalog.queries.filters import models_matching
from catalog.queries.paging import Page, Window
from catalog.queries.rows import place_of
from catalog.queries.sheets import Sheet
from catalog.readers.known_sources import COMMUNITY

SUITE_IDENTITY = ("protocol_id", "environment_id", "metric", "unit", "section")
SHOWN_IMPLEMENTATIONS = 12


def cases_of(groups: Any, unit: str) -> Iterator[tuple[int, suites.Case]]:
    ranked = Run.objects.filter(group__in=groups, rank__isnull=False).order_by("group_id", "position")
    named = ranked.annotate(name=F("implementation__name"), is_baseline=F("implementation__is_baseline"))
    rows: Any = named.values_list("group_id", "name", "is_baseline", "value", "low", "high", named=True)
    for group_id, runs in itertools.groupby(rows.iterator(), key=lambda run: run.group_id):
        yield group_id, suites.case_of(list(runs), unit)


@dataclass(frozen=True)
class Leaderboard:
    suite: Suite

    @property
    def section(self) -> str:
        metric = wording.metric_name(self.suite.metric, self.suite.unit)
        if self.suite.section in workloads.PASSES:
            return f"{self.suite.section} {metric}"
        return self.suite.section or metric

    @property
    def place(self) -> str:
        return place_of(self.suite.environment.gpu, self.suite.environment.host)

    @property
    def title(self) -> str:
        return f"{self.suite.source.name}, {self.section}, on {self.place}"

    @property
    def baseline(self) -> str:
        return " or ".join(self.suite.scores["baselines"])

    @property
    def better(self) -> str:
        return units.UNITS[self.suite.unit][0].better

    @property
    def rows(self) -> list[Document]:
        return self.suite.scores["implementations"][:SHOWN_IMPLEMENTATIONS]

    @property
    def chart(self) -> charts.Chart:
        x = charts.Axis("p, the gain over the baseline", 0, 3, [0, 0.5, 1, 1.5, 2, 2.5, 3], lambda p: f"{p:g}×")
        y = charts.Axis(
            "fast_p: the share of cases above p", 0, 1, [0, 0.25, 0.5, 0.75, 1], lambda share: f"{share:.0%}"
        )
        series: Any = {row["name"]: row["fastP"] for row in self.rows[: charts.MOST_LINES]}
        return charts.line_chart("The fast_p curve. Its figures are in the table below.", x, y, series, rule=1)

    @property
    def fast_p(self) -> Sheet:
        rows = [[f"{p:g}×", *(f"{row['fastP'][i][1]:.0%}" for row in self.rows)] for i, p in enumerate(suites.FAST_P)]
        return Sheet(["p", *(row["name"] for row in self.rows)], rows)


def _suites() -> QuerySet[Suite]:
    return Suite.objects.select_related("source", "environment").defer("environment__manifest")


def leaderboards(window: Window, source: str = "", gpu: str = "") -> Page[Leaderboard]:
    found = _suites().filter(source__slug=source) if source else _suites()
    if gpu:
        found = found.filter(environment__gpu__in=models_matching(gpu))
    found = found.alias(is_upload=Q(source__slug=COMMUNITY.slug))
    ordered = found.order_by(
        "is_upload",
        "source__name",
        "-environment__host",
        "environment__gpu",
        "metric",
        "section",
        "key",
    )
    return window.page([Leaderboard(suite) for suite in ordered[window.rows]])


def find_leaderboard(key: str) -> Leaderboard | None:
    return next(map(Leaderboard, _suites().filter(key=key)), None)


def scores_sheet(boards: list[Leaderboard]) -> Sheet:
    headers = ["Suite", "Implementation", "Baseline", "Geometric mean", "Better", "Beyond noise", "Measured", "Cases"]
    rows = [
        [
            *(board.title, row["name"], board.baseline, round(row["speedup"], 3)),
            *(row["better"], row["betterBeyondNoise"], row["measured"], board.suite.scores["cases"]),
        ]
        for board in boards
        for row in board.suite.scores["implementations"]
    ]
    return Sheet(headers, rows)


@dataclass(frozen=True)
class CaseRow:
    key: str
    operation: str
    workload: str
    baseline: str
    # One for each of the leaderboard's rows. None is a missing case.
    gaps: list[noise.Gap | None]


def case_rows(board: Leaderboard, window: Window) -> Page[CaseRow]:
    groups = Group.objects.listed().filter(**{name: getattr(board.suite, name) for name in SUITE_IDENTITY})
    listed = list(
        groups.order_by("operation_id", "pk").values_list("pk", "key", "operation__title", "workload__summary")[
            window.rows
        ]
    )
    cases = dict(cases_of([pk for pk, *_ in listed], board.suite.unit))
    rows = []
    for pk, key, operation, workload in listed:
        case = cases.get(pk, suites.Case("", {}))
        rows.append(
            CaseRow(key, operation, workload, case.baseline, [case.gaps.get(row["name"]) for row in board.rows])
        )
    return window.page(rows)
