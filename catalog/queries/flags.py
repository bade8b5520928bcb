"""What a reader should know about a run beyond its number."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.utils import timezone
from typing_extensions import TypedDict

from catalog.models import Caveat
from catalog.policies import evidence, floor, noise
from catalog.queries.rows import RunRow

STALE = "Not re-observed recently."


class Flag(TypedDict):
    code: str
    message: str


def flags_of(run: RunRow, caveats: list[tuple[str, str]]) -> list[Flag]:
    flags = [Flag(code=f"{scope.upper()}_CAVEAT", message=text) for scope, text in caveats]
    if run.disputed:
        flags.append(Flag(code="DISPUTED", message="Several accounts measured a different result on the same setup."))
    if floor.is_below(run.ceiling_share):
        message = f"It implies {run.share_text} of what its GPU can do."
        if run.floor_cleared_because:
            flags.append(
                Flag(code="FLOOR_CLEARED", message=f"{message} A moderator found it real: {run.floor_cleared_because}")
            )
        else:
            flags.append(Flag(code="BELOW_HARDWARE_FLOOR", message=message))
    if run.noisy:
        message = (
            f"Its standard deviation is {run.deviation:.0%} of its mean; over {noise.NOISY_DEVIATION:.0%} is noisy."
        )
        flags.append(Flag(code="NOISY", message=message))
    if run.is_dated and evidence.is_stale(run.observed_at, timezone.now()):
        flags.append(Flag(code="STALE", message=STALE))
    return flags


def caveats_by_run(runs: Sequence[RunRow]) -> dict[UUID, list[tuple[str, str]]]:
    targets = {run.id: run.caveat_targets for run in runs}
    reaching = Caveat.objects.filter(active=True, target__in={target for own in targets.values() for target in own})
    by_target = defaultdict(list)
    for pk, target, scope, text in reaching.values_list("pk", "target", "scope", "text"):
        by_target[target].append((pk, scope, text))
    return {
        run_id: [(scope, text) for _, scope, text in sorted(c for target in own for c in by_target[target])]
        for run_id, own in targets.items()
    }
