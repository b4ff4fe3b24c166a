"""Training the ranker, on citations that the sources have not seen."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from meshwright.arrays import Floats, Ints
from meshwright.methods import pool
from meshwright.methods.hybrid import EMBEDDED_HEADINGS, Sources, find_candidates
from meshwright.model.background import (
    FREQUENCY_SCALE,
    KINDS_COUNTED,
    USUAL_RELIABILITY,
    learned_traits,
)
from meshwright.parallel import cores, ordered_map
from meshwright.sources.dense import UNSEEN_LOGIT
from meshwright.training.corpus import labels_of
from meshwright.training.counts import blocks, is_among
from meshwright.training.fitting import batches, gentleness, paces
from meshwright.training.onnx_export import export_graph, stored_weights
from meshwright.training.settings import RankerSettings
from meshwright.training.shards import Citation

_BATCH = 64
_FEWEST_STEPS = 400
_SHARED_WIDTH = 32


class Examples(NamedTuple):
    """Candidates with their right answers. All but the last three are [document, width, ...]."""

    features: Floats
    rows: Ints
    present: Floats
    assigned: Floats
    starred: Floats  # -1 where unknown or not assigned
    facts: Floats
    regimes: Ints
    gold: Ints  # how many headings each document has, candidates or not


def in_french(citations: Sequence[Citation]) -> list[Citation]:
    return [
        replace(one, title=one.french[0], abstract=one.french[1], body="", language="fr")
        for one in citations
        if one.french
    ]


def has_title_and_text(citation: Citation) -> bool:
    return bool(citation.title and (citation.abstract or citation.body))


def as_title(citation: Citation) -> Citation:
    return replace(citation, abstract="", body="")


def as_users_bring(citations: Sequence[Citation], seed: int) -> list[Citation]:
    """The citations, some without journal or year, and more: as titles, abstracts or in French."""
    draws = np.random.default_rng(seed).random((len(citations), 2)).tolist()
    forms = []
    for one, (context, text) in zip(citations, draws, strict=True):
        if context < (0.6 if one.french else 0.25):
            one = replace(one, journal=None, year=one.year if context < 0.05 else None)
        forms += [one, *in_french([one])]
        if has_title_and_text(one) and text < 0.2:
            forms.append(replace(one, title="") if text < 0.05 else as_title(one))
    return forms


def examples_of(citations: list[Citation], sources: Sources, width: int) -> Examples:
    def piece(some: list[Citation]) -> Examples:
        batch = sources.analyser.analyse([one.document() for one in some])
        found, labels = find_candidates(batch, sources, width), labels_of(some)
        stars = labels.keep(labels.values["major"])
        owners, shape = np.repeat(np.arange(len(some)), width), found.headings.shape
        assigned = is_among(owners, found.headings.ravel(), labels).reshape(shape)
        starred = is_among(owners, found.headings.ravel(), stars).reshape(shape)
        known = np.array([bool(one.majors) for one in some])[:, None] & assigned
        return Examples(
            found.features.astype(np.float16),
            found.rows,
            (found.headings >= 0).astype(np.float32),
            assigned.astype(np.float32),
            np.where(known, starred, -1).astype(np.float32),
            found.facts,
            found.regimes,
            np.diff(labels.offsets),
        )

    pieces = ordered_map(piece, blocks(citations, 256), cores())
    return Examples(*map(np.concatenate, zip(*pieces, strict=True)))


def forget_some(examples: Examples, seed: int) -> None:
    """Pass off some matched headings as never seen, as next year's new headings will be."""
    features = examples.features
    uses = np.expm1(features[..., pool.COLUMNS] * np.float32(FREQUENCY_SCALE / 255))
    draws = np.random.default_rng(seed).random(uses.shape)
    forgotten = (draws < np.minimum(0.06, 0.3 / np.sqrt(uses + 1))) & (
        features[..., pool.WORDS] > 0
    )
    some = features[forgotten].astype(np.float32)
    some[:, [pool.SUPPORT, pool.BEST_LINK, pool.ALL_LINKS, pool.VOTES]] = 0
    some[:, [pool.BAG_CHANCE, pool.PROBE_CHANCE, pool.PANEL_CHANCE]] = 0
    logits = [pool.BAG_LOGIT, pool.PROBE_LOGIT, pool.PANEL_LOGIT]
    some[:, logits] = UNSEEN_LOGIT * (some[:, logits] != 0)
    whole = some[:, pool.WHOLE_COUNT] > 0
    some[:, pool.RELIABILITY] = np.where(whole, *USUAL_RELIABILITY)
    some[:, pool.FIRST_GUESS] = pool.GUESS_PER_RELIABILITY * some[:, pool.RELIABILITY]
    unseen = learned_traits(np.zeros((1, KINDS_COUNTED)))[0]
    some[:, pool.COLUMNS : pool.COLUMNS + len(unseen)] = unseen
    features[forgotten], examples.rows[forgotten] = some, 0


class RankerNetwork(nn.Module):
    """Scores each candidate alone, then again in the light of those that scored well."""

    def __init__(self, examples: Examples, width: int) -> None:
        super().__init__()
        self.read = nn.Linear(examples.features.shape[2], width)
        self.read_facts = nn.Linear(examples.facts.shape[1], width, bias=False)
        self.headings = nn.Embedding(EMBEDDED_HEADINGS, _SHARED_WIDTH)
        nn.init.normal_(self.headings.weight, std=0.02)
        self.first = nn.Linear(width, 1)
        self.mix = nn.Linear(width, _SHARED_WIDTH)
        self.company = nn.Linear(width + _SHARED_WIDTH, width)
        self.from_company = nn.Linear(width, 2 * _SHARED_WIDTH)
        self.last = nn.Linear(_SHARED_WIDTH, 2)

    def forward(self, features: Tensor, rows: Tensor, present: Tensor, facts: Tensor) -> Tensor:
        """[document, width, 3]: logits of being assigned, of a star, and of the first pass."""
        alone = (self.read(features) + self.read_facts(facts)[:, None]).relu()
        own, first = self.headings(rows), self.first(alone)
        weights = (first.sigmoid() * present[..., None]).transpose(1, 2)
        company = self.company(torch.cat([weights @ alone / 10, weights @ own], 2)).relu()
        shift, liking = self.from_company(company).chunk(2, dim=2)
        second = self.last((self.mix(alone) + own + shift).relu())
        assigned = second[..., :1] + first + own @ liking.transpose(1, 2)
        return torch.cat([assigned, second[..., 1:], first], 2)


def _rescale(layer: nn.Linear, centre: Tensor, spread: Tensor, bias: Tensor) -> None:
    """Fold (x - centre) / spread into the layer's own weights."""
    layer.weight.data /= spread
    bias.data -= layer.weight.data @ centre


def fit_ranker(
    examples: Examples, settings: RankerSettings, seed: int, earlier: Path | None
) -> bytes:
    """The ranker as an ONNX graph."""
    torch.manual_seed(seed)
    stored = stored_weights(earlier) if earlier else {}
    network = RankerNetwork(examples, len(stored["read.weight"]) if earlier else settings.width)
    features, rows, present, assigned, starred, facts = map(torch.from_numpy, examples[:6])
    stride = 1 + len(features) // 2000
    sample = features[::stride][present[::stride] > 0].float()
    scalings = [(one.mean(0), one.std(0, correction=0).clamp(min=0.1)) for one in (sample, facts)]
    layers = (network.read, network.read_facts)
    for layer, values in zip(layers, (sample, facts), strict=True):
        layer.weight.data[:, values.std(0, correction=0) == 0] = 0  # nothing can be learned of it
    if earlier:
        network.load_state_dict(stored, strict=False)
        for layer, (centre, spread) in zip(layers, scalings, strict=True):
            _rescale(layer, -centre / spread, 1 / spread, network.read.bias)
    others = [weight for weight in network.parameters() if weight is not network.headings.weight]
    groups: list[dict[str, Any]] = [
        {"params": others},
        {"params": [network.headings.weight], "weight_decay": 1.0},
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.02, fused=True)
    steps = -(-len(features) // _BATCH)
    epochs = settings.epochs if earlier else max(settings.epochs, min(_FEWEST_STEPS // steps, 40))
    stream = batches(np.arange(len(features)), _BATCH, epochs, np.random.default_rng(seed))
    (centre, spread), (facts_centre, facts_spread) = scalings
    for block, pace in zip(stream, paces(epochs * steps, "Ranker"), strict=True):
        chosen = torch.from_numpy(block)
        scaled = features[chosen].float().sub_(centre).div_(spread)
        here, truth, stars = present[chosen], assigned[chosen], starred[chosen]
        logits = network(scaled, rows[chosen], here, (facts[chosen] - facts_centre) / facts_spread)
        targets = torch.stack([truth, stars.clamp(min=0), truth], 2)
        weights = torch.stack([here, (stars >= 0) * 1.0, 0.3 * here], 2)
        binary_cross_entropy_with_logits(logits, targets, weights).backward()
        for group in optimiser.param_groups:
            group["lr"] = settings.rate * pace * (gentleness(len(features)) / 2 if earlier else 1)
        optimiser.step()
        optimiser.zero_grad()
    for layer, scaling in zip(layers, scalings, strict=True):
        _rescale(layer, *scaling, network.read.bias)
    inputs = {"features": features[:2].float(), "rows": rows[:2], "present": present[:2]}
    return export_graph(network, inputs | {"facts": facts[:2]}, ["logits"], ("documents", "width"))
