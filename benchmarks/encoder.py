"""What a pretrained encoder adds: the same small corpus, with the GRU and with the encoder.

python benchmarks/encoder.py DATA --work DIR [--encoder NAME] [--share 0.08]
"""

import argparse
import logging
import time
from pathlib import Path

from common import documents, table
from peer_measures import micro_f

import meshwright
from meshwright.document import Document

METHODS = ("fast", "probenet", "hybrid")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--share", type=float, default=0.08, help="of the training citations")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    data, rows = arguments.data, []
    test = list(documents(data / "test" / "broad.jsonl.gz"))
    probes = {"GRU": {}, "encoder": {"encoder": arguments.encoder, "epochs": 1, "window": 256}}
    for name, probe in probes.items():
        model, started = arguments.work / name, time.process_time()
        corpus = {"share": arguments.share, "ranker_citations": 1500}
        meshwright.train(
            data / "train",
            model,
            mesh=data / "mesh",
            validation=data / "validation.jsonl.gz",
            settings={"methods": METHODS, "corpus": corpus, "probe": probe},
            cache=arguments.work / "cache",
            resume=True,
        )
        indexer = meshwright.load(model)
        row = [name, f"{indexer.manifest.training.citations:,}"]
        row.append(f"{(time.process_time() - started) / 60:.0f} min")
        for method in METHODS:
            started = time.process_time()
            results = list(indexer.index(test, method=method))
            given = (one.headings if isinstance(one, Document) else () for one in results)
            row.append(f"{micro_f(test, ([one.id for one in each] for each in given)):.3f}")
        rows.append([*row, f"{len(test) / (time.process_time() - started):,.0f}"])
    header = ["Under the probes", "Citations", "Training, CPU", *METHODS, "hybrid, a CPU second"]
    print(table(header, rows))


if __name__ == "__main__":
    main()
