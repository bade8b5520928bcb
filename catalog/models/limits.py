from django.db import models


class RateWindow(models.Model):
    """In the database, so that a limit holds across workers. `key` is a keyed hash, never an address."""

    key = models.CharField(max_length=64, unique=True)
    count = models.PositiveIntegerField(default=0)
    ends_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.key
