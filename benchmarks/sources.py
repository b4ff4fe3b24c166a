"""What each source adds to the hybrid, and what more data adds to `fast`, on test/broad.

`ablation` reads the cache that training the default preset left; `curve` trains four times.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from accuracy import MEASURES, indexed, macro_f, shares

import meshwright
from meshwright.kernel import compile_kernels
from meshwright.methods import pool
from meshwright.methods.hybrid import WIDTHS, ranker_logits, sigmoid
from meshwright.model.folder import Model
from meshwright.sources.bag_net import BagNet, bag_folders
from meshwright.sources.dense import session
from meshwright.sources.probe_net import ProbeNet
from meshwright.training.parts import RANKER
from meshwright.training.prepare import Prepared
from meshwright.training.ranker import as_users_bring, examples_of, fit_ranker
from meshwright.training.settings import RankerSettings
from meshwright.training.shards import as_citation
from meshwright.training.sources import TRIAL, open_sources
from meshwright.training.thresholds import best_cut


def ablation(data: Path, model: Model, cache: Path) -> None:
    """A ranker is trained for each row, and its threshold is chosen on the validation file."""
    (corpus,), (stage,), (probe,) = (
        cache.glob(f"{name}-*") for name in ("corpus", "sources", f"{TRIAL}_probe")
    )
    prepared, width = Prepared.load(corpus), WIDTHS["hybrid"]
    trial, final = open_sources(prepared, stage / TRIAL), model.sources(None)
    panel = [BagNet(folder) for folder in bag_folders(stage / TRIAL)[1:]]
    additions = {
        "+ the ranker, with the dictionary's features": {},
        "+ neighbours": {"neighbours": model.neighbours()},
        "+ the probe net": {"probe": ProbeNet(probe / "probe")},
        "+ two more bag nets": {"panel": panel},
    }
    held_out = [
        [as_citation(one, model.thesaurus, Counter()) for one in meshwright.read(data / name)]
        for name in ("validation.jsonl.gz", "test/broad.jsonl.gz")
    ]

    def report(name: str, examples: list, chances: list) -> None:
        (tuning, test), (tuned, given) = examples, chances
        threshold, _ = best_cut(tuned.ravel(), tuning.assigned.ravel(), tuning.gold.sum())
        right, said = test.assigned[given >= threshold].sum(), (given >= threshold).sum()
        reach = test.assigned.sum() / test.gold.sum()
        print(f"| {name} | {2 * right / (said + test.gold.sum()):.3f} | {reach:.2f} |", flush=True)

    print("| Sources | Micro F | Gold headings among the candidates |\n| --- | --- | --- |")
    examples = [examples_of(citations, final, width) for citations in held_out]
    alone = [one.features[..., pool.BAG_CHANCE].astype(float) for one in examples]
    report("one bag net, with its bonus for named headings", examples, alone)
    for name, added in additions.items():
        trial = trial._replace(**added)
        final = final._replace(**{key: getattr(model.sources(ProbeNet), key) for key in added})
        training = examples_of(as_users_bring(prepared.held_out[RANKER], 0), trial, width)
        ranker = session(fit_ranker(training, RankerSettings(), 0, None))
        examples = [examples_of(citations, final, width) for citations in held_out]
        logits = [ranker_logits(ranker, one._asdict())[..., 0] for one in examples]
        report(name, examples, list(map(sigmoid, logits)))


def curve(data: Path) -> None:
    gold = list(meshwright.read(data / "test" / "broad.jsonl.gz"))
    print("| Citations | Micro F | Macro F |\n| --- | --- | --- |")
    for share in (1 / 8, 1 / 4, 1 / 2, 1):
        with tempfile.TemporaryDirectory() as scratch:
            meshwright.train(
                data / "train",
                Path(scratch) / "model",
                mesh=data / "mesh",
                validation=data / "validation.jsonl.gz",
                preset="fast",
                settings={"corpus": {"share": share}},
            )
            indexer = meshwright.load(Path(scratch) / "model")
            given = indexed(indexer, gold)
        micro, citations = (
            shares(gold, given, MEASURES["micro F"])[2],
            indexer.manifest.training.citations,
        )
        print(f"| {citations:,} | {micro:.3f} | {macro_f(gold, given):.3f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["ablation", "curve"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path, help="for the ablation; its cache lies beside it")
    arguments = parser.parse_args()
    compile_kernels()
    if arguments.table == "curve":
        curve(arguments.data)
    else:
        ablation(arguments.data, Model(arguments.model), Path(f"{arguments.model}.cache"))
