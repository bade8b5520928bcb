import sqlite3
from argparse import ArgumentParser
from contextlib import closing
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.db import connection

from catalog.management.base import CatalogCommand


class Command(CatalogCommand):
    help = "Copies the SQLite database as of one moment, while the site keeps serving."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *, file: Path, **options: Any) -> None:
        if connection.vendor != "sqlite":
            raise CommandError("this site uses PostgreSQL; back it up with pg_dump")
        try:
            # It holds password hashes and reporters' addresses.
            file.touch(0o600, exist_ok=False)
        except OSError as error:
            raise CommandError(f"{file} cannot be created ({error.strerror}); choose a new name") from None
        try:
            with closing(sqlite3.connect(file)) as copy:
                connection.connection.backup(copy)
        except sqlite3.Error as error:
            file.unlink()
            raise CommandError(f"{file} was not written ({error})") from None
        self.stdout.write(f"Wrote {file}.")
