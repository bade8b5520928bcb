"""How to reproduce a run, and its raw samples where they are on record."""

import json
import math
from dataclasses import dataclass

from catalog.models import Artifact
from catalog.policies import evidence, runnable, units
from catalog.queries.run_detail import RunDetail
from catalog.queries.run_facts import Fact
from catalog.queries.wording import web_link

BINS = 24
_OWN_COMMANDS = {
    "liger_kernel_bench": "cd benchmark/scripts   # in a Liger-Kernel checkout\npython benchmark_{benchmark}.py",
    "gpumode_kernelbot": "popcorn-cli submit --leaderboard {benchmark} --mode benchmark SUBMISSION.py",
    "flashinfer": "flashinfer-bench run --local TRACE_SET --definitions {benchmark}",
}


@dataclass(frozen=True)
class Recipe:
    is_ours: bool
    command: str
    harness: str
    link: str


def recipe_for(run: RunDetail, site: str) -> Recipe:
    spec = run.protocol["spec"]
    name, link = spec["harness"]["name"], web_link(spec["harness"].get("repository", "") or run.source_url)
    if not runnable.obstacle(run.manifest, run.implementation, run.operation):
        return Recipe(True, f"ki reproduce {run.id} --url {site} --post", name, link)
    family, benchmark = (
        spec.get("comparability", {}).get("family", ""),
        run.spec.get("sourceNative", {}).get("benchmark", ""),
    )
    template = next((text for start, text in _OWN_COMMANDS.items() if family.startswith(start)), "")
    # The name goes into a command that people paste, so it is used only if it is one plain word.
    is_plain = benchmark[:1].isalnum() and benchmark.replace("_", "").replace("-", "").isalnum()
    return Recipe(False, template.format(benchmark=benchmark if is_plain else "NAME"), name, link)


@dataclass(frozen=True)
class Histogram:
    # For each bin: its x position, its top, its height and its count.
    bars: list[tuple[int, str, str, int]]
    low: str
    high: str
    count: int


def artifacts_of(run: RunDetail) -> tuple[list[Fact], Histogram | None]:
    named = evidence.raw_evidence(run.spec)
    if not named:
        return [], None
    source = (run.implementation or {}).get("spec", {}).get("source", {}).get("contentDigest")
    digests = [source, *(reference["digest"] for _, reference in named)]
    stored = dict(Artifact.objects.filter(digest__in=digests).values_list("digest", "text"))
    facts = [Fact("source", source, f"/artifacts/{source}", True)] if source in stored else []
    for kind, reference in named:
        digest = reference["digest"]
        facts.append(
            Fact(kind, digest, f"/artifacts/{digest}" if digest in stored else web_link(reference["uri"]), True)
        )
    raw = next((stored.get(reference["digest"]) for kind, reference in named if kind == "raw samples"), None)
    return facts, _histogram(raw) if raw else None


def _histogram(text: str) -> Histogram | None:
    match _parsed(text):
        case {"unit": "ns", "samples": list(samples)} if samples and all(
            type(ns) is int and 0 < ns < 2**53 for ns in samples
        ):
            low, high = min(samples), max(samples)
        case _:
            return None
    counts = [0] * BINS
    for ns in samples:
        counts[min(int(math.log(ns / low) / (math.log(high / low) or 1) * BINS), BINS - 1)] += 1
    heights = [max(count / max(counts) * 60, 1) if count else 0 for count in counts]
    bars = [
        (n * 15, f"{62 - h:.1f}", f"{h:.1f}", count)
        for n, (h, count) in enumerate(zip(heights, counts, strict=True))
        if count
    ]
    return Histogram(bars, units.format_value(low, "ns"), units.format_value(high, "ns"), len(samples))


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
