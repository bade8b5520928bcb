"""Deriving everything again from the manifests, as a new version of a policy requires."""

from django.db import transaction

from catalog.models import CatalogVersion, Group, Run
from catalog.policies.versions import VERSIONS
from catalog.services import columns, database, standings, summaries


def is_outdated() -> bool:
    return CatalogVersion.objects.exclude(policies=VERSIONS).exists()


@transaction.atomic
def recompute() -> int:
    """Returns how many rows changed."""
    database.lock_catalog()
    changed = sum(
        database.apply(columns.definition_changes(model._default_manager.all())) for model in columns.DEFINITION_COLUMNS
    )
    changed += database.apply(columns.run_changes(Run.objects.all(), create_groups=True))
    changed += standings.refresh(Run.objects.all())
    for page in database.pages(Group.objects.all(), "history"):
        summaries.store_histories({row["pk"]: row["history"] for row in page})
    CatalogVersion.objects.update(policies=VERSIONS)
    return changed
