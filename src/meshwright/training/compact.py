"""A model small enough to bundle: only the supplementary concepts that are worth their room."""

from pathlib import Path

import numpy as np
from msgspec.structs import replace

from meshwright.arrays import Ints
from meshwright.atomic import atomic_folder
from meshwright.mesh.thesaurus import Thesaurus
from meshwright.model.folder import Model
from meshwright.model.update import move_model


def compact(folder: Path, entry_counts: Ints) -> None:
    """Keep the concepts that the corpus names in full at least once."""
    with atomic_folder(folder) as smaller:
        # Not kept in a variable: Windows cannot replace a folder whose files are mapped.
        _copy_compact(Model(folder), entry_counts, smaller)


def _copy_compact(model: Model, entry_counts: Ints, folder: Path) -> None:
    dictionary, edition = model.analyser.dictionary, model.thesaurus.edition
    named = dictionary.entries["concept"][entry_counts[:, 0, 0] > 0] - dictionary.sizes.sum()
    kept = [edition.supplements[number] for number in np.unique(named[named >= 0]).tolist()]
    move_model(model, Thesaurus.of(replace(edition, supplements=kept)), folder)
