"""Each stage of `fast` on one core, beside the least that its bytes and operations could take."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from common import abstracts

from meshwright.kernel import compile_kernels
from meshwright.methods.hybrid import WIDTHS, find_candidates
from meshwright.model.folder import Model
from meshwright.sources.dense import session
from meshwright.sources.matching import match
from meshwright.text.tokens import tokenize
from meshwright.training.onnx_export import product_graph

BATCH, BATCHES, LINE = 256, 16, 64


def seconds(work: Callable[[Any], Any], items: list[Any]) -> float:
    """For one item, at best."""
    rounds = []
    for _ in range(3):
        started = time.perf_counter()
        for item in items:
            work(item)
        rounds.append((time.perf_counter() - started) / len(items))
    return min(rounds)


def rates() -> tuple[float, float, float]:
    """Seconds for a byte copied, a scattered look-up in 16 MB, and an int8 multiply-add."""
    table, places = (
        np.ones(1 << 22, np.int32),
        np.random.default_rng(0).integers(1 << 22, size=1 << 20),
    )
    product = session(product_graph(512, 1024), {"vectors": np.ones((512, 1024), np.int8)})
    levels = {"levels": np.ones((256, 512), np.uint8)}
    return (
        seconds(lambda out: np.copyto(out, table), [table.copy()] * 5) / table.nbytes,
        seconds(table.take, [places]) / len(places),
        seconds(lambda feed: product.run(None, feed), [levels] * 20) / (256 * 512 * 1024),
    )


def main(data: Path, model: Model) -> None:
    compile_kernels()
    documents = list(abstracts(data, BATCH * BATCHES))
    analyser, sources, ranker = model.analyser, model.sources(None), model.ranker("fast")
    batches = [
        analyser.analyse(documents[at : at + BATCH]) for at in range(0, len(documents), BATCH)
    ]
    pools = [find_candidates(batch, sources, WIDTHS["fast"]) for batch in batches]
    bag, readings = sources.bag, [pool.reading for pool in pools]
    characters = np.mean([len(one.title) + len(one.abstract) for one in documents])
    tokens = np.mean([len(batch.tokens.start) for batch in batches]) / BATCH
    matches = np.mean([len(batch.matches.found) for batch in batches]) / BATCH
    inputs = np.mean([len(one.inputs.rows) for one in readings]) / BATCH
    _, candidates, features = pools[0].features.shape
    width, rows = readings[0].hidden.shape[1], int(np.load(bag.folder / "shortlisted.npy"))
    byte, look_up, product = rates()
    floats = 4 * product  # a vector holds a quarter as many of them
    whole_bag = seconds(lambda batch: bag.read(batch, candidates * 2 // 3), batches)
    stages = {
        "Tokens": (
            seconds(
                lambda one: tokenize(one.documents, analyser.lexicon, analyser.bridge), batches
            ),
            4 * characters * byte + 2 * tokens * look_up,
        ),
        "Dictionary": (
            seconds(lambda one: match(one.tokens, analyser.dictionary), batches),
            (4 * tokens + 3 * matches) * look_up,
        ),
        "Bag net": (
            whole_bag,
            inputs * width / LINE * look_up + 4 * width**2 * floats + rows * width * product,
        ),
        "Candidates": (
            seconds(lambda batch: find_candidates(batch, sources, candidates), batches) - whole_bag,
            (2 * candidates * (width / LINE + 4) + inputs + matches) * look_up,
        ),
        "Ranker": (seconds(ranker.rank, pools), candidates * (features + 32 + 2) * 64 * floats),
    }
    print("| Stage | µs a document | Floor | Ratio |\n| --- | --- | --- | --- |")
    for name, (batch_seconds, floor) in stages.items():
        taken = batch_seconds / BATCH
        print(f"| {name} | {taken * 1e6:.1f} | {floor * 1e6:.1f} | {taken / floor:.1f} |")
    print(f"{1e-9 / byte:.0f} GB/s copied, {look_up * 1e9:.1f} ns a look-up,", end=" ")
    print(f"{1e-9 / product:.0f} G int8 products a second")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path, required=True)
    arguments = parser.parse_args()
    main(arguments.data, Model(arguments.model))
