"""Training the network of qualifiers and publication types."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from meshwright.arrays import Bools, Ints, Ragged, rows_of, save_arrays
from meshwright.mesh.thesaurus import Thesaurus
from meshwright.methods.cutoffs import at_threshold
from meshwright.methods.hybrid import Ranker, Sources, find_candidates, sigmoid
from meshwright.methods.record import (
    EMBEDDED_HEADINGS,
    LEAST_HEADING_CHANCE,
    RecordArrays,
    RecordNet,
    describe_headings,
    permitted_pairs,
)
from meshwright.sources.bag_inputs import Inputs
from meshwright.sources.dense import Int8Rows
from meshwright.sources.keys import keys_of, places_in
from meshwright.training.bag import corpus_inputs
from meshwright.training.corpus import PAIR, Corpus
from meshwright.training.counts import blocks
from meshwright.training.fitting import batches, continuing_epochs, gentleness, paces, product_type
from meshwright.training.onnx_export import export_graph, stored_weights
from meshwright.training.parts import RANKER, SOURCES
from meshwright.training.prepare import Prepared
from meshwright.training.settings import RecordSettings
from meshwright.training.shards import Citation
from meshwright.training.sparse import SparseTable, drop_out
from meshwright.training.thresholds import best_cut

_OWN_WIDTH = 16
_FEWEST_OF_A_TYPE = 5
_MOST_CITATIONS_SEEN = 20_000_000
_OLD_YEARS, _OLD_SHARE = 1990, 0.35  # qualifiers were used differently then
_TYPE_WEIGHT = 3.0
# Nothing in a text tells who paid for it, or what else its journal printed.
_UNTOLD_TYPES = ("Research Support", "English Abstract", "Video-Audio Media")


class RecordNetwork(nn.Module):
    """A document's view and a heading's view, which meet in one hidden layer."""

    def __init__(
        self, sums: int, hidden: int, described: int, width: int, outputs: Sequence[int]
    ) -> None:
        super().__init__()
        qualifiers, types = (max(count, 1) for count in outputs)
        self.document = nn.Linear(sums + hidden, 2 * width)
        self.own = nn.Embedding(EMBEDDED_HEADINGS, _OWN_WIDTH)
        nn.init.normal_(self.own.weight, std=0.02)
        self.heading = nn.Linear(described + _OWN_WIDTH, width)
        self.seen = nn.Linear(2 * width, 2 * width + qualifiers)
        self.pair = nn.Linear(width, 2 * qualifiers)
        self.types = nn.Linear(2 * width + sums, types)
        self.pair.bias.data[:qualifiers] = self.types.bias.data[:] = -3
        self.dropout = nn.Dropout(0.15)
        self._sizes = [width, width, qualifiers]

    def forward(
        self, sums: Tensor, hidden: Tensor, owners: Tensor, described: Tensor, rows: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        document = self.dropout(self.document(torch.cat([sums, self.dropout(hidden)], 1)).relu())
        shift, gate, usual = self.seen(document)[owners].split(self._sizes, 1)
        heading = self.heading(torch.cat([described, self.own(rows)], 1))
        qualifiers, stars = self.pair((heading * (1 + gate) + shift).relu()).chunk(2, 1)
        return self.types(torch.cat([document, sums], 1)), qualifiers + usual, stars


def _common_types(corpus: Corpus, rows: Ints, thesaurus: Thesaurus) -> Ints:
    counts = np.zeros(len(thesaurus), np.int64)
    for block in blocks(rows):
        counts += np.bincount(corpus.types.take(block).values, minlength=len(counts))
    common = np.flatnonzero(counts >= max(_FEWEST_OF_A_TYPE, len(rows) // 4000)).tolist()
    return np.array(
        [n for n in common if not thesaurus.names[n].startswith(_UNTOLD_TYPES)], np.int32
    )


def _places(numbers: Ints, size: int) -> Ints:
    """Each number's output; the spare one past the end for the others."""
    places = np.full(size + 1, len(numbers))
    places[numbers] = np.arange(len(numbers))
    return places


def pair_targets(offsets: Ints, headings: Ints, pairs: Ragged, places: Ints, outputs: int) -> Ints:
    """[entry, output]: 1 for a gold pair, 2 if it has the star."""
    keys = keys_of(rows_of(offsets), headings)
    order = np.argsort(keys)
    wanted = keys_of(rows_of(pairs.offsets), pairs.values["heading"])
    entries = np.append(order, len(keys))[places_in(keys[order], wanted)]
    targets = np.zeros((len(keys) + 1, outputs + 1), np.int8)
    targets[entries, places[pairs.values["qualifier"]]] = 1 + pairs.values["major"]
    return targets[:-1, :-1]


def _type_targets(types: Ragged, places: Ints, outputs: int) -> Bools:
    targets = np.zeros((len(types.offsets) - 1, outputs + 1), bool)
    targets[rows_of(types.offsets), places[types.values]] = True
    return targets[:, :-1]


def _loss(logits: Tensor, targets: Bools, weights: Bools) -> Tensor:
    truth, counted = (torch.from_numpy(one.astype(np.float32)) for one in (targets, weights))
    return cross_entropy(logits[:, : truth.shape[1]].float(), truth, counted, reduction="sum")


def train_record_net(
    prepared: Prepared,
    sources: Sources,
    settings: RecordSettings,
    seed: int,
    folder: Path,
    earlier: tuple[RecordArrays, Path] | None,
) -> None:
    """Writes nothing where no citation, nor an `earlier` net, knows qualifiers or types."""
    torch.manual_seed(seed)
    corpus, thesaurus = prepared.corpus, prepared.thesaurus
    random, bag, facts = np.random.default_rng(seed), sources.bag.arrays, corpus.facts
    rows = corpus.rows(SOURCES, RANKER)
    rows = rows[(facts["knows_pairs"] | facts["knows_types"])[rows]]
    if not len(rows) and not earlier:
        return
    if earlier and len(corpus.pairs.values) and not len(earlier[0].qualifiers):
        earlier = None  # it has no outputs for what there now is to learn
    table = SparseTable(torch.randn(len(bag.table.scales), settings.input_width) * 0.02, 0.1, 1e-2)
    if earlier:
        stored, qualifiers, types = earlier[0]
        table.restart(torch.from_numpy(stored.floats()), 20.0)
    else:
        any_pairs = len(corpus.pairs.values) > 0
        qualifiers = np.arange(len(thesaurus.qualifiers) * any_pairs, dtype=np.int32)
        types = _common_types(corpus, rows, thesaurus)
    permitted = permitted_pairs(thesaurus, qualifiers)
    qualifier_places = _places(qualifiers, len(thesaurus.qualifiers))
    type_places = _places(types, len(thesaurus))

    def step_inputs(block: Ints) -> tuple[Inputs, Ragged, tuple[Tensor, ...]]:
        inputs = drop_out(corpus_inputs(corpus, block, bag.vocabulary, random), 0.25, random)
        labels = corpus.labels.take(block)
        labels = labels.keep(permitted[labels.values["heading"]].any(axis=1))
        headings = np.ascontiguousarray(labels.values["heading"])
        concepts = corpus.concepts.take(block)
        described = describe_headings(labels.offsets, headings, concepts, sources.lore, permitted)
        arrays = (sources.bag.hidden(inputs), rows_of(labels.offsets), *described)
        return inputs, labels, (table.sums(inputs), *map(torch.from_numpy, arrays))

    *_, example = step_inputs(np.arange(2))
    sums, hidden, _, described, _ = example
    widths = sums.shape[1], hidden.shape[1], described.shape[1]
    weights = stored_weights(earlier[1]) if earlier else {}
    width = len(weights["heading.weight"]) if earlier else settings.width
    network = RecordNetwork(*widths, width, (len(qualifiers), len(types)))
    network.load_state_dict(weights, strict=False)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    old = (facts["year"][rows] > 0) & (facts["year"][rows] < _OLD_YEARS)
    epochs = max(1, min(settings.epochs, _MOST_CITATIONS_SEEN // max(len(rows), 1)))
    if earlier:
        epochs = continuing_epochs(epochs, len(rows))
    elif len(rows) < 5000:
        epochs *= 4
    share = np.where(old & (old.mean() < 0.8 if len(old) else False), _OLD_SHARE, 1)
    drawn = [rows[random.random(len(rows)) < share] for _ in range(epochs)]
    size = int(np.clip(len(rows) // 50, 16, 128))
    stream = (block for some in drawn for block in batches(some, size, 1, random))
    steps = sum(-(-len(some) // size) for some in drawn)
    for block, pace in zip(stream, paces(steps, "Qualifiers"), strict=True):
        inputs, labels, (sums, *others) = step_inputs(block)
        with torch.autocast("cpu", enabled=product_type() == torch.bfloat16):
            type_logits, pair_logits, star_logits = network(sums.requires_grad_(), *others)
        headings, known = labels.values["heading"], facts[block]
        gold = corpus.pairs.take(block)
        pairs = pair_targets(labels.offsets, headings, gold, qualifier_places, len(qualifiers))
        counted = permitted[headings] & known["knows_pairs"][rows_of(labels.offsets), None]
        loss = _loss(pair_logits, pairs > 0, counted)
        loss += 0.3 * _loss(star_logits, pairs > 1, (pairs > 0) & labels.values["major"][:, None])
        kinds = _type_targets(corpus.types.take(block), type_places, len(types))
        loss += _TYPE_WEIGHT * _loss(type_logits, kinds, known["knows_types"][:, None])
        loss.backward()
        assert sums.grad is not None
        table.learn(inputs, sums.grad, pace)
        optimiser.param_groups[0]["lr"] = 0.004 * pace * (gentleness(len(rows)) if earlier else 1)
        optimiser.step()
        optimiser.zero_grad()
    save_arrays(folder, RecordArrays(Int8Rows.of(table.values.numpy()), qualifiers, types))
    examples = dict(zip(("sums", "hidden", "owners", "described", "rows"), example, strict=True))
    (folder / "record.onnx").write_bytes(
        export_graph(network, examples, ("types", "qualifiers", "stars"))
    )


def pair_threshold(
    citations: Sequence[Citation], net: RecordNet, sources: Sources, ranker: Ranker, width: int
) -> tuple[float, float] | None:
    """The best threshold for a pair's chance, and its F; None if too few pairs are known."""
    citations = [one for one in citations if one.pairs is not None]
    gold = Ragged.of([one.pairs or () for one in citations], PAIR)
    if len(gold.values) < 200 or not len(net.arrays.qualifiers):
        return None
    candidates = find_candidates(
        sources.analyser.analyse([one.document() for one in citations]), sources, width
    )
    scores, _ = ranker.rank(candidates)
    least = np.take(ranker.calibration.thresholds, candidates.regimes)
    chosen = scores.keep(at_threshold(scores, least))
    chances = sigmoid(net.logits(chosen, *candidates.reading).qualifiers)
    chances *= chosen.values.clip(min=LEAST_HEADING_CHANCE)[:, None]
    qualifiers = net.arrays.qualifiers
    right = pair_targets(*chosen[:2], gold, _places(qualifiers, 256), len(qualifiers)) > 0
    return best_cut(chances.ravel(), right.ravel(), len(gold.values))
