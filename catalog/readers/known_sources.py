"""The terms of the public sources, and the caveats that hold for all their runs."""

from catalog.manifests.bundle import CaveatEntry, SourceEntry

KERNELBENCH = SourceEntry(
    slug="kernelbench",
    name="KernelBench baseline timings",
    url="https://github.com/ScalingIntelligence/KernelBench",
    license="MIT",
    attribution="KernelBench, by the Scaling Intelligence Lab at Stanford University",
)
LIGER = SourceEntry(
    slug="liger-kernel-bench",
    name="Liger-Kernel benchmarks",
    url="https://github.com/linkedin/Liger-Kernel",
    license="BSD-2-Clause",
    attribution="Liger-Kernel, by LinkedIn Corporation",
)
COMMUNITY = SourceEntry(
    slug="community",
    name="Community uploads",
    terms="Self-reported by contributors. Each run's page names its contributor, its licence and its source.",
)
DIRECT = SourceEntry(slug="direct", name="Direct imports", terms="Imported by this site's operator, naming no source.")
SOURCES = {source.slug: source for source in (KERNELBENCH, LIGER, COMMUNITY, DIRECT)}

CAVEATS = [
    CaveatEntry(
        "source",
        KERNELBENCH.slug,
        KERNELBENCH.name,
        "The observed date is that of the KernelBench commit, not of the measurement. In the commit of 2026-03-05, "
        "the H100 PCIe timings date from 2025-07-21 and the Modal timings from 2025-12-31.",
    )
]
