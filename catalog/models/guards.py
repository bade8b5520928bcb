"""Triggers that keep published manifests from being edited or deleted, even by hand-written SQL."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db import connections

from catalog.models.base import ManifestModel

_MESSAGE = "a published manifest is immutable; retract or supersede the run instead"


def guarded_tables() -> dict[str, str]:
    """Each table with its content column."""
    models = apps.get_app_config("catalog").get_models()
    tables = {model._meta.db_table: "manifest" for model in models if issubclass(model, ManifestModel)}
    return tables | {"catalog_artifact": "text"}


def install_guards(using: str, **_: Any) -> None:
    """Runs after every migration, because SQLite drops a table's triggers whenever Django rebuilds it."""
    connection = connections[using]
    statements = _postgresql if connection.vendor == "postgresql" else _sqlite
    existing = connection.introspection.table_names()
    with connection.cursor() as cursor:
        for table, content in guarded_tables().items():
            for statement in statements(table, content) if table in existing else ():
                cursor.execute(statement)


def _sqlite(table: str, content: str) -> Iterator[str]:
    events = {
        "update": f"UPDATE OF id, digest, {content} ON {table} WHEN "
        f"NEW.id IS NOT OLD.id OR NEW.digest IS NOT OLD.digest OR NEW.{content} IS NOT OLD.{content}",
        "delete": f"DELETE ON {table}",
        # REPLACE deletes the old row without firing a delete trigger.
        "replace": f"INSERT ON {table} WHEN EXISTS (SELECT 1 FROM {table} WHERE id = NEW.id OR digest = NEW.digest)",
    }
    for name, event in events.items():
        refusal = f"BEGIN SELECT RAISE(ABORT, '{_MESSAGE}'); END"
        yield f"CREATE TRIGGER IF NOT EXISTS {table}_no_{name} BEFORE {event} {refusal}"


def _postgresql(table: str, content: str) -> Iterator[str]:
    yield (
        "CREATE OR REPLACE FUNCTION catalog_refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{_MESSAGE}'; END $$"
    )
    events = {
        "update": f"UPDATE OF id, digest, {content} ON {table} FOR EACH ROW WHEN "
        f"((NEW.id, NEW.digest, NEW.{content}) IS DISTINCT FROM (OLD.id, OLD.digest, OLD.{content}))",
        "delete": f"DELETE ON {table} FOR EACH ROW",
        "truncate": f"TRUNCATE ON {table}",
    }
    for name, event in events.items():
        yield f"CREATE OR REPLACE TRIGGER {table}_no_{name} BEFORE {event} EXECUTE FUNCTION catalog_refuse_change()"
