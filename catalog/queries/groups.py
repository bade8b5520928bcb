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
    # Whether another row of its list looks the same but for the protocol.
    names_protocol: bool = field(default=False, init=False)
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
    def looks(self) -> tuple[str, ...]:
        return self.operation_title, self.measured, self.workload_summary, self.place

    @cached_property
    def lead(self) -> noise.Gap | None:
        return self.leader.against(self.runner_up) if self.leader else None


GROUP_ROW_PATHS = paths_of(GroupRow)
# Built once, because resolving this many joins costs more than the query.
_GROUP_VALUES = Group.objects.values_list(*GROUP_ROW_PATHS)
_ENTRY_VALUES = Run.objects.values_list(*ENTRY_PATHS)


def entries_with(**conditions: Any) -> list[Entry]:
    return [Entry(*values) for values in _ENTRY_VALUES.filter(**conditions)]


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
    protocols = defaultdict(set)
    for group in groups:
        protocols[group.looks].add(group.protocol_title)
    for group in groups:
        group.names_protocol = len(protocols[group.looks]) > 1
        group.leader, group.runner_up = entries.get(group.leader_id), entries.get(group.runner_up_id)
        group.first_behind = entries.get(group.first_behind_id)
        tell_apart([entry for entry in (group.leader, group.runner_up, group.first_behind) if entry])
    return groups
