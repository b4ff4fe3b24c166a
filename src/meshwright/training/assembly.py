"""The last stage: what is fitted on top of the networks, and the model's folder around them."""

import hashlib
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from meshwright.arrays import load_arrays, save_arrays
from meshwright.methods.hybrid import WIDTHS, Sources
from meshwright.methods.statistics import Statistics
from meshwright.model.background import ASSIGNED
from meshwright.model.folder import Model, Trained
from meshwright.model.manifest import Manifest, TrainingData
from meshwright.sources.bag_net import BagNet, bag_folders
from meshwright.sources.neighbours import NeighbourIndex
from meshwright.sources.probe_net import ProbeNet
from meshwright.training.hybrid import fit_method
from meshwright.training.learning import Networks
from meshwright.training.neighbours import build_neighbours
from meshwright.training.paper_systems import fit_statistics
from meshwright.training.parts import RANKER, SOURCES
from meshwright.training.prepare import Prepared
from meshwright.training.settings import Settings
from meshwright.training.sources import FINAL, TRIAL, open_sources


def assemble(
    prepared: Prepared, networks: Networks, earlier: Model | None, settings: Settings, model: Path
) -> dict[str, float]:
    """Write the methods' parts into `model`; the micro F that each ranker measured."""
    shutil.copytree(
        networks.sources / FINAL, model, dirs_exist_ok=True, ignore=shutil.ignore_patterns("done")
    )
    if networks.probes:
        shutil.copytree(networks.probes[-1], model / "probe")
    if networks.record:
        shutil.copytree(networks.record, model / "record")
    index = None
    if settings.neighbours and settings.builds("hybrid", "mti", "maif"):
        corpus, known = prepared.corpus, earlier.neighbours() if earlier else None
        rows, lexicon = corpus.rows(SOURCES, RANKER), prepared.analyser.lexicon
        index = build_neighbours(corpus, rows, lexicon, model / "neighbours", known)
    if settings.builds("mti", "maif"):
        before = None
        if earlier and earlier.has("statistics"):
            before = load_arrays(earlier.folder / "statistics", Statistics)
        save_arrays(model / "statistics", fit_statistics(prepared, before))
    figures = {}
    for method in filter(settings.builds, WIDTHS):
        trial, final = (open_sources(prepared, networks.sources / one) for one in (TRIAL, FINAL))
        if method == "hybrid":
            # The final index serves for the ranker too: no citation is its own neighbour.
            trial = _for_hybrid(trial, networks.probes[0], index)
            final = _for_hybrid(final, networks.probes[-1], index)
        f_measure = fit_method(method, prepared, (trial, final), settings, earlier, model)
        if f_measure is not None:
            figures[method] = f_measure
    return figures


def _for_hybrid(fast: Sources, probe: Path, index: NeighbourIndex | None) -> Sources:
    return fast._replace(
        neighbours=index,
        probe=ProbeNet(probe, fast.bag.arrays.table, fast.bag.arrays.layer),
        panel=list(map(BagNet, bag_folders(fast.bag.folder.parent)[1:])),
    )


def record_citations(
    facts: Any, earlier: Model | None, before: Manifest | None, model: Path
) -> TrainingData:
    """Write `trained`: the citations of these `facts`, and those of the `earlier` model."""
    trained = Trained(facts["pmid"], facts["text"])
    citations, abstracts = len(facts), int(facts["has_abstract"].sum())
    if earlier and before:
        new = ~np.isin(facts["text"], earlier.trained().texts)
        citations = before.training.citations + int(new.sum())
        abstracts = before.training.with_abstract + int(facts["has_abstract"][new].sum())
        trained = Trained(*map(np.append, trained, earlier.trained()))
    trained = Trained(*(np.unique(keys[keys > 0]) for keys in trained))
    save_arrays(model / "trained", trained)
    headings = np.count_nonzero(Model(model).background().counts[:, ASSIGNED])
    return TrainingData(
        citations, abstracts, int(headings), hashlib.sha256(trained.texts.tobytes()).hexdigest()
    )
