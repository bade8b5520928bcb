"""The catalog's own words. They are held in memory, so that search behaves the same on every database."""

import difflib
import re
from collections import defaultdict
from dataclasses import dataclass, field

from django.db.models import Count

from catalog.models import Environment, Group, Implementation, Operation, Source, Workload
from catalog.policies import vocabulary, workloads
from catalog.queries.versioned import versioned

MOST_IMPLEMENTATION_NAMES = 5000
SAMPLED_WORKLOADS = 5000
_NO_SOURCE_NAME = {"kernel", "bench", "direct", "community"}


@dataclass(frozen=True)
class OperationEntry:
    title_words: frozenset[str]
    groups: int


@dataclass
class Lexicon:
    operations: dict[int, OperationEntry] = field(default_factory=dict)
    operations_by_word: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    implementations_by_word: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    sources: dict[str, int] = field(default_factory=dict)
    gpus: dict[int, str] = field(default_factory=dict)
    axes: set[str] = field(default_factory=set)

    def operations_with(self, word: str) -> set[int]:
        """Titles run words together ("LeakyReLU", "conv2d"), so a word of some length also matches inside them."""
        if len(word) < 4:
            return self.operations_by_word.get(word, set())
        return set().union(*(ids for known, ids in self.operations_by_word.items() if word in known))

    def correction(self, word: str) -> str:
        alike = [known for known in self.operations_by_word if abs(len(known) - len(word)) < 3 and known[0] == word[0]]
        return next(iter(difflib.get_close_matches(word, alike, 1, 0.78)), "") if len(word) >= 4 else ""

    def sources_named(self, text: str) -> list[str]:
        wanted = text.lower()
        return [wanted] if wanted in self.sources else [slug for slug in self.sources if slug.startswith(wanted)]

    def is_source_word(self, word: str) -> bool:
        return word not in _NO_SOURCE_NAME and any(slug.partition("-")[0] == word for slug in self.sources)


@versioned
def lexicon() -> Lexicon:
    words = Lexicon(
        sources=dict(Source.objects.values_list("slug", "pk")), gpus=dict(Environment.objects.values_list("pk", "gpu"))
    )
    sizes = dict(Group.objects.listed().values_list("operation_id").annotate(Count("pk")))
    for pk, title, family in Operation.objects.values_list("pk", "title", "family"):
        if pk in sizes:
            own = vocabulary.operation_words(title)
            words.operations[pk] = OperationEntry(frozenset(own), sizes[pk])
            for word in [*own, *vocabulary.operation_words(family)]:
                words.operations_by_word[word].add(pk)
    names = Implementation.objects.values_list("name", "project__name").annotate(n=Count("pk")).order_by("-n")
    for name, project, _ in names[:MOST_IMPLEMENTATION_NAMES]:
        for word in re.findall(r"[^\W\d_]{3,}", f"{name} {project or ''}".lower()):
            words.implementations_by_word[word].add(name)
    for packed in Workload.objects.order_by("pk").values_list("parameters", flat=True)[:SAMPLED_WORKLOADS]:
        for parameter in workloads.unpacked_parameters(packed)[1]:
            words.axes |= {vocabulary.axis_key(name) for name in (parameter.name, parameter.label) if name}
    return words
