"""A model of format 1 must give these results in every later release."""

import json

import pytest

import meshwright

ITEMS = [
    {
        "title": "Zorvaplatin to treat lung cancer",
        "abstract": "We report a 52-year-old man with bleeding. He was given tranexamic acid.",
        "journal": "J Invent Oncol",
        "year": 2015,
    },
    {"title": "Traitement de l'asthme chez un enfant de 9 ans", "language": "fr"},
]


def scores(indexer, method):
    """Each item's headings, pairs, types and supplementary concepts; a star ends its key."""
    found = []
    for result in indexer.index(ITEMS, method=method):
        others = [*(result.publication_types or ()), *(result.supplementary or ())]
        row = {concept.id: concept.score for concept in others}
        for heading in result.headings:
            row[heading.id + "*" * bool(heading.major)] = heading.score
            row |= {f"{heading.id}/{one.id}": one.score for one in heading.qualifiers or ()}
        found.append(row)
    return found


@pytest.mark.parametrize("method", ["hybrid", "fast", "probenet", "mti", "maif"])
def test_results_have_not_changed(model_folder, method):
    expected = json.loads(model_folder.with_suffix(".json").read_bytes())[method]
    assert all(expected)
    # Loose enough for another processor's rounding.
    close = [pytest.approx(row, abs=0.01) for row in expected]
    assert scores(meshwright.load(model_folder), method) == close
