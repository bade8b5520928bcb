"""Everything about one run, in a few queries."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from django.db.models import Q, QuerySet

from catalog.manifests.digests import Document
from catalog.models import Caveat, Run
from catalog.policies import noise
from catalog.queries.prepared import Prepared, stored_id
from catalog.queries.rows import ENTRY_PATHS, Entry, RunRow, paths_of, tell_apart

NEIGHBOURS_EACH_SIDE = 3


@dataclass
class RunDetail(RunRow):
    manifest: Document
    source_native: bool
    correction_reason: str
    credit: dict[str, str]
    superseded_by_id: UUID | None
    protocol: Annotated[Document, "protocol__manifest"]
    environment: Annotated[Document, "environment__manifest"]
    workload: Annotated[Document | None, "workload__manifest"]
    operation: Annotated[Document | None, "operation_spec__manifest"]
    implementation: Annotated[Document | None, "implementation__manifest"]
    project_slug: Annotated[str | None, "implementation__project__slug"]
    baseline_id: Annotated[UUID | None, "group__baseline_id"]
    source_license: Annotated[str, "source__license"]
    source_url: Annotated[str, "source__url"]
    source_attribution: Annotated[str, "source__attribution"]
    published_at: Annotated[datetime, "imported_by__published_at"]
    contributed: Annotated[bool, "imported_by__contributed"]
    importer: Annotated[str | None, "imported_by__created_by__username"]
    upload_license: Annotated[str, "imported_by__license"]
    upload_url: Annotated[str, "imported_by__source_url"]
    import_reason: Annotated[str, "imported_by__state_reason"]

    @property
    def spec(self) -> Document:
        return self.manifest["spec"]

    @property
    def contribution(self) -> dict[str, str]:
        """Empty unless a contributor uploaded it, here or on the site that exported it."""
        own = {"contributor": self.importer or "", "license": self.upload_license, "url": self.upload_url}
        return own if self.contributed else self.credit

    @property
    def short_id(self) -> str:
        return str(self.id)[:13]

    @property
    def record(self) -> Document:
        return {"run": self.manifest, "protocol": self.protocol, "environment": self.environment}

    @property
    def state_reason(self) -> str:
        return self.correction_reason or (self.import_reason if self.state == Run.State.WITHDRAWN else "")

    @property
    def title(self) -> str:
        if self.operation_title and self.implementation_name:
            return f"{self.operation_title} · {self.name}"
        return self.manifest["metadata"].get("title") or self.manifest["metadata"]["name"]


@Prepared
def _by_id(run_id: Any) -> QuerySet[Any, Any]:
    return Run.objects.filter(pk=run_id).values_list(*paths_of(RunDetail))


@Prepared
def _by_digest(digest: Any) -> QuerySet[Any, Any]:
    return Run.objects.filter(digest=digest).values_list(*paths_of(RunDetail))


def find_run(reference: object) -> RunDetail | None:
    """By id or by digest."""
    text = str(reference).lower()
    if text.startswith("sha256:"):
        rows = _by_digest(text)
    else:
        try:
            rows = _by_id(stored_id(UUID(text)))
        except ValueError:
            return None
    return RunDetail(*rows[0]) if rows else None


@Prepared
def _around(group: Any, first: Any, last: Any) -> QuerySet[Any, Any]:
    near = Q(group_id=group, position__gte=first, position__lte=last) | Q(group_id=group, position=1)
    return Run.objects.filter(near).values_list(*ENTRY_PATHS)


@dataclass(frozen=True)
class Neighbour:
    entry: Entry
    is_this_run: bool
    # How this run does against the neighbour.
    gap: noise.Gap | None


def neighbours_of(run: RunDetail) -> list[Neighbour]:
    """The group's leader, and the runs ranked just above and below this one."""
    if run.group_id is None:
        return []
    position = run.position or 1
    rows = _around(run.group_id, position - NEIGHBOURS_EACH_SIDE, position + NEIGHBOURS_EACH_SIDE)
    entries = sorted((Entry(*row) for row in rows), key=lambda entry: entry.position or 0)
    tell_apart(entries)
    return [Neighbour(entry, entry.id == run.id, run.against(entry)) for entry in entries]


@Prepared
def _caveats(run: Any, workload: Any, protocol: Any, source: Any) -> QuerySet[Any, Any]:
    reaching = Caveat.objects.filter(active=True, target__in=[run, workload, protocol, source])
    return reaching.order_by("pk").values_list("scope", "text")


def caveats_of(run: RunDetail) -> list[tuple[str, str]]:
    """Each with its scope."""
    rows = _caveats(*run.caveat_targets)
    return [(scope, text) for scope, text in rows]


def runs_by_id(ids: Iterable[UUID]) -> dict[UUID, RunDetail]:
    rows = Run.objects.filter(pk__in=set(ids)).values_list(*paths_of(RunDetail))
    return {row[0]: RunDetail(*row) for row in rows}
