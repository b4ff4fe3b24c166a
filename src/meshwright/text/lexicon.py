"""What a word means to the sources. The model's words are analysed once, in training."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from meshwright.arrays import Ints, rows_of
from meshwright.kernel import inline
from meshwright.text import word_lists
from meshwright.text.hashing import KeyMap, key_of, scramble
from meshwright.text.morphology import plain, singular, stem
from meshwright.text.segment import CAPITALS, Words, segment

STOP = 1
LINKING = 2
NUMERAL = 4  # its lemma is ten times its value
ACRONYM = 8  # nearly always written in capitals

SENSE = np.dtype(
    [
        ("root", np.uint64),  # shared by a word's derivatives and near synonyms
        ("lemma", np.uint32),  # shared by its spellings and inflections
        ("word", np.int32),  # its rank among the model's words, or -1
        ("term", np.int32),  # its stem's rank among the model's, or -1; stop words have none
        ("kind", np.uint8),
        ("cue", np.uint8),  # its part in a stated age
        ("weight", np.uint16),  # in thousandths; below 1,000 for a doubtful translation
    ]
)
Senses = NDArray[Any]
FULL_WEIGHT = 1000

_KINDS = {
    language: dict.fromkeys(words.split(), STOP)
    | dict.fromkeys(word_lists.LINKING_WORDS[language].split(), STOP | LINKING)
    for language, words in word_lists.STOP_WORDS.items()
}
_CUES = {
    language: {word: cue for cue, words in cues.items() for word in words.split()}
    for language, cues in word_lists.CUES.items()
}


class Lexicon(NamedTuple):
    """English words and their stems, each from the most frequent down."""

    words: KeyMap
    senses: Senses
    word_counts: Ints
    terms: KeyMap
    idf: NDArray[np.float32]  # of each term


class WordCounts(NamedTuple):
    """In how many texts each word occurs, how often in all, and how often in capitals."""

    documents: Counter[str]
    occurrences: Counter[str]
    capitals: Counter[str]


@inline
def numeral_root(tenths: Any) -> Any:
    return scramble(tenths + np.uint64(1))


@lru_cache(maxsize=1 << 17)
def analyse(spelling: str, language: str) -> tuple[int, tuple[int, ...]]:
    """The key of a word's stem (0 if it has no use as a term), and its sense without ranks."""
    word = plain(spelling)
    kind, cue = _KINDS[language].get(word, 0), _CUES[language].get(word, 0)
    digits = word_lists.NUMBER_WORDS[language].get(word, word)
    if digits.isdecimal():
        tenths = min(10 * int(digits[:5]), 60_000)
        root = int(numeral_root(np.array([tenths], np.uint64))[0])
        return 0, (root, tenths, -1, -1, NUMERAL, cue, FULL_WEIGHT)
    lemma = word if kind else singular(word, language)
    own = root = key_of(language + stem(lemma, language))
    if language == "en" and lemma in word_lists.NEAR_SYNONYMS:
        root = key_of(language + stem(word_lists.NEAR_SYNONYMS[lemma], language))
    sense = (root, key_of(lemma) >> 32, -1, -1, kind, cue, FULL_WEIGHT)
    return 0 if kind or (word[:1].isdecimal() and not word[-1].isalpha()) else own, sense


def analyse_all(spellings: Iterable[str], language: str) -> tuple[Ints, Senses]:
    analyses = [analyse(spelling, language) for spelling in spellings]
    stems = np.array([key for key, _ in analyses], np.uint64)
    return stems, np.array([sense for _, sense in analyses], SENSE)


def distinct_words(texts: Sequence[str], words: Words, chosen: Ints) -> tuple[list[str], Ints]:
    """The spellings of the `chosen` words, each once, and which spelling each one has."""
    keys, which = np.unique(words.key[chosen], return_inverse=True)
    first = np.full(len(keys), len(words.key))
    np.minimum.at(first, which, chosen)  # `return_index` would need a slower, stable sort
    text = np.searchsorted(words.offsets, first, side="right") - 1
    spans = zip(text.tolist(), words.start[first].tolist(), words.end[first].tolist(), strict=True)
    return [texts[number][start:end] for number, start, end in spans], which


def count_words(texts: Sequence[str]) -> WordCounts:
    words = segment(texts)
    spellings, which = distinct_words(texts, words, np.arange(len(words.key)))
    spellings = [spelling.lower() for spelling in spellings]
    pairs = np.sort(rows_of(words.offsets) * len(spellings) + which)
    once = pairs[np.diff(pairs, prepend=-1) > 0] % max(1, len(spellings))

    def counted(numbers: Ints) -> Counter[str]:
        counts = np.bincount(numbers, minlength=len(spellings)).tolist()
        return Counter({word: n for word, n in zip(spellings, counts, strict=True) if n})

    return WordCounts(counted(once), counted(which), counted(which[words.marks & CAPITALS > 0]))


def build_lexicon(
    counts: WordCounts, citations: int, spellings: Iterable[str]
) -> tuple[Lexicon, list[str]]:
    """A lexicon of `spellings` and the closed classes, and its words in their order."""
    listed = {*spellings, *_KINDS["en"], *_CUES["en"]}
    ranked = sorted(listed, key=lambda word: (-counts.occurrences[word], word))
    split = segment(ranked)
    whole = np.flatnonzero(np.diff(split.offsets) == 1)
    ranked = [ranked[number] for number in whole.tolist()]
    stems, senses = analyse_all(ranked, "en")
    occurrences = np.array([counts.occurrences[word] for word in ranked], np.int64)
    capitals = np.array([counts.capitals[word] for word in ranked])
    senses["word"] = np.arange(len(ranked))
    senses["kind"][capitals > 0.8 * occurrences] |= ACRONYM

    keys, which = np.unique(stems[stems > 0], return_inverse=True)
    documents = np.array([counts.documents[word] for word in ranked])
    frequency = np.minimum(np.bincount(which, documents[stems > 0]), citations)
    order = np.argsort(-frequency, kind="stable")
    terms = KeyMap.of(keys[order])
    senses["term"] = terms.find(stems)
    idf = np.log((citations + 2) / (frequency[order] + 1)).astype(np.float32)
    word_counts = np.minimum(occurrences, 0xFFFF).astype(np.uint16)
    words = KeyMap.of(split.key[split.offsets[whole]])
    return Lexicon(words, senses, word_counts, terms, idf), ranked
