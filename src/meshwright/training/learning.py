"""The stages that train networks on a prepared corpus, in their order. Each one is cached."""

import logging
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from meshwright.model.folder import Model
from meshwright.sources.probe_net import Layout
from meshwright.training.bag_weights import BagWeights
from meshwright.training.parts import DROPPED, RANKER, SOURCES
from meshwright.training.prepare import Prepared
from meshwright.training.probe.settings import ProbeSettings
from meshwright.training.probe.train import train_probe_net
from meshwright.training.record import train_record_net
from meshwright.training.settings import Settings
from meshwright.training.sources import FINAL, TRIAL, fit_sources, open_sources, refit_rows
from meshwright.training.stages import Stages, is_first_process, wait_for

logger = logging.getLogger(__name__)

_FEWEST_FOR_A_PROBE_NET = 5_000  # new citations; fewer make an earlier net worse
LEARNED_STAGES = ("sources", f"{TRIAL}_probe", f"{FINAL}_probe", "record")


class Networks(NamedTuple):
    """Their folders in the cache. A trial network has not seen the ranker's citations."""

    sources: Path  # holds TRIAL and FINAL
    probes: list[Path]  # the trial net first and the final one last; they may be one
    record: Path | None


def learn(
    prepared: Prepared, corpus: Path, earlier: Model | None, settings: Settings, stages: Stages
) -> Networks:
    """`corpus` is the folder of `prepared`."""
    start = earlier.folder / "probe" if earlier and earlier.has("probe") else None
    if start:  # whether it needs the bag net is settled already
        vectors = Layout.load(start).settings["vectors"]
        settings = replace(settings, probe=replace(settings.probe, vectors=vectors))
    inputs = (corpus.name, settings.bag, settings.needs_bag(), settings.builds("hybrid"))
    sources = stages.run("sources", inputs, partial(fit_sources, prepared, settings, earlier))

    def probe(stage: str, prepared: Prepared, own: ProbeSettings, start: Path | None) -> Path:
        folder = stages.folder(f"{stage}_probe", sources.name, settings.probe)
        stages.forget([f"{stage}_probe"], keep=folder)
        if not (folder / "probe").exists():
            bag = BagWeights.load(sources / stage / "bag") if settings.needs_bag() else None
            paths, shards = (folder / "probe", folder / "checkpoints"), corpus / "shards"
            train_probe_net(
                prepared, own, *paths, seed=settings.seed, bag=bag, earlier=start, shards=shards
            )
        wait_for(folder / "probe")
        return folder / "probe"

    def fit_record(folder: Path) -> None:
        net = earlier.record() if earlier else None
        start = (net.arrays, earlier.folder / "record" / "record.onnx") if earlier and net else None
        final = open_sources(prepared, sources / FINAL)
        train_record_net(prepared, final, settings.record, settings.seed, folder / "record", start)

    probes, record = [], None
    if settings.builds("hybrid", "probenet"):
        if start and len(prepared.corpus.facts) < _FEWEST_FOR_A_PROBE_NET:
            probes = [start]
        else:
            probes = [probe(TRIAL, prepared, settings.probe, start)]
            if settings.needs_bag():
                if is_first_process():
                    logger.info("The probe net goes on, with the ranker's citations too")
                once = replace(settings.probe, epochs=1, snapshots=1)
                refit = _with_ranker_part(prepared, settings.seed)
                probes.append(probe(FINAL, refit, once, probes[0]))
    if settings.builds("hybrid", "fast") and is_first_process():
        record = stages.run("record", (sources.name, settings.record), fit_record) / "record"
    return Networks(sources, probes, record if record and record.exists() else None)


def _with_ranker_part(prepared: Prepared, seed: int) -> Prepared:
    """The corpus for the probe net's refit, in which SOURCES means the `refit_rows`."""
    facts = np.array(prepared.corpus.facts)
    facts["part"] = DROPPED
    facts["part"][refit_rows(prepared.corpus, seed)] = SOURCES
    held_out = {**prepared.held_out, RANKER: []}
    return prepared._replace(corpus=prepared.corpus._replace(facts=facts), held_out=held_out)
