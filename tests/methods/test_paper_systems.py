import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meshwright.document import Document
from meshwright.errors import UsageError
from meshwright.methods import maif, mti
from meshwright.methods.candidates import Candidates
from meshwright.sources.keys import keys_of

both_systems = pytest.mark.parametrize("method", [mti, maif])
GOUT = Document("x", "A flare of gout", "The toe had swelling and redness. Asthma came later.")
WORDS = "asthma gout colchicine toe wheeze apple child drug therapy surgery review the . , 12"
TEXTS = st.lists(st.sampled_from(WORDS.split()), max_size=15).map(" ".join)


@both_systems
def test_each_path_runs_alone(library, method):
    matched = library.headings(method, GOUT, path="dictionary")
    voted = library.headings(method, GOUT, path="neighbours")
    assert {"Gout", "Asthma"} <= set(matched)
    assert "Colchicine" in set(voted) - set(matched)
    assert set(library.headings(method, GOUT)) == {*matched, *voted}


@both_systems
def test_what_both_paths_find_comes_first(library, method):
    assert next(iter(library.headings(method, GOUT))) == "Gout"


@both_systems
def test_a_match_that_indexers_never_chose_ranks_last(library, method):
    found = library.headings(method, "Hospitals, hospitals and gout", path="dictionary")
    assert list(found)[-1] == "Hospitals"


@both_systems
def test_each_filter_keeps_a_part_of_the_one_before(library, method):
    text = Document("x", "A flare of gout", "Hospitals saw a toe with swelling.")
    base, medium, strict = (
        set(library.headings(method, text, filter=level)) for level in ("base", "medium", "strict")
    )
    assert strict == {"Gout"}
    assert strict < medium
    assert "Hospitals" in base - medium


@both_systems
def test_without_an_index_only_the_dictionary_runs(library, method):
    starter = library._replace(knowledge=library.knowledge._replace(neighbours=None))
    assert starter.headings(method, GOUT) == library.headings(method, GOUT, path="dictionary")
    assert method.run(starter.batch(GOUT), starter.knowledge).neighbours is None
    for options in ({"filter": "strict"}, {"path": "neighbours"}):
        with pytest.raises(UsageError, match="needs a neighbour index"):
            starter.headings(method, GOUT, **options)


def test_strict_filtering_needs_both_paths(library):
    with pytest.raises(UsageError, match="--path both"):
        library.headings(mti, GOUT, path="dictionary", filter="strict")


@both_systems
def test_french_terms_are_found(library, method):
    assert {"Asthma", "Child"} <= set(library.headings(method, "L'asthme de l'enfant", "fr"))


@both_systems
@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    texts=st.lists(st.tuples(TEXTS, TEXTS), max_size=4),
    level=st.sampled_from(["base", "medium", "strict"]),
)
def test_an_answer_is_well_formed_whatever_its_batch(library, method, texts, level):
    documents = [Document("x", *text) for text in texts]
    answer = method.run(library.batch(*documents), library.knowledge, filter=level)
    scores, pairs = answer.scores, answer.pairs
    assert ((scores.values > 0) & (scores.values <= 1)).all()
    allowable = library.prepared.thesaurus.allowable
    assert allowable[scores.headings[pairs.entries], pairs.qualifiers].all()
    for row, document in enumerate(documents):
        alone = method.run(library.batch(document), library.knowledge, filter=level)
        first, stop = scores.offsets[row : row + 2]
        assert scores.headings[first:stop].tolist() == alone.scores.headings.tolist()
        assert scores.values[first:stop].tolist() == sorted(alone.scores.values, reverse=True)
        own = (pairs.entries >= first) & (pairs.entries < stop)
        assert (pairs.entries[own] - first).tolist() == alone.pairs.entries.tolist()
        assert pairs.scores[own].tolist() == alone.pairs.scores.tolist()


def test_mmi_rank_follows_its_formula():
    ranks = mti.mmi_rank(
        depth_sum=np.array([8.0, 4.0, 4.0, 0.0]),
        match=np.ones(4),
        frequency=np.array([0.1, 1.0, 0.5, 1.0]),
        in_title=np.array([True, False, False, False]),
    )
    half = np.log((3 * np.exp(5) + 1) / (np.exp(5) + 3)) / 5
    assert ranks == pytest.approx([1, 8 / 15, 8 / 15 * half, 2.75 / 15])


def candidates(library, **columns):
    """From a value for each heading's name in each column."""
    names = list(dict.fromkeys(name for column in columns.values() for name in column))
    keys = keys_of(np.zeros(len(names), int), np.array([library.number(name) for name in names]))
    values = {key: np.array([of.get(name, 0) for name in names]) for key, of in columns.items()}
    return Candidates.of(keys, **values)


def test_a_companion_in_the_list_lends_support(library):
    def colchicine(other):
        listed = candidates(library, matched={"Colchicine": 0.3, other: 0.9})
        return mti.cluster(listed, listed.voted, library.knowledge).scores[-1]

    assert colchicine("Gout") > colchicine("Asthma") == 0.3


def test_an_ancestor_shares_its_count_equally_among_occurring_children(library):
    found = candidates(
        library, matched={"Lung Diseases": 8, "Asthma": 1, "Pneumonia": 2, "Gout": 1}
    )
    assert maif.share_down(found, library.knowledge).tolist() == [2, 4, 5, 1]


def test_a_vote_for_an_unmatched_heading_depends_on_what_the_text_says(library):
    listed = candidates(library, voted={"Colchicine": 0.5, "Treatment Outcome": 0.5})

    def votes(text):
        return library.knowledge.credible_votes(listed, library.batch(text).terms, "both")

    always_named, never_named = votes("A toe")
    assert always_named < 0.2 < 0.4 < never_named
    assert votes("The outcome was poor, whatever the treatment")[1] == 2 * never_named


def test_fusion_adds_relative_scores(library):
    found = candidates(library, matched={"Asthma": 30, "Gout": 10}, voted={"Gout": 0.5})
    assert maif.fuse(found, found.voted).scores.tolist() == [0.75, 1.25]


def test_a_recurring_check_tag_is_promoted(library):
    statistics = library.knowledge.statistics
    statistics = statistics._replace(
        trust=np.full_like(statistics.trust, 200), idf=np.ones_like(statistics.idf)
    )
    trusting = library._replace(knowledge=library.knowledge._replace(statistics=statistics))

    def first(text):
        document = Document("x", "", f"Asthma, asthma, asthma and asthma. {text}")
        found = trusting.headings(maif, document, path="dictionary")
        return max(("Asthma", "Child"), key=found.get)

    assert first("One child.") == "Asthma"
    assert first("One child, then another child.") == "Child"


@both_systems
def test_neighbours_vote_on_pairs(library, method):
    found = library.pairs(method, GOUT, path="neighbours")
    assert {"Gout/drug therapy", "Colchicine/therapeutic use"} <= found


@both_systems
def test_a_loose_qualifier_joins_a_keyword_of_its_sentence(library, method):
    text = Document("x", "", "Malus was named. Surgery for lung diseases and budesonide.")
    found = library.pairs(method, text, path="dictionary")
    assert {pair for pair in found if "surgery" in pair} == {"Lung Diseases/surgery"}


def test_a_qualifier_alone_in_its_sentence_joins_the_most_frequent_keywords(library):
    def joined(text):
        pairs = library.pairs(maif, Document("x", "", f"{text} Surgery helped."), path="dictionary")
        return "Lung Diseases/surgery" in pairs

    assert joined("Lung diseases and lung diseases. Asthma, asthma and gout.")
    assert not joined("Lung diseases. Asthma, asthma, gout and gout.")
