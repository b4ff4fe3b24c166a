"""A batch of documents, segmented once for every source."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from meshwright.arrays import Bools, Ints, joined, select_rows
from meshwright.document import FIELDS, Document
from meshwright.kernel import kernel
from meshwright.text.bridge import Bridge, translate
from meshwright.text.language import detect, language_code
from meshwright.text.lexicon import (
    FULL_WEIGHT,
    NUMERAL,
    STOP,
    Lexicon,
    Senses,
    analyse_all,
    distinct_words,
    numeral_root,
)
from meshwright.text.segment import CAPITALS, NUMBER, SENTENCE, Words, segment
from meshwright.text.word_lists import FOREIGN, FRENCH

TITLE = FIELDS.index("title")


class Tokens(NamedTuple):
    """Document d has tokens `offsets[d]` to `offsets[d + 1]`: its title, abstract, then body."""

    offsets: Ints
    french: Bools  # of each document
    field: Ints  # its place in FIELDS
    start: Ints  # in characters of that field
    end: Ints
    marks: Ints  # see segment.py
    initial: Ints
    english: Senses  # for French, the best translation
    second: Senses  # for French, the next best; to be ignored in English
    native: Senses  # in the document's own language


def tokenize(
    documents: Sequence[Document], lexicon: Lexicon, bridge: Bridge, language: str | None = None
) -> tuple[Tokens, list[str]]:
    """The documents' tokens, and each one's language: `language`, its own, or as detected."""
    texts = [text for one in documents for text in (one.title, one.abstract, one.body)]
    words = segment(texts)
    offsets = words.offsets[:: len(FIELDS)].copy()
    english, field, unknown, shares = _look_up(
        words, lexicon.words.find(words.key), lexicon.senses, len(FIELDS)
    )
    languages = [
        language
        or (one.language and language_code(one.language))
        or detect(f"{one.title} {one.abstract[:2000] or one.body[:2000]}", *share)
        for one, share in zip(documents, shares.tolist(), strict=True)
    ]
    french = np.array([code == "fr" for code in languages], bool)
    if len(unknown):
        spellings, which = distinct_words(texts, words, unknown)
        stems, senses = analyse_all(spellings, "en")
        senses["term"] = lexicon.terms.find(stems)
        english[unknown] = senses.take(which)
    second = native = english
    if french.any():
        english, second, native = _from_french(
            texts, words, select_rows(offsets, np.flatnonzero(french))[1], english, lexicon, bridge
        )
    spans = (words.start, words.end, words.marks, words.initial)
    return Tokens(offsets, french, field, *spans, english, second, native), languages


def _from_french(
    texts: list[str], words: Words, chosen: Ints, english: Senses, lexicon: Lexicon, bridge: Bridge
) -> tuple[Senses, Senses, Senses]:
    """The three readings of `Tokens`, with the `chosen` words read as French."""
    chosen = chosen[words.marks[chosen] & NUMBER == 0]
    spellings, which = distinct_words(texts, words, chosen)
    examples = np.empty(len(spellings), np.int64)
    examples[which] = chosen
    readings = translate(spellings, english.take(examples), lexicon, bridge)
    # Each token's row of a table in which the French words follow the English readings.
    own = np.arange(len(english))
    own[chosen] = len(english) + which
    # The letter of "vitamine A" is no French stop word.
    capital = words.marks[chosen] & (CAPITALS | SENTENCE) == CAPITALS
    letters = chosen[capital & (words.end[chosen] - words.start[chosen] == 1)]
    translated = own.copy()
    translated[letters] = letters
    native, best, second = (
        joined(english, senses).take(rows)
        for senses, rows in zip(readings, (own, translated, translated), strict=True)
    )
    second["weight"][translated < len(english)] = 0
    return best, second, native


@kernel
def _look_up(
    words: Words, ranks: Ints, senses: Senses, fields: int
) -> tuple[Senses, Ints, Ints, Ints]:
    """Senses, fields, the words not known, and each document's shares for `detect`."""
    count = len(words.key)
    found, field = np.empty(count, senses.dtype), np.empty(count, np.uint8)
    unknown, missing = np.empty(count, np.int64), 0
    shares = np.empty(((len(words.offsets) - 1) // fields, 3))
    for document in range(len(shares)):
        missing_before, spelled, english, french, foreign = missing, 0, 0, 0, 0
        for text in range(document * fields, (document + 1) * fields):
            for token in range(words.offsets[text], words.offsets[text + 1]):
                field[token] = text - document * fields
                found[token] = senses[max(ranks[token], 0)]
                sense = found[token]
                if words.marks[token] & NUMBER:
                    sense["root"] = numeral_root(np.uint64(words.tenths[token]))
                    sense["lemma"], sense["word"] = words.tenths[token], ranks[token]
                    sense["term"], sense["kind"], sense["cue"] = -1, NUMERAL, 0
                    sense["weight"] = FULL_WEIGHT
                    continue
                spelled += 1
                if ranks[token] < 0:
                    unknown[missing] = token
                    missing += 1
                else:
                    french += sense["cue"] == FRENCH
                    foreign += sense["cue"] == FOREIGN
                    # Shorter stop words belong to many languages.
                    english += (sense["kind"] & STOP != 0) & (
                        words.end[token] - words.start[token] > 2
                    )
        shares[document, 0] = 1 - (missing - missing_before + french + foreign) / max(spelled, 1)
        shares[document, 1], shares[document, 2] = (
            english / max(spelled, 1),
            french / max(spelled, 1),
        )
    return found, field, unknown[:missing], shares
