import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog.manifests.bundle import Problem, RunEntry
from catalog.manifests.errors import InputError
from catalog.readers import reading
from catalog.readers.common.files import InputFile
from catalog.readers.common.hints import Hints
from tests.catalog.readers.tools.json_samples import GPU, SAMPLES, definition, ns, traces

ODD_VALUES = [
    *("null", "true", "0", "-1", "0.5", "1e-320", "1e99", "1e999", "NaN", "9" * 400, "[]", "{}", "[[1]]", '{"a": {}}'),
    *('""', '" "', '"x"', '"1e999"', '"\\u0000"', '"\\ud800"', f'"{"x" * 999}"', '"0001-01-01T00:00+09:00"'),
    "[" * 200 + "]" * 200,
]


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def damaged(data, document):
    parent, key = data.draw(st.sampled_from(list(slots(document))))
    how, odd = data.draw(st.sampled_from(["value"] * 4 + ["key", "twice", "drop", "cut", "byte"])), None
    if how == "drop":
        del parent[key]
    elif how == "key" and isinstance(parent, dict):
        parent["<odd>"], odd = parent.pop(key), data.draw(st.sampled_from([v for v in ODD_VALUES if v[0] == '"']))
    elif how in ("value", "twice"):
        parent[key] = "<odd>"
        odd = data.draw(st.sampled_from(ODD_VALUES)) if how == "value" else f"1, {json.dumps(key)}: 2"
    content = json.dumps(document).replace('"<odd>"', odd or "").encode()
    if how not in ("cut", "byte"):
        return content
    at = data.draw(st.integers(0, len(content)))
    return content[:at] + (b"" if how == "cut" else data.draw(st.binary(max_size=2)) + content[at + 1 :])


@pytest.mark.parametrize("name", [*SAMPLES, "definition"])
@settings(max_examples=150)
@given(data=st.data())
def test_damaged_input_gives_runs_or_located_problems(name, data):
    file = InputFile.from_bytes("a.json", damaged(data, SAMPLES.get(name, definition)()))
    hints = Hints(gpu=GPU, level=1)
    try:
        if name == "definition":
            reader, whole = reading.flashinfer_trace, InputFile.from_bytes("a.json", json.dumps(traces()).encode())
            entries = list(reader.read(whole, hints, reader.definitions_in([file])))
        else:
            getattr(reading, name).recognizes(file)
            entries = list(getattr(reading, name).read(file, hints))
    except InputError as error:
        entries = [Problem.of(error, file.name)]
    for entry in entries:
        if isinstance(entry, Problem):
            assert entry.where.startswith("a.json")
        elif isinstance(entry, RunEntry):
            run = entry.manifest.spec
            assert ns(run) > 0 if run["status"] == "passed" else "timing" not in run
