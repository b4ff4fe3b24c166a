"""Long texts, cut at sentence ends into pieces of about an abstract's length."""

from typing import NamedTuple

import numpy as np

from meshwright.arrays import Ints, offsets_of, rows_of
from meshwright.methods.candidates import sums
from meshwright.sources.bags import Bags, concept_bags, term_bags
from meshwright.sources.batch import Batch
from meshwright.sources.dictionary import Matches
from meshwright.sources.keys import distinct, documents_of, headings_of, keys_of
from meshwright.sources.neighbour_search import Neighbours
from meshwright.sources.scores import descending
from meshwright.text.segment import SENTENCE
from meshwright.text.tokens import Tokens

CHUNK_CHARACTERS = 2_000
_LONGEST_SENTENCE = 1_000  # in characters; a text without full stops is cut between words
_MOST_NEIGHBOURS = 100  # of a whole document


class Chunks(NamedTuple):
    """Document d has chunks `offsets[d]` to `offsets[d + 1]`, at least one."""

    offsets: Ints
    terms: Bags
    concepts: Bags


def boundaries(tokens: Tokens) -> tuple[Ints, Ints]:
    """Each document's first chunk, and each chunk's first token; both with the end added."""
    opens_field = np.diff(tokens.field, prepend=0) != 0
    opens_field[tokens.offsets[:-1][np.diff(tokens.offsets) > 0]] = True
    position = offsets_of(np.where(opens_field, tokens.end, np.diff(tokens.end, prepend=0)))
    origins = position[tokens.offsets]
    lengths = np.diff(origins)
    offsets = offsets_of(np.maximum(np.rint(lengths / CHUNK_CHARACTERS), 1).astype(np.int64))
    owner = rows_of(offsets)
    number = np.arange(len(owner)) - offsets[owner]
    ideal = origins[owner] + lengths[owner] * number // np.diff(offsets)[owner]
    word = np.searchsorted(position, ideal, side="right") - 1
    sentences = np.append(0, np.flatnonzero(tokens.marks & SENTENCE))
    sentence = sentences[np.searchsorted(sentences, word, side="right") - 1]
    cut = np.where(position[word] - position[sentence] < _LONGEST_SENTENCE, sentence, word)
    firsts = np.where(number == 0, tokens.offsets[owner], cut)
    return offsets, np.append(firsts, tokens.offsets[-1])


def chunk(batch: Batch) -> Chunks:
    offsets, firsts = boundaries(batch.tokens)
    if offsets[-1] == len(batch.documents):
        return Chunks(offsets, batch.terms, batch.concepts)
    tokens = batch.tokens._replace(offsets=firsts, french=batch.tokens.french[rows_of(offsets)])
    found = batch.matches.found.take(np.argsort(batch.matches.found["first"], kind="stable"))
    matches = Matches(np.searchsorted(found["first"], firsts), found)
    terms, concepts = (
        int(bags.items["id"].max(initial=0)) + 1 for bags in (batch.terms, batch.concepts)
    )
    return Chunks(offsets, term_bags(tokens, terms), concept_bags(tokens, matches, concepts))


def recombine(neighbours: Neighbours, chunks: Chunks) -> Neighbours:
    """From the chunks' neighbours to the documents', by root mean square similarity."""
    keys = keys_of(rows_of(chunks.offsets)[rows_of(neighbours.offsets)], neighbours.rows)
    merged = distinct(keys)
    squares = sums(np.searchsorted(merged, keys), neighbours.similarities**2, len(merged))
    documents = documents_of(merged)
    similarities = np.sqrt(squares / np.diff(chunks.offsets)[documents]).astype(np.float32)
    offsets = np.searchsorted(documents, np.arange(len(chunks.offsets)))
    nearest = np.arange(len(merged)) - offsets[documents] < _MOST_NEIGHBOURS
    order = descending(offsets, similarities)[nearest]
    return Neighbours(offsets_of(nearest)[offsets], headings_of(merged)[order], similarities[order])
