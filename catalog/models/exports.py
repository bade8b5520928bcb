from django.db import models


class StoredExport(models.Model):
    """In the database, so that every web machine serves what a worker made."""

    is_whole = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Export of {self.created_at}"


class ExportPart(models.Model):
    export = models.ForeignKey(StoredExport, models.CASCADE, related_name="parts")
    content = models.BinaryField()

    def __str__(self) -> str:
        return f"Part {self.pk}"
