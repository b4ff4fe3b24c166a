import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from probe.invented import FILLER, TOPICS
from scipy.special import expit

from meshwright.arrays import Ragged, offsets_of
from meshwright.document import Document
from meshwright.errors import UsageError
from meshwright.sources.probe_inputs import Texts, chunks_of
from meshwright.sources.probe_net import ProbeNet, renumber
from meshwright.training.parts import RANKER
from meshwright.training.probe.cuda import CudaProbeNet, TorchMember
from meshwright.training.probe.cut_offs import shrunk_shifts
from meshwright.training.thresholds import peak_cut

NAMES = list(TOPICS)
WORDS = [*FILLER, *NAMES, *" ".join(TOPICS.values()).split(), "the", "zzyzx"]
texts = st.lists(st.sampled_from(WORDS), max_size=100).map(" ".join)


def rows(scores):
    return [
        dict(zip(scores.headings[first:stop].tolist(), scores.values[first:stop], strict=True))
        for first, stop in zip(scores.offsets[:-1], scores.offsets[1:], strict=True)
    ]


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.lists(texts, min_size=2, max_size=6))
def test_scores_do_not_depend_on_the_batch(net, batch_of, texts):
    together = rows(net.read(batch_of(*texts)).scores())
    for text, scores in zip(texts, together, strict=True):
        assert rows(net.read(batch_of(text)).scores())[0] == pytest.approx(scores, abs=1e-5)


def test_text_without_a_known_word_gets_nothing(net, batch_of):
    for batch in (batch_of(""), batch_of("", "the zzyzx", "?!")):
        reading = net.read(batch)
        assert not len(reading.scores().headings) and not len(reading.attention().tokens)
        assert not reading.counts(reading.scores()).any()


def test_words_far_past_the_window_count(net, batch_of):
    endings = [TOPICS[name].split() * 5 for name in ("Malaria", "Gout")]
    scores = rows(net.read(batch_of(*(" ".join(FILLER * 8 + end) for end in endings))).scores())
    assert [NAMES[next(iter(row))] for row in scores] == ["Malaria", "Gout"]


@settings(derandomize=True, max_examples=30)
@given(st.lists(st.integers(0, 50), max_size=6), st.integers(1, 12))
def test_chunks_cover_every_word_once(lengths, window):
    words = Ragged(offsets_of(lengths), np.arange(sum(lengths)))
    chunks = chunks_of(Texts(words, np.zeros(len(lengths), int)), window)
    assert np.array_equal(np.append(chunks.starts, sum(lengths)), offsets_of(chunks.lengths))
    assert ((chunks.lengths > 0) & (chunks.lengths <= window)).all()


def test_attention_weighs_the_words_that_were_read(net, batch_of):
    batch = batch_of("The zzyzx mosquito study", "", " ".join(FILLER * 9))
    offsets, tokens, weights = net.read(batch).attention()
    assert offsets.tolist() == [0, 2, 2, 2 + 9 * len(FILLER)]
    assert batch.tokens.start[tokens[:2]].tolist() == [10, 19]
    assert np.add.reduceat(weights, [0, 2]) == pytest.approx(np.ones((2, 3)), abs=1e-5)


def test_missing_and_unseen_journals_work_and_known_ones_count(net, batch_of):
    journals = (None, "Never Heard Of", "Annals of Gout", "Ann Gout")
    documents = [Document("", "urate toe crystal", journal=journal) for journal in journals]
    missing, unseen, full, short = rows(net.read(batch_of(*documents)).top(8))
    assert {NAMES[next(iter(row))] for row in (missing, unseen, full)} == {"Gout"}
    assert full != pytest.approx(missing, abs=1e-3)
    assert short == pytest.approx(full, abs=0.3)


def test_top_is_the_best_of_logits_of(net, held_out):
    reading = net.read(held_out)
    every, best = reading.top(100), reading.top(3)
    assert np.array_equal(best.headings, every.headings[every.ranks() < 3])
    assert reading.logits_of(best) == pytest.approx(best.values)


def test_the_count_network_follows_the_number_of_topics(net, prepared, held_out):
    reading = net.read(held_out)
    due = [len(one.headings) for one in prepared.held_out[RANKER]]
    assert (reading.counts(reading.scores()) == due).mean() > 0.8


def test_renumbering_moves_and_drops_headings(train, held_out, tmp_path):
    net = ProbeNet(train(dictionary_view=False, epochs=1))
    shutil.copytree(net.folder, tmp_path / "probe")
    moved = np.array([9, -1, 7, 6, 5, 4, 3, 2])
    renumber(tmp_path / "probe", moved, 10)
    before, after = (
        rows(one.read(held_out).scores()) for one in (net, ProbeNet(tmp_path / "probe"))
    )
    assert after == [{moved[n]: score for n, score in row.items() if n != 1} for row in before]


@pytest.mark.parametrize("changes", [{}, {"probes": 0, "gru_layers": 2}])
def test_pytorch_and_onnx_runtime_agree(train, held_out, monkeypatch, changes):
    if not torch.cuda.is_available():
        monkeypatch.setattr(TorchMember, "device_name", "cpu")
    folder = train(epochs=1, **changes)
    ours, theirs = (rows(kind(folder).read(held_out).scores()) for kind in (CudaProbeNet, ProbeNet))
    assert ours == [pytest.approx(row, abs=1e-4) for row in theirs]


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu_is_refused(net):
    with pytest.raises(UsageError, match="GPU"):
        CudaProbeNet(net.folder)


def test_indexing_needs_no_torch():
    code = "import sys, meshwright.sources.probe_net; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_heading_needs_evidence_to_leave_the_common_threshold():
    random = np.random.default_rng(0)
    outputs = np.append(np.repeat(np.arange(40), 1000), [40])
    logits = np.append(random.normal(0, 2, 40_000), 0)
    right = random.random(len(outputs)) < expit(0.7 * logits - 0.5 + (outputs == 20))
    right[-1] = True
    slope, shifts = shrunk_shifts(logits, right, outputs, 42)
    assert slope == pytest.approx(0.7, abs=0.05)
    assert shifts[[19, 20, 40, 41]] == pytest.approx([-0.5, 0.5, -0.5, -0.5], abs=0.25)


def test_the_threshold_is_the_best_cut():
    scores, right = np.array([0.9, 0.1, 0.6, 0.4]), np.array([True, False, True, False])
    assert peak_cut(scores, right, 3) == pytest.approx((0.5, 0.8))
