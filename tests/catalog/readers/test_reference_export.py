import json

import zstandard

from catalog.manifests.digests import comparison_key
from catalog.manifests.manifest import Manifest
from catalog.models import Group, Run, Source
from tests.factories import Result, import_file, read
from tests.pages import text

RUN_ID = "01a00732-02c7-7f29-b522-9324b803cfbe"


def export(**changes):
    bundle = Result().bundle()
    operation, workload, record = bundle["operations"][0], bundle["workloads"][0], bundle["runs"][0]
    implementation = bundle["implementations"][0]["manifest"]
    run = {"id": RUN_ID, "sourceId": "s", "runDigest": Result().digest, "manifest": record}
    run["comparisonKey"] = comparison_key(record["run"]["spec"], workload["spec"], "latency:mean:ns")
    rows = [
        ("sources", {"id": "s", "slug": "elsewhere", "name": "Elsewhere", "policy": {"license": "CC0-1.0"}}),
        ("projects", {"id": "p", "name": "Nickname", "manifest": bundle["projects"][0]}),
        ("operations", {"semanticDigest": Manifest.parse(operation).digest, "manifest": operation}),
        ("workloads", {"workloadDigest": Manifest.parse(workload).digest, "manifest": workload}),
        (
            "implementations",
            {
                "projectId": "p",
                "implementationDigest": Manifest.parse(implementation).digest,
                "manifest": implementation,
            },
        ),
        ("benchmark_runs", run | changes),
        ("serving_runs", {}),
    ]
    return "\n".join(json.dumps({"table": table, "row": row}) for table, row in rows)


def test_a_run_keeps_its_id_and_its_sources_terms(db):
    assert import_file(export()).counts == {"new": 1, "existing": 0, "rejected": 0, "skipped": 1}
    run = Run.objects.get(pk=RUN_ID)
    assert (run.source.license, run.implementation.project.name, run.rank) == ("CC0-1.0", "Nickname", 1)


def test_a_row_whose_stated_key_is_wrong_is_refused():
    runs, problems = read(export(comparisonKey="sha256:" + "0" * 64))
    assert not runs and problems[0].where == "results.json, line 6, comparisonKey"


def test_the_real_export(db, client, real_data):
    path = real_data / "kernelindex" / "catalog-2026-08-16.jsonl.zst"
    imported = import_file(path)
    assert (imported.counts, Group.objects.count()) == (
        {"new": 7857, "existing": 0, "rejected": 0, "skipped": 722},
        1912,
    )
    with zstandard.open(path, "rt") as lines:
        rows = [json.loads(line)["row"] for line in lines if line.startswith('{"table":"benchmark_runs"')]
    ours = {(str(pk), digest, key) for pk, digest, key in Run.objects.values_list("pk", "digest", "group__key")}
    assert ours == {(row["id"], row["runDigest"], row["comparisonKey"]) for row in rows}
    assert not Run.objects.impossible().exists() and Run.objects.filter(ceiling_share__gt=0).count() > 1000
    assert "Reciprocity" in Source.objects.get(slug="gpumode-kernelbot").license
    assert "did not pass: runtime error" in text(
        client.get(Run.objects.filter(status="runtime_error")[0].get_absolute_url())
    )
