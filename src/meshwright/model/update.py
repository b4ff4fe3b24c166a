"""Moving a model to another year's MeSH, or giving it French terms, without retraining."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from meshwright.arrays import Floats, Ints, load_arrays, save_arrays
from meshwright.atomic import atomic_folder
from meshwright.errors import DataError, UsageError
from meshwright.formats.terms import read_terms
from meshwright.mesh.nlm_xml import read_edition
from meshwright.mesh.records import Edition
from meshwright.mesh.thesaurus import Thesaurus
from meshwright.methods import statistics
from meshwright.methods.record import RecordArrays
from meshwright.model.background import build_background, entry_counts_of
from meshwright.model.folder import STARTER, Model, check_destination, read_manifest, seal
from meshwright.sources import neighbours, probe_net
from meshwright.sources.bag_net import BagArrays
from meshwright.sources.dictionary import Dictionary
from meshwright.sources.dictionary_build import build_dictionary
from meshwright.sources.keys import keys_of

logger = logging.getLogger(__name__)

Paths = Sequence[str | Path]
_MOST_DELETED = 0.25  # of the headings: a real year deletes a few dozen
_REWRITTEN = ("mesh", "dictionary", "background", "neighbours", "manifest.json")


class Moves(NamedTuple):
    """Each old record's new number, or -1."""

    headings: Ints
    qualifiers: Ints
    supplements: Ints

    def concepts(self, new: Thesaurus) -> Ints:
        """All three in the dictionary's numbering."""
        firsts = (0, len(new), len(new) + len(new.qualifiers))
        moved = (
            np.where(one < 0, -1, one + first) for one, first in zip(self, firsts, strict=True)
        )
        return np.concatenate(list(moved))


def edition_from(mesh: Paths, terms: Mapping[str, str | Path], base: Edition) -> Edition:
    """`base`, with each kind of record that the `mesh` files hold replaced, and `terms` added."""
    if set(terms) - {"fr"}:
        raise UsageError("only French terms can be added: write --terms fr=FILE")
    given = read_edition(map(Path, mesh))
    qualifiers = {one.id: one for one in given.qualifiers or base.qualifiers}
    # One that only descriptors named has no entry terms; the earlier record has them.
    qualifiers |= {
        one.id: replace(one, name=qualifiers[one.id].name)
        for one in base.qualifiers
        if one.id in qualifiers and not qualifiers[one.id].abbreviation
    }
    edition = Edition(
        given.year if given.descriptors else base.year,
        given.descriptors or base.descriptors,
        list(qualifiers.values()),
        given.supplements or base.supplements,
        dict(base.translations),
    )
    if not edition.descriptors:
        raise DataError("--mesh holds no descriptors: add NLM's descriptor file, descYYYY.gz")
    ids = {descriptor.id for descriptor in edition.descriptors}
    if sum(one.id not in ids for one in base.descriptors) > _MOST_DELETED * len(base.descriptors):
        raise DataError(f"--mesh holds {len(ids)} descriptors, which is not a whole year's MeSH")
    for language, path in terms.items():
        added, known = read_terms(Path(path)), edition.translations.get(language, {})
        if ids.isdisjoint(added):
            raise DataError(f"{path}: none of its ids is a descriptor of this MeSH")
        logger.info("%s has terms for %d headings", path, len(ids & added.keys()))
        merged = {id_: list(dict.fromkeys(new + known.get(id_, []))) for id_, new in added.items()}
        edition.translations[language] = known | merged
    return edition


def _moves(old: Thesaurus, new: Thesaurus) -> Moves:
    """A deleted heading goes to the descriptor that now has its name as an entry term."""
    supplements = {one.id: number for number, one in enumerate(new.edition.supplements)}
    found = (
        [new.find(id_, name) for id_, name in zip(old.ids, old.names, strict=True)],
        [new.find_qualifier(one.id) for one in old.qualifiers],
        [supplements.get(one.id) for one in old.edition.supplements],
    )
    return Moves(*(np.array([-1 if n is None else n for n in one], np.int32) for one in found))


def _moved(numbers: Ints, moves: Ints) -> Ints:
    return np.append(moves, np.int32(-1))[numbers]


def _carry_entries(counts: Floats, old: Dictionary, new: Dictionary, concepts: Ints) -> Floats:
    def keys(dictionary: Dictionary, concepts: Ints) -> Ints:
        spelling = dictionary.table.prints ^ dictionary.entries["check"]
        return keys_of(concepts, spelling)

    before = keys(old, concepts[old.entries["concept"]])
    after, order = keys(new, new.entries["concept"]), np.argsort(before)
    places = order[np.searchsorted(before, after, sorter=order).clip(max=len(order) - 1)]
    return counts[places] * (before[places] == after)[:, None, None]


def _move_bag(bag: BagArrays, moves: Moves, new: Thesaurus) -> BagArrays:
    vocabulary, size = bag.vocabulary, len(new) + len(new.qualifiers)
    targets = moves.concepts(new)[: len(vocabulary.concept_rows)]
    # Of concepts that merge, the commonest is written last.
    kept = np.argsort(-vocabulary.concept_weights, kind="stable")
    kept = kept[targets[kept] >= 0]
    rows, weights = np.full((size, 2), -1, np.int32), np.zeros(size, np.float32)
    rows[targets[kept]] = vocabulary.concept_rows[kept]
    weights[targets[kept]] = vocabulary.concept_weights[kept]
    return bag._replace(
        vocabulary=vocabulary._replace(concept_rows=rows, concept_weights=weights),
        layer=bag.layer.renumber(moves.headings, len(new)),
    )


def move_model(model: Model, new: Thesaurus, folder: Path) -> Moves:
    """Write all of `model` but its manifest to `folder`, under the numbers of `new`."""
    moves = _moves(model.thesaurus, new)
    # Without its permissions, since an installed model may be read-only.
    for source in model.folder.rglob("*"):
        name = source.relative_to(model.folder)
        if source.is_file() and name.parts[0] not in _REWRITTEN:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)
    new.save(folder / "mesh")
    analyser = model.analyser._replace(dictionary=build_dictionary(new))
    save_arrays(folder / "dictionary", analyser.dictionary)

    background, kept = model.background(), moves.headings >= 0
    counts = np.zeros((len(new), background.counts.shape[1]), np.int64)
    np.add.at(counts, moves.headings[kept], background.counts[kept])
    entries = entry_counts_of(background, model.analyser)
    dictionaries = model.analyser.dictionary, analyser.dictionary
    entries = _carry_entries(entries, *dictionaries, moves.concepts(new))
    save_arrays(folder / "background", build_background(counts, entries, new, analyser))

    for net in model.bag_nets():
        save_arrays(folder / net.folder.name, _move_bag(net.arrays, moves, new))
    if model.has("record"):
        record = load_arrays(model.folder / "record", RecordArrays)
        qualifiers = _moved(record.qualifiers, moves.qualifiers)
        record = record._replace(qualifiers=qualifiers, types=_moved(record.types, moves.headings))
        save_arrays(folder / "record", record)
    if model.has("probe"):
        probe_net.renumber(folder / "probe", moves.headings, len(new))
    if model.has("statistics"):
        learned = load_arrays(model.folder / "statistics", statistics.Statistics)
        save_arrays(folder / "statistics", statistics.renumber(learned, *moves[:2], len(new)))
    if index := model.neighbours():
        save_arrays(folder / "neighbours", neighbours.renumber(index, *moves[:2]))
    return moves


def update(
    output: str | Path,
    *,
    model: str | Path | None = None,
    mesh: Paths = (),
    terms: Mapping[str, str | Path] | None = None,
) -> None:
    """Write to `output` the model, or the starter, under new `mesh` files and French `terms`."""
    if not mesh and not terms:
        raise UsageError("give --mesh, --terms or both")
    source = Path(model or STARTER)
    if source.resolve() in Path(output).resolve().parents:
        raise UsageError("-o must lie outside the model's folder")
    check_destination(Path(output))
    manifest, old = read_manifest(source), Model(source)
    new = Thesaurus.of(edition_from(mesh, terms or {}, old.thesaurus.edition))
    gone = np.array([id_ not in new.numbers for id_ in old.thesaurus.ids])
    with atomic_folder(Path(output)) as folder:
        moves = move_model(old, new, folder)
        seal(folder, replace(manifest, mesh_year=new.year))
        del old  # Windows cannot rename a folder whose files are mapped
    logger.info(
        "Wrote %s: %d headings are new, %d were merged into others and %d dropped",
        output,
        len(new) - np.count_nonzero(~gone),
        np.count_nonzero(gone & (moves.headings >= 0)),
        np.count_nonzero(moves.headings < 0),
    )
