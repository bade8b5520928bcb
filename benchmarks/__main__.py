import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import django

from benchmarks import load, synthetic
from benchmarks.processes import kernelindex


def measure_import(name: str, *command: str) -> None:
    usage = kernelindex(*command, "--publish", "--json")
    runs = json.loads(usage.output)["counts"]["new"]
    rate = f"{usage.seconds:.1f} s | {runs / usage.seconds:,.0f}"
    print(f"| {name} | {runs:,} | {rate} | {usage.peak_megabytes:.0f} MB |", flush=True)


def measure_client() -> None:
    times = []
    for _ in range(9):
        start = time.perf_counter()
        subprocess.run([Path(sys.executable).with_name("ki"), "--help"], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    print(f"`ki --help` takes {sorted(times)[4] * 1000:.0f} ms.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Measures a throw-away site.")
    parser.add_argument("paths", nargs="*", type=Path, help="what to import; by default, the two public sources")
    parser.add_argument("--synthetic", type=int, metavar="RUNS", help="import a made-up catalog instead")
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database; by default, SQLite")
    parser.add_argument("--load-seconds", type=int, default=60, help="0 leaves out the test under load")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"KERNELINDEX_DATA_DIR": folder, "DATABASE_URL": options.database_url, "REDIS_URL": ""}
        os.environ["DJANGO_SETTINGS_MODULE"] = "kernelindex.settings"
        kernelindex("migrate")
        paths = [synthetic.write(Path(folder, "synthetic"), options.synthetic)] if options.synthetic else options.paths
        print(f"\n## {'PostgreSQL' if options.database_url else 'SQLite'}\n")
        print("| Import | Runs | Time | Runs a second | Peak memory |\n|---|---|---|---|---|")
        for path in paths:
            measure_import(path.name, "import_runs", str(path))
        for source in () if paths else ("kernelbench", "liger"):
            measure_import(f"{source}, with its download", "sync_source", source)
        export = kernelindex("export_runs", f"{folder}/export.zst")
        print(f"\nExporting takes {export.seconds:.1f} s and {export.peak_megabytes:.0f} MB.\n")
        django.setup()
        from benchmarks import pages

        for line in pages.report():
            print(line, flush=True)
        print()
        if options.load_seconds:
            print(load.report(pages.run_pages(50_000), options.load_seconds))
    measure_client()


main()
