"""What moderators do to imports."""

from typing import TYPE_CHECKING

from django.db import transaction

from catalog.models import Act, Import, Source
from catalog.services import acts, publishing

if TYPE_CHECKING:
    from kernelindex.accounts.models import User

State = Import.State


@transaction.atomic
def publish(staged: Import, *, moderator: "User", reason: str) -> Act:
    publishing.publish(staged)
    act = _move(Act.Action.PUBLISH, staged, State.PUBLISHED, State.PUBLISHED, moderator, reason)
    # What has been public keeps its addresses, so undoing a publication is a withdrawal.
    act.before["state"] = State.WITHDRAWN
    act.save(update_fields=["before"])
    return act


def reject(staged: Import, *, moderator: "User", reason: str) -> Act:
    return _move(Act.Action.REJECT, staged, State.STAGED, State.REJECTED, moderator, reason)


def withdraw(published: Import, *, moderator: "User", reason: str) -> Act:
    return _move(Act.Action.WITHDRAW, published, State.PUBLISHED, State.WITHDRAWN, moderator, reason)


def restore(withdrawn: Import, *, moderator: "User", reason: str) -> Act:
    return _move(Act.Action.RESTORE, withdrawn, State.WITHDRAWN, State.PUBLISHED, moderator, reason)


def _move(action: str, target: Import, old: str, new: str, moderator: "User", reason: str) -> Act:
    # Only what was published may be described in the public log.
    count = target.runs.count()
    sources = ", ".join(Source.objects.filter(pk__in=target.runs.values("source")).values_list("name", flat=True))
    return acts.perform(
        action,
        target,
        only_if={"state": old},
        change={"state": new, "state_reason": reason.strip()},
        moderator=moderator,
        reason=reason,
        subject=f"{count:,} run{'' if count == 1 else 's'} from {sources}" if count else "",
    )
