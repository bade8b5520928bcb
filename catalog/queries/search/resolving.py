"""Search for programs: the same matching, from stated fields instead of typed words."""

from collections.abc import Mapping
from typing import Any

from catalog.models import Group, Operation, Run
from catalog.policies import gpus, vocabulary
from catalog.queries.paging import Window
from catalog.queries.rows import RunRow, run_rows
from catalog.queries.search import matching
from catalog.queries.search.answer import Answer, answer
from catalog.queries.search.lexicon import lexicon
from catalog.queries.search.question import Question

MATCHES = 5


def resolve(wanted: Mapping[str, Any]) -> tuple[Answer, RunRow | None]:
    def given(name: str) -> list[str]:
        return [wanted[name].lower()] if wanted.get(name) else []

    words, name = lexicon(), wanted["operation"]
    question = Question(
        name,
        gpus=[gpus.identify(text) for text in given("gpu")],
        dtypes=[vocabulary.dtype_name(text) for text in given("dtype")],
        passes=given("pass"),
        axes=[(axis, size if isinstance(size, int) else size.lower()) for axis, size in wanted.get("axes", {}).items()],
        licenses=given("license"),
        levels=given("evidence"),
        workload=name if name.startswith("sha256:") else "",
    )
    if question.workload:
        named = list(Group.objects.filter(workload__digest=name).values_list("operation_id", flat=True))
    else:
        named = list(Operation.objects.filter(slug=name).values_list("pk", flat=True))
    operations: dict[int, list[str]] = {pk: [] for pk in named if pk in words.operations}
    if not operations:
        question.words = vocabulary.operation_words(name)
        operations = matching.matching_operations(question, words)
    if not operations:
        return Answer(question), None
    found = answer(question, words, operations, Window(size=MATCHES))
    leader = next((result.group.leader for result in found.exact if result.group.leader), None)
    return found, run_rows(Run.objects.filter(pk=leader.id))[0] if leader else None
