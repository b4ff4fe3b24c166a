import os

import numpy as np
import pytest
import torch
from probe.invented import FILLER, TOPICS

from meshwright.errors import DataError
from meshwright.sources.probe_net import ProbeNet
from meshwright.training.probe.cuda import CudaProbeNet, TorchMember

transformers = pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def tiny_bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    words = [*FILLER, *" ".join([*TOPICS, *TOPICS.values()]).lower().split()]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##s", ",", *words]
    (folder / "vocab.txt").write_text("\n".join(pieces))
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "max_position_embeddings": 32}
    config = transformers.BertConfig(
        vocab_size=len(pieces), num_hidden_layers=1, num_attention_heads=2, **sizes
    )
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def encoded(train, tiny_bert):
    return ProbeNet(train(encoder=tiny_bert, encoder_learning_rate=0.005, dictionary_view=False))


def agree(folder, batch, monkeypatch):
    if not torch.cuda.is_available():
        monkeypatch.setattr(TorchMember, "device_name", "cpu")
    ours, theirs = (kind(folder).read(batch).scores().values for kind in (CudaProbeNet, ProbeNet))
    return ours == pytest.approx(theirs, abs=1e-4)


def test_it_learns_and_exports(encoded, micro_f, held_out, monkeypatch):
    assert micro_f(encoded) > 0.9
    assert agree(encoded.folder, held_out, monkeypatch)


def test_padding_changes_nothing(encoded, batch_of):
    alone = encoded.read(batch_of("urate toe")).top(8)
    among = encoded.read(batch_of("urate toe", " ".join(FILLER * 7), "?")).top(8)
    assert among.values[:8] == pytest.approx(alone.values, abs=1e-4)
    assert np.diff(among.offsets).tolist() == [8, 8, 0]


def test_pieces_attend_as_whole_words(encoded, batch_of):
    offsets, tokens, weights = encoded.read(batch_of("toe", ", crystals, urate")).attention()
    assert offsets.tolist() == [0, 1, 3] and tokens.tolist() == [0, 1, 2]
    assert weights[1:].sum(0) == pytest.approx(1, abs=1e-5)


def test_continuing_needs_only_the_model(encoded, train, micro_f):
    later = train(earlier=encoded.folder, epochs=1, learning_rate=1e-9, encoder_learning_rate=1e-9)
    assert micro_f(ProbeNet(later)) == pytest.approx(micro_f(encoded), abs=0.02)


def test_a_folder_without_an_encoder_is_named(train, tmp_path):
    with pytest.raises(DataError, match=tmp_path.name):
        train(encoder=str(tmp_path))


@pytest.mark.skipif("MESHWRIGHT_TEST_MINILM" not in os.environ, reason="downloads a model")
def test_minilm(train, micro_f, held_out, monkeypatch):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    folder = train(encoder=name, epochs=2, dictionary_view=False)
    assert micro_f(ProbeNet(folder)) > 0.8
    assert agree(folder, held_out, monkeypatch)


def test_outputs_start_from_their_names(train, tiny_bert, batch_of, prepared):
    rates = {"learning_rate": 1e-9, "encoder_learning_rate": 1e-9, "epochs": 1}
    untrained = ProbeNet(train(encoder=tiny_bert, dictionary_view=False, **rates))
    names = [prepared.thesaurus.names[heading] for heading in untrained.outputs.headings]
    (hidden,) = untrained.read(batch_of(*names)).hidden
    nearest = (hidden @ untrained.members[0].layer.vectors.floats().T).argmax(axis=0)
    assert nearest.tolist() == list(range(len(names)))
