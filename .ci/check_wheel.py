"""Run with an unpacked wheel first on the path: its command, templates, static files and starter data must all work."""

import os
import subprocess
from pathlib import Path

import django
from django.test import Client

import catalog

installed = Path("installed").resolve()
assert Path(catalog.__file__).resolve().is_relative_to(installed)
starter = installed / "catalog" / "data" / "starter.json"
subprocess.run([installed / "bin" / "kernelindex", "import_runs", starter, "--publish"], check=True)
os.environ["DJANGO_SETTINGS_MODULE"] = "kernelindex.settings"
django.setup()
client = Client(headers={"host": "localhost"})
run = client.get("/api/v1/runs").json()["results"][0]
for path in (
    "/",
    f"/runs/{run['id']}",
    "/accounts/login/",
    "/static/kernelindex/site.css",
    "/static/admin/css/base.css",
):
    assert client.get(path).status_code == 200, path
