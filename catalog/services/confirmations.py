"""How a controlled rerun reaches the catalog."""

from collections.abc import Iterable

from django.db import transaction

from catalog.manifests.bundle import Entry
from catalog.models import Import, Run
from catalog.services import columns, database, publishing, staging, summaries


@transaction.atomic
def publish_entries(title: str, entries: Iterable[Entry]) -> None:
    target = Import.objects.create(title=title[:200])
    staging.stage_bundle(target, iter(entries))
    publishing.publish(target)


@transaction.atomic
def set_confirming_operators(run: Run, count: int) -> None:
    database.lock_catalog()
    runs = Run.objects.filter(pk=run.pk)
    runs.update(confirming_operators=count)
    database.apply(columns.run_changes(runs, create_groups=False))
    summaries.renew_version()
