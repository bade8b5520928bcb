"""Groups as lists show them: what was measured and where, with the leader and the runner-up."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any
from uuid import UUID

from catalog.models import Group, Run
from catalog.policies import noise
from catalog.queries import wording
from catalog.queries.rows import ENTRY_PATHS, Entry, paths_of, place_of, tell_apart


@dataclass
class GroupRow:
    id: int
    key: str
    metric: str
    statistic: str
    unit: str
    run_count: int
    ranked_count: int
    leader_id: UUID | None
    runner_up_id: UUID | None
    baseline_id: UUID | None
    first_behind_id: UUID | None
    operation_title: Annotated[str, "operation__title"]
    operation_slug: Annotated[str, "operation__slug"]
    family: Annotated[str, "operation__family"]
    workload_summary: Annotated[str, "workload__summary"]
    pass_name: Annotated[str, "workload__pass_name"]
    dtypes: Annotated[str, "workload__dtypes"]
    gpu: Annotated[str, "environment__gpu"]
    host: Annotated[str, "environment__host"]
    source_slug: Annotated[str | None, "source__slug"]
    source_name: Annotated[str | None, "source__name"]
    protocol_title: Annotated[str, "protocol__title"]
    environment_digest: Annotated[str, "environment__digest"]
    # What tells it from other rows of its list that look the same.
    detail: str = field(default="", init=False)
    leader: Entry | None = field(default=None, init=False)
    runner_up: Entry | None = field(default=None, init=False)
    first_behind: Entry | None = field(default=None, init=False)

    @property
    def url(self) -> str:
        return f"/groups/{self.key}"

    @property
    def place(self) -> str:
        return place_of(self.gpu, self.host)

    @property
    def metric_name(self) -> str:
        return wording.metric_name(self.metric, self.unit)

    @property
    def measured(self) -> str:
        return wording.measured(self.pass_name, self.metric, self.unit)

    @cached_property
    def lead(self) -> noise.Gap | None:
        return self.leader.against(self.runner_up) if self.leader else None


GROUP_ROW_PATHS = paths_of(GroupRow)
# Built once, because resolving this many joins costs more than the query.
_GROUP_VALUES = Group.objects.values_list(*GROUP_ROW_PATHS)
_ENTRY_VALUES = Run.objects.values_list(*ENTRY_PATHS)


def entries_with(**conditions: Any) -> list[Entry]:
    return [Entry(*values) for values in _ENTRY_VALUES.filter(**conditions)]


def _tell_groups_apart(groups: list[GroupRow]) -> None:
    alike = defaultdict(list)
    for group in groups:
        alike[group.operation_title, group.measured, group.workload_summary, group.place].append(group)
    for rows in alike.values():
        protocols, setups = {row.protocol_title for row in rows}, {row.environment_digest for row in rows}
        for row in rows:
            setup = f"environment {row.environment_digest[7:15]}" if len(setups) > 1 else ""
            row.detail = row.protocol_title if len(protocols) > 1 else setup


def groups_by_id(ids: Iterable[int], *, with_leaders: bool = True) -> list[GroupRow]:
    """In the order given, in two queries."""
    ids = list(ids)
    found = {values[0]: GroupRow(*values) for values in _GROUP_VALUES.filter(pk__in=ids)}
    groups = [found[pk] for pk in ids]
    wanted = [
        pk
        for group in groups
        for pk in (group.leader_id, group.runner_up_id, group.first_behind_id)
        if pk and with_leaders
    ]
    entries: dict[UUID | None, Entry] = {entry.id: entry for entry in entries_with(pk__in=wanted)}
    _tell_groups_apart(groups)
    for group in groups:
        group.leader, group.runner_up = entries.get(group.leader_id), entries.get(group.runner_up_id)
        group.first_behind = entries.get(group.first_behind_id)
        tell_apart([entry for entry in (group.leader, group.runner_up, group.first_behind) if entry])
    return groups
