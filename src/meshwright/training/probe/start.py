"""What a network starts from: nothing, the bag net's vectors, an encoder or an earlier model."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from msgspec.structs import replace

from meshwright.arrays import Floats, Ints, load_arrays
from meshwright.errors import UsageError
from meshwright.sources.dense import Int8Rows
from meshwright.sources.probe_member import Member, Outputs
from meshwright.sources.probe_net import Layout
from meshwright.text.lexicon import STOP, Lexicon
from meshwright.training.bag_weights import BagWeights
from meshwright.training.counts import by_frequency
from meshwright.training.probe.folder import member_weights
from meshwright.training.probe.network import Network
from meshwright.training.probe.settings import ProbeSettings, architecture_of

_STEMLESS = 300  # numerals, which tell ages
_SMALL_CORPUS = 20_000  # citations; below it, a stem keeps its vector however rare
_CONTINUING_RATE = 0.25


def settled(settings: ProbeSettings, bag: BagWeights | None, earlier: Path | None) -> ProbeSettings:
    """`settings` as the weights to start from require them."""
    if earlier:
        trained = architecture_of(Layout.load(earlier).settings)
        if settings.encoder not in (None, trained["encoder"]):
            raise UsageError("the model to continue from was not built on that encoder")
        settings = replace(
            settings,
            learning_rate=settings.learning_rate * _CONTINUING_RATE,
            **trained,
        )
    elif settings.encoder:
        plain: dict[str, Any] = {"vectors": "random", "pool_embeddings": False, "word_dropout": 0}
        settings = replace(settings, probes=max(settings.probes, 1), **plain)
    elif settings.vectors == "bag" and (bag is None or settings.vocabulary == "words"):
        settings = replace(settings, vectors="random")
    elif settings.vectors != "random" and bag:
        width = bag.term_vectors.shape[1]
        settings = replace(settings, embedding_size=width, heading_size=width)
    if settings.vectors == "shared" and (bag is None or settings.vocabulary == "words"):
        raise UsageError('shared vectors need a bag net and vocabulary = "stems"')
    return settings


def word_inputs(lexicon: Lexicon, settings: ProbeSettings, citations: int) -> Ints:
    """A stem's row is its rank, as in the bag net."""
    fewest, content = settings.fewest_occurrences, lexicon.senses["kind"] & STOP == 0
    if settings.vocabulary == "words":
        chosen = content & (lexicon.word_counts >= fewest)
        if not chosen.any():
            raise UsageError(f"no word occurs {fewest} times: lower fewest_occurrences")
        return np.where(chosen, np.cumsum(chosen) - 1, -1).astype(np.int32)
    terms = lexicon.senses["term"]
    counts = np.bincount(terms[terms >= 0], lexicon.word_counts[terms >= 0])
    stems = int((counts >= (fewest if citations > _SMALL_CORPUS else 1)).sum())
    inputs = np.where(terms < stems, terms, -1).astype(np.int32)
    stemless = np.flatnonzero(content & (terms < 0))[:_STEMLESS]
    inputs[stemless] = stems + np.arange(len(stemless))
    return inputs


def outputs_for(counts: Ints, earlier: Path | None) -> Outputs:
    """An earlier model's outputs, then the other headings in use, the most frequent first."""
    known = load_arrays(earlier / "outputs", Outputs).headings if earlier else np.zeros(0, int)
    return by_frequency(counts, known)


@torch.no_grad()
def start_output(network: Network, shares: Floats) -> None:
    """Each output begins by predicting its share of the citations."""
    network.output.weight.normal_(std=0.5 * network.output.in_features**-0.5)
    network.output.bias.copy_(torch.from_numpy(shares).logit(eps=1e-8))


@torch.no_grad()
def start_words(network: Network, lexicon: Lexicon, settings: ProbeSettings, inputs: Ints) -> None:
    network.words.weight.normal_(std=0.3)
    if settings.pool_embeddings:
        # Rare words count for more, as in the bag net.
        chosen = (inputs >= 0) & (lexicon.senses["term"] >= 0)
        gains = np.sqrt(lexicon.idf[lexicon.senses["term"][chosen]] / 4)
        network.words.gains[torch.from_numpy(inputs[chosen]), 0] = torch.from_numpy(gains)


@torch.no_grad()
def take_bag(network: Network, bag: BagWeights, outputs: Outputs, stems: int) -> None:
    stems = min(stems, len(bag.term_vectors))
    network.words.weight[:stems] = torch.from_numpy(bag.term_vectors[:stems])
    network.output.weight.copy_(torch.from_numpy(bag.heading_vectors[outputs.headings]))
    network.output.bias.copy_(torch.from_numpy(bag.heading_bias[outputs.headings]))


@torch.no_grad()
def take_earlier(network: Network, earlier: Path) -> None:
    """Its last member's weights. Outputs that it lacked keep theirs, and so do shared vectors."""
    layout, outputs = Layout.load(earlier), load_arrays(earlier / "outputs", Outputs)
    shared = None
    if layout.shared:
        own = network.words.weight, network.output.weight[: len(outputs.headings)]
        shared = Int8Rows.of(own[0].numpy()), Int8Rows.of(own[1].numpy())
    member = Member(earlier / str(layout.members - 1), outputs, shared)
    weights, state = member_weights(member), network.state_dict()
    if layout.shared:
        del weights["words.weight"], weights["output.weight"]
        weights["words.gains"] = torch.tensor(member.arrays.words.scales[:, None])
    for name, weight in weights.items():
        rows = min(len(weight), len(state[name]))
        state[name][:rows] = weight[:rows]
