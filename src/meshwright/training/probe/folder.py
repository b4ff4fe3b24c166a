"""A network into its part of a model folder, and back."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from meshwright.arrays import save_arrays
from meshwright.sources.dense import Int8Rows
from meshwright.sources.probe_inputs import extras_of
from meshwright.sources.probe_member import Member, MemberArrays
from meshwright.text.journals import CODES_A_NAME
from meshwright.training.onnx_export import export_half_graph, stored_weights
from meshwright.training.probe.network import Network


@torch.no_grad()
def save_member(network: Network, folder: Path) -> None:
    """Frozen vectors are the bag net's, and are not stored again."""
    network.cpu().eval()
    gains = network.words.gains.numpy()[:, 0]
    if network.words.weight.requires_grad:
        words, vectors = (
            Int8Rows.of(one.weight.numpy()) for one in (network.words, network.output)
        )
        words = words._replace(scales=words.scales * gains)
    else:
        vectors = Int8Rows.of(np.zeros((0, 0)))
        words = vectors._replace(scales=gains)
    bonus = (
        (torch.zeros(0), torch.zeros(0, 2)) if network.bonus is None else network.bonus.parameters()
    )
    common, own = (one.numpy() for one in bonus)
    bias = network.output.bias.half().numpy()
    save_arrays(folder, MemberArrays(words, vectors, bias, common, own.astype(np.float16)))

    text = {
        "vectors": torch.randn(3, 5, network.words.embedding_dim),
        "lengths": torch.tensor([5, 4, 2]),
        "titles": torch.tensor([2, 1, 0]),
    }
    outputs = ["contexts", "attention", "totals"]
    graph = export_half_graph(network.reader, text, outputs, free={"vectors": 2})
    (folder / "reader.onnx").write_bytes(graph)
    views = {
        "contexts": network.reader(*text.values())[0],
        "journals": torch.zeros(3, dtype=torch.int64),
        "extras": torch.from_numpy(extras_of(np.zeros((3, CODES_A_NAME)), np.zeros(3))),
    }
    graph = export_half_graph(network.classifier, views, ["hidden"], free={})
    (folder / "classifier.onnx").write_bytes(graph)


def member_weights(member: Member) -> dict[str, Tensor]:
    """A `Network`'s state, as rounded when it was saved."""
    arrays = {
        "words.weight": member.words.floats(),
        "words.gains": np.ones((len(member.words.scales), 1)),
        "output.weight": member.layer.vectors.floats(),
        "output.bias": member.layer.bias,
    }
    if len(member.arrays.common_bonus):
        arrays |= {"bonus.common": member.arrays.common_bonus, "bonus.own": member.arrays.own_bonus}
    weights = {name: torch.tensor(array, dtype=torch.float32) for name, array in arrays.items()}
    for part in ("reader", "classifier"):
        stored = stored_weights(member.folder / f"{part}.onnx")
        weights |= {f"{part}.{name}": weight for name, weight in stored.items()}
    return weights
