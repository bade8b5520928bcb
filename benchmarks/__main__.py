import argparse
import json
import os
import tempfile
from pathlib import Path

import django

from benchmarks.processes import kernelindex


def measure_import(name: str, *command: str) -> None:
    usage = kernelindex(*command, "--publish", "--json")
    runs = json.loads(usage.output)["counts"]["new"]
    print(
        f"| {name} | {runs:,} | {usage.seconds:.1f} s | {runs / usage.seconds:,.0f} | {usage.peak_megabytes:.0f} MB |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Measures a throw-away site.")
    parser.add_argument("paths", nargs="*", type=Path, help="what to import; by default, the two public sources")
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database; by default, SQLite")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"KERNELINDEX_DATA_DIR": folder, "DATABASE_URL": options.database_url, "REDIS_URL": ""}
        os.environ["DJANGO_SETTINGS_MODULE"] = "kernelindex.settings"
        kernelindex("migrate")
        print("| Import | Runs | Time | Runs a second | Peak memory |\n|---|---|---|---|---|")
        for path in options.paths:
            measure_import(path.name, "import_runs", str(path))
        for source in () if options.paths else ("kernelbench", "liger"):
            measure_import(f"{source}, with its download", "sync_source", source)
        django.setup()
        from benchmarks import pages

        print()
        for line in pages.report():
            print(line, flush=True)


main()
