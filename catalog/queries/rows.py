"""Runs as tables show them: a few columns of each, in one query, without their manifests."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from catalog.models import Run
from catalog.policies import noise, rank, reproduction, units
from catalog.queries import wording


def column(path: str) -> Any:
    return field(metadata={"path": path})


def paths_of(row_type: type, prefix: str = "") -> list[str]:
    """What to pass to `values_list` to fill a row of this type."""
    return [prefix + item.metadata.get("path", item.name) for item in fields(row_type) if item.init]


@dataclass
class Entry:
    """A run within its group."""

    id: UUID
    value: float | None
    low: float | None
    high: float | None
    interval_kind: str
    unit: str
    rank: int | None
    position: int | None
    state: str
    status: str
    evidence: str
    observed_at: datetime
    unranked_because: str
    deviation: float | None
    tally: dict[str, int]
    implementation_name: str | None = column("implementation__name")
    implementation_slug: str | None = column("implementation__slug")
    revision: str | None = column("implementation__revision")
    license: str | None = column("implementation__license")
    project_name: str | None = column("implementation__project__name")
    # What tells it from other rows of the same name.
    detail: str = field(default="", init=False, kw_only=True)

    @property
    def url(self) -> str:
        return f"/runs/{self.id}"

    @property
    def name(self) -> str:
        return self.implementation_name or "unknown implementation"

    @property
    def full_name(self) -> str:
        return f"{self.name} ({self.detail})" if self.detail else self.name

    @property
    def value_text(self) -> str:
        return wording.words(self.status) if self.value is None else units.format_value(self.value, self.unit)

    @property
    def interval_text(self) -> str:
        if self.value is None:
            return ""
        return wording.interval_text(self.value, self.low, self.high, self.interval_kind, self.unit)

    @property
    def date(self) -> str:
        return self.observed_at.date().isoformat()

    @property
    def noisy(self) -> bool:
        return noise.is_noisy(self.deviation)

    @property
    def disputed(self) -> bool:
        return reproduction.is_disputed(self.tally.get(reproduction.Verdict.DIFFERS, 0))

    @property
    def reproductions(self) -> str:
        counts = {
            "agree": self.tally.get("agrees"),
            "differ": self.tally.get("differs"),
            "failed": self.tally.get("failed"),
        }
        return ", ".join(f"{count} {word}" for word, count in counts.items() if count)

    @property
    def unranked_text(self) -> str:
        return " ".join(rank.REASONS[code] for code in self.unranked_because.split())

    @property
    def unranked_label(self) -> str:
        code = self.unranked_because.partition(" ")[0]
        return wording.words(self.status if code == "NOT_PASSED" else code.lower())

    def against(self, reference: "Entry | None") -> noise.Gap | None:
        """Only ranked runs are compared: a ratio to a retracted or failed run would mean nothing."""
        if reference is None or reference.id == self.id or self.rank is None or reference.rank is None:
            return None
        return noise.gap(self, reference, self.unit)


@dataclass
class RunRow(Entry):
    """A run with what it measured and where."""

    digest: str
    external_id: str
    metric: str
    statistic: str
    group_id: int | None
    group_key: str | None = column("group__key")
    ranked_count: int | None = column("group__ranked_count")
    operation_title: str | None = column("operation__title")
    operation_slug: str | None = column("operation__slug")
    workload_summary: str | None = column("workload__summary")
    pass_name: str | None = column("workload__pass_name")
    gpu: str = column("environment__gpu")
    host: str = column("environment__host")
    source_slug: str = column("source__slug")
    source_name: str = column("source__name")
    workload_digest: str | None = column("workload__digest")
    protocol_digest: str = column("protocol__digest")

    @property
    def place(self) -> str:
        return place_of(self.gpu, self.host)

    @property
    def workload_text(self) -> str:
        return " · ".join(filter(None, [self.pass_name, self.workload_summary])) or "unknown workload"

    @property
    def metric_name(self) -> str:
        return wording.metric_name(self.metric, self.unit)


def place_of(gpu: str, host: str) -> str:
    return f"{gpu} · {host}" if host and host not in gpu else gpu


ENTRY_PATHS, RUN_ROW_PATHS = paths_of(Entry), paths_of(RunRow)


def run_rows(runs: QuerySet[Run]) -> list[RunRow]:
    return [RunRow(*values) for values in runs.values_list(*RUN_ROW_PATHS)]


_DETAILS: list[Callable[[Entry], str]] = [
    lambda entry: entry.project_name or "",
    lambda entry: entry.revision or "",
    lambda entry: entry.date,
    lambda entry: f"{entry.observed_at:%H:%M:%S}",
    lambda entry: f"run …{entry.id.hex[-6:]}",
]


def tell_apart(entries: Sequence[Entry]) -> None:
    """Adds to rows of the same name just the details in which they differ."""
    for detail_of in _DETAILS:
        names = Counter(entry.full_name for entry in entries)
        if len(names) == len(entries):
            return
        variants = Counter(name for name, _ in {(entry.full_name, detail_of(entry)) for entry in entries})
        for entry in entries:
            if variants[entry.full_name] > 1:
                entry.detail = ", ".join(filter(None, [entry.detail, detail_of(entry)]))
