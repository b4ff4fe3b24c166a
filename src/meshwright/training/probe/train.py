"""From the prepared corpus to a model's probe folder."""

import logging
import shutil
from pathlib import Path

import msgspec
import numpy as np
import torch
import xxhash
from msgspec.structs import replace

from meshwright.arrays import Ints, save_arrays
from meshwright.atomic import atomic_folder
from meshwright.sources.dense import HeadingLayer, Int8Rows
from meshwright.sources.probe_member import Outputs
from meshwright.sources.probe_net import Layout, ProbeNet
from meshwright.training.bag_weights import BagWeights
from meshwright.training.counts import heading_uses
from meshwright.training.onnx_export import product_graph
from meshwright.training.parts import SOURCES
from meshwright.training.prepare import Prepared
from meshwright.training.probe import encoder, start
from meshwright.training.probe.batches import Examples
from meshwright.training.probe.checkpoints import Checkpoints
from meshwright.training.probe.cut_offs import fit_cut_offs
from meshwright.training.probe.folder import save_member
from meshwright.training.probe.loop import fit
from meshwright.training.probe.machine import joined
from meshwright.training.probe.network import Network
from meshwright.training.probe.settings import ProbeSettings, sized

logger = logging.getLogger(__name__)


def train_probe_net(
    prepared: Prepared,
    settings: ProbeSettings,
    output: Path,
    checkpoints: Path,
    *,
    seed: int,
    bag: BagWeights | None = None,
    earlier: Path | None = None,
    shards: Path | None = None,
) -> None:
    """Write `output`, resuming from `checkpoints` if they are this training's.

    `earlier` is the probe folder of a model with the same lexicon, journals and heading numbers.
    An encoder reads the text in the prepared folder's `shards`. Under torchrun every process
    calls this, with the same `checkpoints`; the first one writes, and the others return sooner.
    """
    corpus, rows = prepared.corpus, prepared.corpus.rows(SOURCES)
    with joined(settings.device) as machine:
        settings = sized(start.settled(settings, bag, earlier), len(rows), machine.device.type)
        counts = heading_uses(corpus, rows, len(prepared.thesaurus))
        outputs = start.outputs_for(counts, earlier)
        torch.manual_seed(seed)
        if settings.encoder:
            assert shards
            settings, network = encoder.network_on(
                settings, earlier, len(prepared.analyser.journals), len(outputs.headings)
            )
            if not machine.rank:
                encoder.write_pieces(settings, earlier, corpus, shards, checkpoints / "encoder")
            machine.wait_for_all()
            corpus = encoder.in_pieces(corpus, checkpoints / "encoder")
            inputs = np.arange(network.words.num_embeddings)
        else:
            network, inputs = _plain_network(prepared, settings, bag, earlier, outputs)
        start.start_output(network, counts[outputs.headings] / len(rows))
        if bag and (settings.vectors == "shared" or (settings.vectors == "bag" and not earlier)):
            terms = prepared.analyser.lexicon.senses["term"]
            start.take_bag(network, bag, outputs, int(inputs[terms >= 0].max()) + 1)
        if earlier:
            start.take_earlier(network, earlier)
        examples = Examples(corpus, rows, inputs, outputs)
        saved = Checkpoints(checkpoints, _fingerprint(settings, seed, prepared, network))
        if settings.encoder and not earlier:  # after the fingerprint, since its rounding may vary
            names = [prepared.thesaurus.names[heading] for heading in outputs.headings]
            encoder.take_names(network, names, checkpoints / "encoder", machine.device)
        if not machine.rank:
            logger.info(
                "Training the probe net on %s; citations: %d, epochs: %d",
                *(machine.device.type, len(rows), settings.epochs),
            )
        snapshots = fit(network, examples, settings, machine, saved, seed)
    if machine.rank:
        return
    with atomic_folder(output) as folder:
        members = _save_members(network.cpu(), settings, saved, snapshots, folder)
        _save_common(network, settings, members, examples, folder)
        if settings.encoder:
            for name in encoder.FILES:
                shutil.copy(checkpoints / "encoder" / name, folder)
        del network
        torch.manual_seed(seed)
        shared = _shared(bag) if bag and settings.vectors == "shared" else ()
        # Not kept in a variable: Windows cannot rename a folder whose files are mapped.
        fit_cut_offs(ProbeNet(folder, *shared), prepared)


def _plain_network(
    prepared: Prepared,
    settings: ProbeSettings,
    bag: BagWeights | None,
    earlier: Path | None,
    outputs: Outputs,
) -> tuple[Network, Ints]:
    lexicon, shared = prepared.analyser.lexicon, settings.vectors == "shared"
    if bag and shared:
        inputs = np.where(
            lexicon.senses["term"] < len(bag.term_vectors), lexicon.senses["term"], -1
        )
    elif earlier:
        inputs = np.load(earlier / "inputs.npy")
    else:
        inputs = start.word_inputs(lexicon, settings, len(prepared.corpus.facts))
    network = Network(
        settings, int(inputs.max()) + 1, len(prepared.analyser.journals), len(outputs.headings)
    )
    start.start_words(network, lexicon, settings, inputs)
    network.words.weight.requires_grad = network.output.weight.requires_grad = not shared
    network.words.gains.requires_grad = shared
    return network, inputs


def _fingerprint(settings: ProbeSettings, seed: int, prepared: Prepared, network: Network) -> str:
    """Of all that decides the result, the number of processes aside."""
    digest = xxhash.xxh3_128(msgspec.json.encode([replace(settings, checkpoint_seconds=0), seed]))
    digest.update(prepared.corpus.facts.view(np.uint8).data)
    digest.update(prepared.corpus.labels.values.view(np.uint8).data)
    for weight in network.state_dict().values():
        digest.update(weight.numpy())
    return digest.hexdigest()


def _save_members(
    network: Network,
    settings: ProbeSettings,
    saved: Checkpoints,
    snapshots: list[str],
    folder: Path,
) -> int:
    """Each snapshot as a member, or their mean as the only one; how many members there are."""
    groups = [snapshots] if settings.ensemble == "weights" else [[name] for name in snapshots]
    for number, group in enumerate(groups):
        for count, name in enumerate(group, 1):
            snapshot = saved.load(name)
            assert snapshot
            for part, weight in network.state_dict().items():
                weight.lerp_(snapshot[part], 1 / count)
        save_member(network, folder / str(number))
    return len(groups)


def _save_common(
    network: Network, settings: ProbeSettings, members: int, examples: Examples, folder: Path
) -> None:
    shared, encoded = settings.vectors == "shared", bool(settings.encoder)
    if not shared and not encoded:
        np.save(folder / "inputs.npy", examples.inputs)
    save_arrays(folder / "outputs", examples.outputs)
    outputs, width = network.output.weight.shape
    np.save(folder / "shifts.npy", np.zeros(outputs, np.float16))
    (folder / "product.onnx").write_bytes(product_graph(width, outputs))
    trained = msgspec.to_builtins(settings)
    Layout(members, settings.window, shared, encoded, settings.dictionary_view, 0.5, trained).save(
        folder
    )


def _shared(bag: BagWeights) -> tuple[Int8Rows, HeadingLayer]:
    every = np.arange(len(bag.heading_bias))
    layer = HeadingLayer(Int8Rows.of(bag.heading_vectors), bag.heading_bias, every, every)
    return Int8Rows.of(bag.term_vectors), layer
