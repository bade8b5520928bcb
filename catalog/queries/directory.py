"""Lists of what the catalog holds: families, operations, GPUs and sources."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Max, QuerySet, Sum

from catalog.models import Group, Run, Source
from catalog.policies import gpus
from catalog.queries.paging import Page, Window
from catalog.queries.versioned import versioned


@dataclass(frozen=True)
class Total:
    name: str
    url: str
    operations: int
    groups: int
    runs: int


def _totals(column: str) -> list[tuple[Any, ...]]:
    counts = {"operations": Count("operation", distinct=True), "groups": Count("pk"), "runs": Sum("run_count")}
    return list(Group.objects.listed().values_list(column).annotate(**counts).order_by("-runs", column))


@versioned
def families() -> list[Total]:
    return [Total(name, f"/families/{name}", *counts) for name, *counts in _totals("operation__family")]


@versioned
def gpu_models() -> list[Total]:
    return [Total(name, f"/gpus/{gpus.slug_of(name)}", *counts) for name, *counts in _totals("environment__gpu")]


@dataclass(frozen=True)
class SourceSummary:
    source: Source
    runs: int
    last_import: Any


@versioned
def sources() -> list[SourceSummary]:
    counts = Run.objects.listed().values_list("source_id").annotate(Count("pk"), Max("imported_by__published_at"))
    by_source = {pk: rest for pk, *rest in counts}
    return [SourceSummary(source, *by_source.get(source.pk, (0, None))) for source in Source.objects.all()]


@dataclass(frozen=True)
class OperationRow:
    slug: str
    title: str
    family: str
    groups: int
    runs: int
    source: str
    gpus: list[str]


def operation_rows(groups: QuerySet[Group], window: Window) -> Page[OperationRow]:
    """The operations that these groups belong to, the best measured first."""
    counts = groups.values_list("operation_id").annotate(size=Count("pk"), total=Sum("run_count"))
    listed = list(counts.order_by("-total", "operation_id")[window.rows])
    fields = (
        "operation_id",
        "operation__slug",
        "operation__title",
        "operation__family",
        "source__name",
        "environment__gpu",
    )
    details: dict[int, list[Any]] = {pk: [] for pk, *_ in listed}
    for pk, *rest in groups.filter(operation__in=details).values_list(*fields).distinct():
        details[pk].append(rest)
    rows = []
    for pk, group_count, run_count in listed:
        slugs, titles, family_names, source_names, models = zip(*details[pk], strict=True)
        source = ", ".join(sorted(set(source_names)))
        rows.append(
            OperationRow(slugs[0], titles[0], family_names[0], group_count, run_count, source, sorted(set(models)))
        )
    return window.page(rows)
