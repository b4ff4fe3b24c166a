"""`train`: from MeSH and indexed citations to a model's folder."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from meshwright.atomic import atomic_folder, remove_drafts
from meshwright.errors import UsageError, needs_extra
from meshwright.formats import expand
from meshwright.kernel import compile_kernels
from meshwright.mesh.nlm_xml import mesh_files
from meshwright.mesh.records import Edition
from meshwright.mesh.thesaurus import Thesaurus
from meshwright.model.folder import STARTER, Model, check_destination, read_manifest, seal
from meshwright.model.manifest import Manifest
from meshwright.model.update import edition_from, move_model
from meshwright.training.compact import compact
from meshwright.training.parts import CALIBRATION, RANKER, SOURCES
from meshwright.training.prepare import Prepared, prepare
from meshwright.training.settings import METHODS, choose_settings, read_settings
from meshwright.training.stages import Stages, is_alone, is_first_process, stamps

logger = logging.getLogger(__name__)

Location = str | Path


def _paths(given: Location | Sequence[Location]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | Path) else [Path(one) for one in given]


def _citation_files(given: list[Path], ours: Sequence[Path]) -> list[Path]:
    """A model and its cache may lie in the folder of citations, and are no part of it."""
    files = [path for path in expand(given) if not any(map(path.resolve().is_relative_to, ours))]
    if not files:
        raise UsageError("give citations that lie outside the model's folder and its cache")
    if any(str(path) == "-" or not path.is_file() for path in files):
        raise UsageError("training reads files, not standard input or pipes")
    return files


def train(
    files: Location | Sequence[Location],
    output: Location,
    *,
    mesh: Location | Sequence[Location] = (),
    terms: Mapping[str, Location] | None = None,
    validation: Location | None = None,
    parallel: Location | Sequence[Location] = (),
    preset: str | None = None,
    config: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    start_from: Location | None = None,
    resume: bool = False,
    cache: Location | None = None,
) -> None:
    """`settings` override those of the TOML file `config`, which override the `preset`'s."""
    with needs_extra("train"):
        from meshwright.training.assembly import assemble, record_citations
        from meshwright.training.learning import LEARNED_STAGES, learn
        from meshwright.training.probe.machine import choose_device

    output, origin = Path(output), Path(start_from) if start_from else None
    if origin and str(origin) == "starter" and not origin.exists():
        origin = STARTER
    manifest = read_manifest(origin) if origin else None
    changes = read_settings(Path(config)) if config else {}
    inherited = {"methods": manifest.methods} if manifest and not preset else {}
    chosen = choose_settings(preset or "default", inherited, changes, settings or {})
    if chosen.probe.encoder:  # now, not after hours spent on the earlier stages
        with needs_extra("transformers"):
            import_module("transformers")
    destination = output.resolve()
    cache = Path(cache) if cache else destination.with_name(f"{destination.name}.cache")
    if cache.resolve().is_relative_to(destination):
        raise UsageError("--cache must lie outside the model's folder")
    check_destination(output)
    sources = _citation_files(_paths(files), ours=(destination, cache.resolve()))
    meshes, pairs = mesh_files(_paths(mesh)), _paths(parallel)
    held_out = Path(validation) if validation else None
    if not meshes and not origin:
        raise UsageError("give --mesh: NLM's descriptor file, or the folder that holds it")
    if held_out and not held_out.is_file():
        raise UsageError(f"--validation {held_out}: name one file that exists")
    if origin and pairs:
        raise UsageError("--from keeps the earlier model's French bridge: leave out --parallel")
    if chosen.probe.device:
        choose_device(chosen.probe.device)  # so that a missing GPU is not found hours from now
    groups = (sources, meshes, pairs, _paths([*(terms or {}).values()]), _paths(held_out or ()))
    inputs = (version("meshwright"), [*map(stamps, groups)], manifest, chosen.corpus, chosen.seed)
    stages = Stages.at(cache)
    # Under torchrun the others could read a stage while the first process deletes it.
    if not resume and is_alone():
        stages.forget(LEARNED_STAGES)
    compile_kernels()

    def prepare_all(folder: Path) -> None:
        logger.info("Reading MeSH and the citations")
        old = Model(origin) if origin else None
        base = old.thesaurus.edition if old else Edition()
        thesaurus = Thesaurus.of(edition_from(meshes, terms or {}, base))
        if old:
            move_model(old, thesaurus, folder / "earlier")
        prepare(sources, held_out, pairs, thesaurus, chosen.corpus, chosen.seed, folder, old)

    folder = stages.run("corpus", inputs, prepare_all)
    prepared, earlier = Prepared.load(folder), Model(folder / "earlier") if origin else None
    networks = learn(prepared, folder, earlier, chosen, stages)
    if not is_first_process():
        return
    remove_drafts(output)
    with atomic_folder(output) as model:
        shutil.copytree(folder / "mesh", model / "mesh")
        prepared.analyser.save(model)
        figures = assemble(prepared, networks, earlier, chosen, model)
        parts = (SOURCES, RANKER) if held_out else (SOURCES, RANKER, CALIBRATION)
        facts = prepared.corpus.facts[prepared.corpus.rows(*parts)]
        data = record_citations(facts, earlier, manifest, model)
        if chosen.compact:
            compact(model, prepared.entry_counts)
        seal(
            model,
            Manifest(
                mesh_year=prepared.thesaurus.year,
                languages=["en", "fr"],
                methods=list(filter(chosen.builds, METHODS)),
                preset=preset or (manifest.preset if manifest else "default"),
                neighbours=(model / "neighbours").exists(),
                training=data,
                validation=figures,
            ),
        )
    logger.info("Wrote %s. %s speeds up a rerun and can be deleted", output, stages.root)
