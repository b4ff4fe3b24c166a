"""A pretrained Hugging Face encoder under the probes, in place of the embeddings and the GRU."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn

from meshwright.arrays import Ragged, offsets_of
from meshwright.document import Document
from meshwright.errors import DataError, UsageError, needs_extra
from meshwright.sources.probe_inputs import padded
from meshwright.sources.probe_pieces import Pieces
from meshwright.text.identity import identities
from meshwright.training.corpus import Corpus
from meshwright.training.counts import blocks
from meshwright.training.probe.network import Network, attend
from meshwright.training.probe.settings import ProbeSettings
from meshwright.training.shards import load_shard

FILES = ("config.json", "tokenizer.json")
_SPECIAL_PLACES = 4  # the opening and closing pieces, and RoBERTa's offset of 2
_LONGEST_NAME = 24  # in pieces
_NAMES_AT_ONCE = 256


class EncoderReader(nn.Module):
    """Like `network.Reader`. The encoder's own embeddings move to `Network.words`."""

    def __init__(self, encoder: Any, probes: int, ends: Tensor) -> None:
        super().__init__()
        self.encoder = encoder
        self.width = encoder.config.hidden_size
        self.ends = nn.Parameter(ends)  # the vectors of [CLS] and [SEP]
        self.probes = nn.Parameter(torch.randn(probes, self.width) * self.width**-0.5)

    def forward(self, vectors: Tensor, lengths: Tensor, titles: Tensor) -> tuple[Tensor, ...]:
        blank = torch.zeros_like(vectors[:, :1])
        vectors = torch.cat([blank + self.ends[0], vectors, blank], 1)
        places = torch.arange(vectors.shape[1], device=vectors.device) - lengths[:, None] - 1
        vectors = torch.where(places[..., None] == 0, self.ends[1], vectors)
        # Given in four dimensions, the mask reaches attention as it is, and so can be traced.
        mask = (places > 0)[:, None, None] * -1e4
        states = self.encoder(inputs_embeds=vectors, attention_mask=mask)[0][:, 1:-1]
        return attend((states @ self.probes.T).transpose(1, 2).float(), lengths, states)


@contextmanager
def _loading(name: object) -> Iterator[Any]:
    with needs_extra("transformers"):
        import transformers

    try:
        yield transformers
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0]
        raise DataError(f"cannot load the encoder {name}: {reason}") from error


def network_on(
    settings: ProbeSettings, earlier: Path | None, journals: int, outputs: int
) -> tuple[ProbeSettings, Network]:
    """From an `earlier` probe folder comes only the shape; its weights are loaded later."""
    with _loading(settings.encoder) as transformers:
        config = transformers.AutoConfig.from_pretrained(earlier or settings.encoder)
        if settings.device == "cpu":  # where it rules out fused attention, and slows each step
            config.attention_probs_dropout_prob = 0.0
        if earlier:
            model, ends = transformers.AutoModel.from_config(config), [0, 0]
        else:
            model = transformers.AutoModel.from_pretrained(settings.encoder, config=config).float()
            ends = transformers.AutoTokenizer.from_pretrained(settings.encoder)("")["input_ids"]
    if len(ends) != 2 or model.config.is_encoder_decoder:
        raise UsageError(f"{settings.encoder} is not an encoder of BERT's kind")
    table = model.get_input_embeddings().weight.detach()
    model.set_input_embeddings(None)
    model.pooler = None
    window = min(settings.window, model.config.max_position_embeddings - _SPECIAL_PLACES)
    settings = replace(settings, embedding_size=table.shape[1], window=window)
    if not earlier:  # the output layer then sees the pooled states, as `take_names` needs
        settings = replace(settings, heading_size=config.hidden_size, pool_embeddings=True)
    reader = EncoderReader(model, settings.probes, table[ends])
    network = Network(settings, len(table), journals, outputs, reader)
    network.words.weight.data = table.clone()
    return settings, network


@torch.no_grad()
def take_names(network: Network, names: Sequence[str], folder: Path, device: torch.device) -> None:
    """Each output starts as the encoder's reading of its name, so a rare one means something."""
    offsets, pieces = Pieces(folder / "tokenizer.json").of([Document(title=n) for n in names]).words
    pieces, lengths = np.append(pieces, 0), np.diff(offsets).clip(1, _LONGEST_NAME)
    vectors = network.to(device).eval().output.weight
    for rows in blocks(np.argsort(lengths, kind="stable"), _NAMES_AT_ONCE):
        words, sizes = (
            torch.from_numpy(one).long().to(device)
            for one in (padded(pieces, offsets[rows], lengths[rows]), lengths[rows])
        )
        vectors[rows] = network.reader(network.words(words), sizes, sizes)[0].mean(1)
    vectors.copy_(nn.functional.normalize(vectors - vectors.mean(0)))


def write_pieces(
    settings: ProbeSettings, earlier: Path | None, corpus: Corpus, shards: Path, folder: Path
) -> None:
    """The encoder's `FILES`, and the corpus's texts as its pieces, a shard at a time."""
    folder.mkdir(parents=True, exist_ok=True)
    if earlier:
        for name in FILES:
            (folder / name).write_bytes((earlier / name).read_bytes())
    else:
        with _loading(settings.encoder) as transformers:
            transformers.AutoConfig.from_pretrained(settings.encoder).save_pretrained(folder)
            tokenizer = transformers.AutoTokenizer.from_pretrained(settings.encoder)
            tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    pieces, wanted = Pieces(folder / "tokenizer.json"), corpus.facts["text"]
    lengths = np.zeros(len(wanted), np.int32)
    paths = sorted(
        shards.glob("*/[0-9]*.msgpack"), key=lambda path: (int(path.parent.name), int(path.stem))
    )
    done = 0
    with (folder / "pieces").open("wb") as file:
        for path in paths:
            # The corpus is the shards in order, less the citations that were dropped.
            documents = [one.document() for one in load_shard(path)]
            kept: list[Document] = []
            for document, key in zip(documents, identities(documents)[:, 1], strict=True):
                if done + len(kept) < len(wanted) and key == wanted[done + len(kept)]:
                    kept.append(document)
            words = pieces.of(kept).words
            lengths[done : done + len(kept)] = np.diff(words.offsets)
            file.write(words.values.tobytes())
            done += len(kept)
    if done < len(wanted):
        raise DataError(f"{shards} no longer holds the prepared corpus's text")
    np.save(folder / "offsets.npy", offsets_of(lengths))


def in_pieces(corpus: Corpus, folder: Path) -> Corpus:
    """`corpus` with what `write_pieces` wrote as its words."""
    return corpus._replace(
        words=Ragged(np.load(folder / "offsets.npy"), np.memmap(folder / "pieces", np.int32, "r"))
    )
