"""One group's leaderboard."""

from dataclasses import dataclass
from typing import Annotated, Any

from django.db.models import F, QuerySet

from catalog.manifests.digests import Document
from catalog.models import Caveat, Group, Run
from catalog.policies import noise
from catalog.queries.groups import GroupRow, entries_with
from catalog.queries.paging import Page, Window
from catalog.queries.prepared import Prepared
from catalog.queries.rows import ENTRY_PATHS, Entry, paths_of, tell_apart
from catalog.queries.sheets import Sheet

_ENTRIES = Run.objects.listed().order_by(F("position").asc(nulls_last=True), "pk").values_list(*ENTRY_PATHS, "digest")


@dataclass
class GroupDetail(GroupRow):
    workload_id: int
    history: list[list[str]]
    workload: Annotated[Document, "workload__manifest"]
    workload_digest: Annotated[str, "workload__digest"]
    protocol: Annotated[Document, "protocol__manifest"]
    protocol_digest: Annotated[str, "protocol__digest"]
    environment: Annotated[Document, "environment__manifest"]


@dataclass(frozen=True)
class BoardRow:
    entry: Entry
    to_leader: noise.Gap | None
    to_baseline: noise.Gap | None
    is_baseline: bool
    # The bar's length, as a percentage of the longest on the page.
    bar: str
    caveats: list[str]


@dataclass(frozen=True)
class Board:
    group: GroupDetail
    page: Page[BoardRow]
    baseline: Entry | None
    caveats: list[tuple[str, str]]


@Prepared
def _by_key(key: Any) -> QuerySet[Any, Any]:
    return Group.objects.listed().filter(key=key).values_list(*paths_of(GroupDetail))


def find_board(key: str, window: Window) -> Board | None:
    if not (found := _by_key(key.lower())):
        return None
    group = GroupDetail(*found[0])
    listed = [(Entry(*values[:-1]), values[-1]) for values in _ENTRIES.filter(group_id=group.id)[window.rows]]
    entries: dict[Any, Entry] = {entry.id: entry for entry, _ in listed}
    if elsewhere := {group.leader_id, group.runner_up_id, group.baseline_id} - {None, *entries}:
        entries |= {entry.id: entry for entry in entries_with(pk__in=elsewhere)}
    tell_apart(list(entries.values()))
    group.leader, group.runner_up = entries.get(group.leader_id), entries.get(group.runner_up_id)
    baseline = entries.get(group.baseline_id)
    targets = [group.workload_digest, group.protocol_digest, group.source_slug, *(digest for _, digest in listed)]
    caveats = list(
        Caveat.objects.filter(active=True, target__in=targets).order_by("pk").values_list("scope", "target", "text")
    )
    longest = max((entry.value or 0 for entry, _ in listed if entry.rank), default=0)
    rows = [
        BoardRow(
            entry,
            entry.against(group.leader),
            entry.against(baseline),
            entry is baseline,
            f"{max(entry.value / longest * 100, 1):.1f}" if entry.rank and entry.value and longest > 0 else "",
            [text for _, target, text in caveats if target == digest],
        )
        for entry, digest in listed
    ]
    shared = [(scope, text) for scope, _, text in caveats if scope != Caveat.Scope.RUN]
    return Board(group, window.page(rows), baseline, shared)


def readable_sheet(board: Board) -> Sheet:
    to_baseline = [f"To {board.baseline.full_name}"] if board.baseline else []
    headers = [
        "Rank",
        "Implementation",
        board.group.metric_name.capitalize(),
        "To the leader",
        *to_baseline,
        "Evidence",
    ]
    rows = [
        [
            row.entry.rank or "–",
            row.entry.full_name + ("" if row.entry.rank else f" ({row.entry.unranked_label})"),
            "" if row.entry.value is None else row.entry.value_text,
            *(gap.text if gap else "" for gap in (row.to_leader, row.to_baseline)[: 1 + len(to_baseline)]),
            row.entry.evidence,
        ]
        for row in board.page.items
    ]
    return Sheet(headers, rows)


def exact_sheet(board: Board) -> Sheet:
    headers = "rank implementation project revision value unit low high times_worse_than_leader within_noise_of_leader "
    headers += "times_worse_than_baseline state status unranked_because "
    headers += "evidence reproductions license observed_at id ceiling_share"
    rows = [
        [
            *(run.rank, run.name, run.project_name, run.revision, run.value, run.unit, run.low, run.high),
            round(row.to_leader.times_worse, 4) if row.to_leader else None,
            row.to_leader.noise if row.to_leader else None,
            round(row.to_baseline.times_worse, 4) if row.to_baseline else None,
            *(run.state, run.status, run.unranked_because, run.evidence, run.reproductions, run.license),
            *(run.observed_at.isoformat(), str(run.id), run.ceiling_share),
        ]
        for row in board.page.items
        for run in [row.entry]
    ]
    return Sheet(headers.split(), rows)
