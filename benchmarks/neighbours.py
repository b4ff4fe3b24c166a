"""What the neighbour search's pruning costs, and how its time grows with the index.

    python benchmarks/neighbours.py DATA WORK

DATA holds train/, mesh/ and validation.jsonl.gz. The corpus is prepared in the folder WORK, unless
it is there already. The queries are the validation citations; times are processor time.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from common import table

from meshwright.arrays import Ints, rows_of
from meshwright.formats import expand
from meshwright.kernel import compile_kernels
from meshwright.mesh.nlm_xml import read_edition
from meshwright.mesh.thesaurus import Thesaurus
from meshwright.methods.cutoffs import at_threshold
from meshwright.sources.batch import Batch
from meshwright.sources.keys import keys_of
from meshwright.sources.neighbour_search import Effort, Neighbours
from meshwright.sources.neighbours import USUAL_EFFORT, NeighbourIndex, nearest, votes
from meshwright.training.neighbours import build_neighbours
from meshwright.training.parts import CALIBRATION, SOURCES
from meshwright.training.prepare import Prepared, prepare
from meshwright.training.settings import CorpusSettings

UNPRUNED = Effort(terms=1_000, postings_a_term=1 << 30, postings=1 << 40, short_list=200)
THRESHOLD = 0.22


def prepared_in(work: Path, data: Path) -> Prepared:
    if not (work / "held-out.msgpack").exists():
        thesaurus = Thesaurus.of(read_edition([data / "mesh"]))
        files, validation = expand([data / "train"]), data / "validation.jsonl.gz"
        prepare(files, validation, [], thesaurus, CorpusSettings(), 0, work)
    return Prepared.load(work)


def timed(batch: Batch, index: NeighbourIndex, effort: Effort) -> tuple[Neighbours, float]:
    """The second run's result and microseconds a document: the first compiles, and reads pages."""
    nearest(batch, index, effort=effort)
    start = time.process_time()
    found = nearest(batch, index, effort=effort)
    return found, 1e6 * (time.process_time() - start) / len(batch.documents)


def micro_f(found: Neighbours, index: NeighbourIndex, gold: Ints) -> float:
    scores = votes(found, index)
    chosen = keys_of(rows_of(scores.offsets), scores.headings)[at_threshold(scores, THRESHOLD)]
    return 2 * np.isin(chosen, gold).sum() / (len(chosen) + len(gold))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    compile_kernels()
    prepared = prepared_in(arguments.work, arguments.data)
    queries = [one for one in prepared.held_out[CALIBRATION] if one.abstract and not one.french]
    batch = prepared.analyser.analyse([one.document() for one in queries])
    gold = np.concatenate([keys_of(row, np.array(one.headings)) for row, one in enumerate(queries)])
    lines = []
    for step in (16, 4, 1):
        rows = prepared.corpus.rows(SOURCES)[::step]
        with tempfile.TemporaryDirectory() as scratch:
            index = build_neighbours(
                prepared.corpus, rows, prepared.analyser.lexicon, Path(scratch), None, len(rows)
            )
            pruned, quick = timed(batch, index, USUAL_EFFORT)
            unpruned, slow = timed(batch, index, UNPRUNED)
            ours, all_ = (keys_of(rows_of(each.offsets), each.rows) for each in (pruned, unpruned))
            scores = [f"{micro_f(each, index, gold):.3f}" for each in (pruned, unpruned)]
        kept = f"{np.isin(all_, ours).mean():.0%}"
        lines.append([f"{len(rows):,}", f"{quick:.0f}", f"{slow:.0f}", kept, *scores])
    header = ["Citations", "µs a query", "unpruned", "Neighbours kept", "Micro F", "unpruned"]
    print(f"{len(queries):,} queries\n\n{table(header, lines)}")


if __name__ == "__main__":
    main()
