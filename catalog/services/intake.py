"""Imports that arrive through the site: they are queued as rows, and a task reads them."""

from typing import TYPE_CHECKING

from django.db import transaction

from catalog.models import Import, Upload
from catalog.readers.common.files import InputFile
from catalog.readers.common.hints import Hints
from catalog.readers.reading import Input
from catalog.services import downloads, preview, staging
from catalog.services.screening import storable

if TYPE_CHECKING:
    from kernelindex.accounts.models import User

MAX_UPLOAD_BYTES = 32 * 2**20


@transaction.atomic
def queue_upload(files: list[tuple[str, bytes]], *, user: "User") -> Import:
    queued = Import.objects.create(title=staging.title_of([name for name, _ in files]), created_by=user)
    for name, content in files:
        Upload.objects.create(belongs_to=queued, name=storable(name)[-255:], content=content)
    return queued


def queue_download(source: str, *, user: "User") -> Import:
    return Import.objects.create(title=downloads.SOURCES[source][0], download=source, created_by=user)


def read_queued(queued: Import) -> None:
    if not Import.objects.filter(pk=queued.pk, state=Import.State.QUEUED).update(state=Import.State.READING):
        return
    try:
        if queued.download:
            with downloads.downloaded(queued.download) as given:
                staging.stage(queued, [given], Hints())
        else:
            files = [InputFile.from_bytes(upload.name, bytes(upload.content)) for upload in queued.uploads.all()]
            staging.stage(queued, [Input.from_file(file) for file in files], Hints())
        preview.update_preview(queued)
    except downloads.Unreachable as error:
        _fail(queued, f"The download failed: {error}. Sync it again later.")
    except Exception:
        _fail(queued, "Reading stopped on a fault of ours, which was logged. Nothing was published.")
        raise


def _fail(queued: Import, reason: str) -> None:
    queued.state, queued.state_reason = Import.State.FAILED, reason
    staging.note(queued, reason)
    queued.save(update_fields=["state", "state_reason", "log"])
