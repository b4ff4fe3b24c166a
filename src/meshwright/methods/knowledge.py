"""What MTI and MAIF are given, what they answer, and the last steps that they share."""

from typing import Any, NamedTuple

import numpy as np

from meshwright.arrays import Bools, Floats, Ints, rows_of
from meshwright.errors import UsageError
from meshwright.mesh.check_tags import CHECK_TAGS
from meshwright.mesh.thesaurus import Thesaurus
from meshwright.methods.candidates import Candidates, follow, sums
from meshwright.methods.pairs import Pairs, find_pairs
from meshwright.methods.rules import Revision, Rules, compile_rules, read_rules
from meshwright.methods.statistics import FULL_SHARE, Statistics
from meshwright.sources.bags import Bags
from meshwright.sources.batch import Batch
from meshwright.sources.keys import keys_of, places_in
from meshwright.sources.neighbour_search import Neighbours
from meshwright.sources.neighbours import NeighbourIndex
from meshwright.sources.scores import Scores

MOST_HEADINGS = 100
ABSTENTION = 0.15  # so that distant neighbours, as in a small index, cannot carry a vote
_NAME_WORDS = 1.0  # what all the words of its name add to a heading's vote, as a share of it


class Knowledge(NamedTuple):
    """Built once a model, and never changed."""

    thesaurus: Thesaurus
    neighbours: NeighbourIndex | None
    statistics: Statistics
    rules: Rules
    is_check_tag: Bools

    @classmethod
    def of(
        cls, thesaurus: Thesaurus, neighbours: NeighbourIndex | None, statistics: Statistics
    ) -> "Knowledge":
        is_check_tag = np.zeros(len(thesaurus), bool)
        is_check_tag[[thesaurus.numbers[id_] for id_ in CHECK_TAGS if id_ in thesaurus.numbers]] = 1
        rules = compile_rules(read_rules(), thesaurus)
        return cls(thesaurus, neighbours, statistics, rules, is_check_tag)

    def index_for(self, path: str, filter: str) -> NeighbourIndex | None:
        """The index to search, if any. A path or a filter that cannot do without one is refused."""
        if self.neighbours is None and (path == "neighbours" or filter == "strict"):
            asked = "--filter strict" if filter == "strict" else "--path neighbours"
            raise UsageError(f"{asked} needs a neighbour index, which this model lacks")
        if filter == "strict" and path != "both":
            raise UsageError("--filter strict keeps what both paths find, so it needs --path both")
        return None if path == "dictionary" else self.neighbours

    def matched_headings(self, concepts: Bags) -> tuple[Ints, Any]:
        """The items of `concepts` that are not qualifiers, each with its row."""
        is_heading = concepts.items["id"] < len(self.thesaurus)
        return rows_of(concepts.offsets)[is_heading], concepts.items.compress(is_heading)

    def credible_votes(self, candidates: Candidates, terms: Bags, path: str) -> Floats:
        """The votes, revised for each heading that the dictionary looked for and did not find.

        They count for less if texts usually name it, and for more if this one has its name's words.
        """
        if path != "both" or self.neighbours is None:
            return candidates.voted
        silent = np.flatnonzero(candidates.matched == 0)
        headings, documents = candidates.headings[silent], candidates.documents[silent]
        origin, wanted = follow(self.statistics.name_terms, headings)
        in_text = np.sort(keys_of(rows_of(terms.offsets), terms.items["id"]))
        is_there = places_in(in_text, keys_of(documents[origin], wanted)) >= 0
        idf = self.neighbours.idf[wanted]
        there, whole = sums(origin, idf * is_there, len(silent)), sums(origin, idf, len(silent))
        unnamed = (self.statistics.unnamed[headings] + 1.0) / (FULL_SHARE + 1)
        votes = candidates.voted.copy()
        votes[silent] *= np.sqrt(unnamed) * (
            1 + _NAME_WORDS * (there / np.maximum(whole, 1e-9)) ** 2
        )
        return votes


class Answer(NamedTuple):
    scores: Scores  # best first, in 0..1
    neighbours: Neighbours | None
    pairs: Pairs


def answer(
    revision: Revision, batch: Batch, neighbours: Neighbours | None, knowledge: Knowledge, path: str
) -> Answer:
    """Rank the final list, and give its headings their qualifiers."""
    scores = revision.candidates.best_first(len(batch.documents), MOST_HEADINGS)
    pairs = find_pairs(
        scores,
        None if path == "neighbours" else batch,
        (neighbours, knowledge.neighbours) if neighbours and knowledge.neighbours else None,
        (revision.keys, revision.qualifiers),
        knowledge.statistics,
        knowledge.thesaurus.allowable,
    )
    return Answer(scores, neighbours, pairs)
