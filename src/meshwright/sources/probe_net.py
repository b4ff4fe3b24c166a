"""MeSHProbeNet at indexing time. docs/meshprobenet.md describes its folder."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from meshwright.arrays import Floats, Ints, Ragged, load_arrays, offsets_of, rows_of, save_arrays
from meshwright.sources import dense
from meshwright.sources.batch import Batch
from meshwright.sources.dense import HeadingLayer, Int8Rows
from meshwright.sources.keys import distinct, documents_of, headings_of, keys_of, places_in
from meshwright.sources.probe_inputs import Texts, chunks_of, extras_of, known_words, named_headings
from meshwright.sources.probe_member import Member, Outputs, run_graph
from meshwright.sources.scores import Scores
from meshwright.text.tokens import TITLE

CANDIDATES = 100
COUNTED = 40  # the best scores that the count network sees
_SPARE = 10  # more candidates than asked for, since they are chosen on rounded logits


class Layout(msgspec.Struct, frozen=True):
    """`probe.json`."""

    members: int  # of the ensemble
    window: int
    shared: bool  # its word and heading vectors are the bag net's
    encoder: bool
    dictionary_view: bool
    threshold: float
    settings: dict[str, Any]  # as trained
    slope: float = 1.0  # of every logit, before its shift

    @classmethod
    def load(cls, folder: Path) -> "Layout":
        return msgspec.json.decode((folder / "probe.json").read_bytes(), type=cls)

    def save(self, folder: Path) -> None:
        (folder / "probe.json").write_bytes(msgspec.json.format(msgspec.json.encode(self)))


class Attention(NamedTuple):
    """Document d's words are `offsets[d]` to `offsets[d + 1]`. Each probe's weights sum to 1."""

    offsets: Ints
    tokens: Ints  # places in `Batch.tokens`
    weights: Floats  # [word, probe]


class ProbeNet:
    """Thread-safe. The bag net's input `table` and `layer` matter only if it shares them."""

    member_type = Member

    def __init__(
        self, folder: Path, table: Int8Rows | None = None, layer: HeadingLayer | None = None
    ) -> None:
        self.folder = folder
        self.layout = Layout.load(folder)
        self.threshold = self.layout.threshold
        self.outputs = load_arrays(folder / "outputs", Outputs)
        self.shifts = np.load(folder / "shifts.npy")  # of each output's logit, for one threshold
        shared = None
        if self.layout.shared:
            assert table and layer, "this probe net shares the bag net's vectors"
            rows = layer.rows[self.outputs.headings]
            shared = (
                table,
                Int8Rows(layer.vectors.values[rows], layer.vectors.scales[rows] * (rows >= 0)),
            )
        self.members = [
            self.member_type(folder / str(number), self.outputs, shared)
            for number in range(self.layout.members)
        ]
        if self.layout.encoder:
            from meshwright.sources.probe_pieces import Pieces

            self._pieces = Pieces(folder / "tokenizer.json")
        elif not self.layout.shared:
            self._inputs = np.load(folder / "inputs.npy")

    @cached_property
    def counter(self) -> Any:
        return dense.session(self.folder / "counter.onnx")

    def _texts(self, batch: Batch) -> tuple[Texts, Ints]:
        """The documents as the network reads them, and each word's place in `batch.tokens`."""
        if self.layout.encoder:
            return self._pieces.of_batch(batch)
        offsets, tokens = batch.content_tokens()
        if self.layout.shared:
            terms = batch.tokens.english["term"][tokens]
            words = np.where(terms < len(self.members[0].words.scales), terms, -1)
        else:
            words = self._inputs[batch.tokens.english["word"][tokens]]
        titles = np.diff(offsets_of(batch.tokens.field[tokens] == TITLE)[offsets])
        return known_words(Texts(Ragged(offsets, words), titles)), tokens[words >= 0]

    def read(self, batch: Batch) -> "Reading":
        texts, tokens = self._texts(batch)
        lengths = np.diff(texts.words.offsets)
        read = np.flatnonzero(lengths)
        chunks = chunks_of(texts, self.layout.window)
        views = (
            batch.journals[read].astype(np.int64),
            extras_of(batch.journal_codes, batch.years)[read],
        )
        hidden, weights = [], np.zeros((0, 1), np.float32)
        for member in self.members:
            hidden.append(
                np.zeros((len(lengths), member.layer.vectors.values.shape[1]), np.float32)
            )
            if len(read):
                contexts, weights = member.read(texts.words.values, chunks)
                hidden[-1][read] = member.classify(contexts, *views)
        named, bonuses = self._bonuses(batch)
        return Reading(self, hidden, named, bonuses, texts.words.offsets, tokens, weights)

    def _bonuses(self, batch: Batch) -> tuple[Ints, list[Floats]]:
        if not self.layout.dictionary_view:
            return np.zeros(0, np.int64), [np.zeros(0, np.float32)] * len(self.members)
        documents, columns, kinds = named_headings(batch.concepts, self.outputs.rows)
        keys = keys_of(documents, self.outputs.headings[columns])
        order = np.argsort(keys)
        return keys[order], [member.bonus(columns[order], kinds[order]) for member in self.members]


class Reading(NamedTuple):
    """What the network made of a batch. A document with no known word or match gets no headings."""

    net: ProbeNet
    hidden: list[Floats]  # of each member
    named: Ints  # the matched headings, as sorted keys
    bonuses: list[Floats]  # what each member adds to those
    offsets: Ints  # each document's `tokens`
    tokens: Ints
    weights: Floats  # the last member's

    def logits_of(self, candidates: Scores) -> Floats:
        """Of an ensemble, the logit of the mean probability."""
        places = places_in(self.named, candidates.entry_keys())
        named = places >= 0
        each = []
        for member, hidden, bonus in zip(self.net.members, self.hidden, self.bonuses, strict=True):
            each.append(
                dense.logits_of(member.layer, hidden, candidates.offsets, candidates.headings)
            )
            each[-1][named] += bonus[places[named]]
        if len(each) == 1:
            return each[0]
        yes, no = (np.logaddexp.reduce(-np.logaddexp(0, sign * np.array(each))) for sign in (-1, 1))
        return yes - no

    def top(self, count: int) -> Scores:
        """Each document's `count` highest logits, best first."""
        wanted = (count + _SPARE) * min(len(self.hidden), 2)
        rough = self.net.members[-1].shortlist(self.hidden[-1], wanted)
        usable = np.diff(self.offsets) > 0
        usable[documents_of(self.named)] = True
        keys = distinct(np.append(rough.entry_keys()[usable[rows_of(rough.offsets)]], self.named))
        offsets = np.searchsorted(documents_of(keys), np.arange(len(self.offsets)))
        exact = Scores(offsets, headings_of(keys).astype(np.int32), rough.values)
        exact = exact._replace(values=self.logits_of(exact)).best_first()
        return exact.keep(exact.ranks() < count)

    def scores(self, count: int = CANDIDATES) -> Scores:
        """The method's answer: from 0 to 1, best first, for `net.threshold` to cut."""
        top = self.top(count)
        logits = (
            self.net.layout.slope * top.values
            + self.net.shifts[self.net.outputs.rows[top.headings]]
        )
        return top._replace(values=np.exp(-np.logaddexp(0, -logits))).best_first()

    def counts(self, scores: Scores) -> Ints:
        """How many of its `scores` each document should keep, by the count network."""
        (counts,) = run_graph(self.net.counter, profiles=self.profiles(scores))
        return np.minimum(np.round(counts[:, 0]).clip(1), np.diff(scores.offsets)).astype(np.int64)

    def profiles(self, scores: Scores) -> Floats:
        """The count network's input: the best scores, and the text's length."""
        profiles = np.zeros((len(self.offsets) - 1, COUNTED + 1), np.float32)
        best = scores.keep(scores.ranks() < COUNTED)
        profiles[rows_of(best.offsets), best.ranks()] = best.values
        profiles[:, -1] = np.log1p(np.minimum(np.diff(self.offsets), self.net.layout.window)) / 5
        return profiles

    def attention(self) -> Attention:
        """An encoder's pieces of one word are summed."""
        firsts = np.flatnonzero(np.diff(self.tokens, prepend=-1))
        weights = np.add.reduceat(self.weights, firsts)
        return Attention(np.searchsorted(firsts, self.offsets), self.tokens[firsts], weights)


def renumber(folder: Path, new_numbers: Ints, headings: int) -> None:
    """Rewrite a copy of a probe folder for a MeSH of so many `headings`; -1 is a dropped one."""
    outputs = Outputs(*map(np.array, load_arrays(folder / "outputs", Outputs)))
    unused: Any = None
    layer = HeadingLayer(unused, unused, outputs.headings, outputs.rows).renumber(
        new_numbers, headings
    )
    save_arrays(folder / "outputs", Outputs(layer.headings, layer.rows))
