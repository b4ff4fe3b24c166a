"""Fitting the bag net and the counts: first without the ranker's citations, then with them."""

import logging
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from meshwright.arrays import Floats, Ints, load_arrays, save_arrays
from meshwright.methods.hybrid import Sources
from meshwright.methods.pool import Background
from meshwright.model.background import ASSIGNED, build_background, entry_counts_of
from meshwright.model.folder import Model
from meshwright.sources.associations import Associations
from meshwright.sources.bag_inputs import Vocabulary
from meshwright.sources.bag_net import BagNet
from meshwright.training.associations import count_associations
from meshwright.training.bag import BagTrainer, choose_vocabulary
from meshwright.training.corpus import Corpus, labels_of
from meshwright.training.counts import blocks, entry_outcomes, heading_counts
from meshwright.training.fitting import continuing_epochs
from meshwright.training.heading_parts import heading_parts
from meshwright.training.parts import RANKER, SOURCES
from meshwright.training.prepare import Prepared
from meshwright.training.settings import Settings

logger = logging.getLogger(__name__)

TRIAL, FINAL = "trial", "final"
_CONTINUED_EPOCHS = 4
_REFIT_PACE = 0.5


def _ranker_entry_counts(prepared: Prepared) -> Ints:
    counts = np.zeros_like(prepared.entry_counts)
    for some in blocks(prepared.held_out[RANKER], 1024):
        batch = prepared.analyser.analyse([one.document() for one in some])
        outcomes = entry_outcomes(batch, labels_of(some), np.ones(len(some), bool))
        np.add.at(counts.ravel(), outcomes, 1)
    return counts


def _backgrounds(prepared: Prepared, earlier: Model | None) -> tuple[Background, Background]:
    thesaurus, analyser, corpus, *_ = prepared
    counts = heading_counts(corpus, corpus.rows(SOURCES), len(thesaurus))
    entries: Floats = prepared.entry_counts
    if earlier:
        counts += earlier.background().counts
        entries = entries + entry_counts_of(earlier.background(), earlier.analyser)
    trial = build_background(counts, entries, thesaurus, analyser)
    counts += heading_counts(corpus, corpus.rows(RANKER), len(thesaurus))
    entries = entries + _ranker_entry_counts(prepared)
    return trial, build_background(counts, entries, thesaurus, analyser)


def fit_sources(
    prepared: Prepared, settings: Settings, earlier: Model | None, folder: Path
) -> None:
    """Write `background` and, if a method needs it, `bag` into the TRIAL and FINAL folders."""
    analyser, corpus = prepared.analyser, prepared.corpus
    trial, final = _backgrounds(prepared, earlier)
    save_arrays(folder / TRIAL / "background", trial)
    save_arrays(folder / FINAL / "background", final)
    if not settings.needs_bag():
        return
    nets = earlier.bag_nets() if earlier else []
    if nets:
        vocabulary = nets[0].arrays.vocabulary
    else:
        concepts = int(analyser.dictionary.sizes.sum())
        rows = corpus.rows(SOURCES, RANKER)
        vocabulary = choose_vocabulary(corpus, rows, analyser.lexicon, concepts, settings.bag)
    count = (len(nets) or settings.bag.nets) if settings.builds("hybrid") else 1
    for number in range(count):
        logger.info("Training bag net %d of %d", number + 1, count)
        start = nets[number] if nets else None
        _fit_bag(prepared, vocabulary, (trial, final), settings, number, start, folder)


def _fit_bag(
    prepared: Prepared,
    vocabulary: Vocabulary,
    backgrounds: tuple[Background, Background],
    settings: Settings,
    number: int,
    earlier: BagNet | None,
    folder: Path,
) -> None:
    (thesaurus, analyser, corpus, *_), (trial, final) = prepared, backgrounds
    name, own, seed = f"bag{number or ''}", settings.bag, settings.seed + number
    if (folder / FINAL / name / "done").exists():
        return
    rows, frequencies = corpus.rows(SOURCES), trial.counts[:, ASSIGNED]
    if earlier:
        epochs = continuing_epochs(_CONTINUED_EPOCHS, len(rows))
        own = replace(own, width=earlier.arrays.table.values.shape[1], epochs=epochs)
    terms = len(vocabulary.term_weights)
    parts = heading_parts(thesaurus.tree, trial.name_terms, analyser.lexicon.idf, terms)
    citations = max(len(rows), int(frequencies.max()))
    trainer = BagTrainer(vocabulary, parts, frequencies, citations, own, seed)
    if earlier:
        trainer.start_from(earlier.arrays, earlier.folder, len(rows))

    def export(stage: str, background: Background, rows: Ints) -> None:
        bag = trainer.export(background.counts[:, ASSIGNED], folder / stage / name)
        links = Associations.empty(0)
        if not number:
            links = count_associations(corpus, rows, bag, earlier.arrays if earlier else None)
        save_arrays(folder / stage / name, bag._replace(associations=links))

    trainer.fit(corpus, rows, trainer.epochs(len(rows)))
    export(TRIAL, trial, rows)
    # The ranker's citations come twice, since the others have been seen many times.
    trainer.fit(corpus, np.append(refit_rows(corpus, seed), corpus.rows(RANKER)), 1, _REFIT_PACE)
    export(FINAL, final, corpus.rows(SOURCES, RANKER))
    (folder / FINAL / name / "done").touch()


def refit_rows(corpus: Corpus, seed: int) -> Ints:
    """The ranker's citations, mixed with others so that rare headings are not forgotten."""
    held_out = corpus.rows(RANKER)
    others = np.random.default_rng(seed).permutation(corpus.rows(SOURCES))
    return np.append(held_out, others[: 2 * len(held_out)])


def open_sources(prepared: Prepared, folder: Path) -> Sources:
    bag = BagNet(folder / "bag")
    background = load_arrays(folder / "background", Background)
    return Sources.of(prepared.thesaurus, prepared.analyser, bag, background)
