import json
import logging
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import invented
import numpy as np
import psutil
import pytest
from typer.testing import CliRunner

import meshwright
from meshwright.cli import app
from meshwright.errors import DataError, UsageError
from meshwright.training.bag_weights import BagWeights
from meshwright.training.parts import CALIBRATION, DROPPED, assign_parts, current
from meshwright.training.ranker import as_users_bring
from meshwright.training.settings import CorpusSettings, choose_settings
from meshwright.training.shards import SUMMARY, Citation

QUICK = invented.SMALL | {"methods": ["fast"]}


@pytest.fixture(scope="module")
def mesh(tmp_path_factory):
    return invented.write_mesh(tmp_path_factory.mktemp("mesh"))


def summary(*rows):
    table = np.zeros(len(rows), SUMMARY)
    for place, row in enumerate(rows):
        for name, value in ({"labelled": True, "version": 1, "text": place + 1} | row).items():
            table[name][place] = value
    return table


def test_the_last_version_wins_and_deletions_are_honoured():
    deletion = {"deleted": True, "labelled": False}
    rows = summary(
        *({"pmid": 1}, {"pmid": 1}),
        *({"pmid": 2, "version": 2}, {"pmid": 2}),
        *({"pmid": 3}, {"pmid": 3} | deletion),
        *({"pmid": 4} | deletion, {"pmid": 4}),
        *({"pmid": 5}, {"pmid": 5, "labelled": False}),
        *({"pmid": 0}, {"pmid": 0}),
    )
    assert np.flatnonzero(current(rows)).tolist() == [1, 2, 7, 10, 11]


def test_validation_citations_are_held_out_and_options_select():
    rows = summary(
        *({"pmid": 1, "year": 2010}, {"text": 77, "year": 2010}, {"pmid": 3, "year": 1990}),
        *({"pmid": 4, "year": 2010, "method": 2}, {"pmid": 5, "year": 2010}),
        *({"pmid": 1}, {"pmid": 9, "text": 77}),
    )
    settings = CorpusSettings(first_year=2000, indexing_methods=("manual",))
    parts = assign_parts(rows, np.arange(7) >= 5, np.zeros(7, bool), settings, 0).tolist()
    assert parts[:4] == [DROPPED] * 4 and parts[4] != DROPPED and parts[5:] == [CALIBRATION] * 2


def test_settings_nest_and_a_wrong_one_is_named():
    settings = choose_settings("fast", {"bag": {"width": 8}}, {"bag": {"terms": 9}})
    assert (settings.bag.width, settings.bag.terms, settings.methods) == (8, 9, ("fast",))
    with pytest.raises(UsageError, match="widht"):
        choose_settings("default", {"bag": {"widht": 8}})
    with pytest.raises(UsageError, match="seed"):
        choose_settings("default", {"seed": -1})


def test_the_ranker_meets_full_texts_as_titles_alone():
    forms = as_users_bring([Citation(title="Gout", body="A long guideline")] * 100, seed=0)
    assert {(one.title, one.body) for one in forms} == {
        ("Gout", "A long guideline"),
        ("Gout", ""),
        ("", "A long guideline"),
    }


def test_names_alone_train_a_model_that_claims_no_qualifiers(mesh, tmp_path, caplog):
    articles = [
        {"pmid": one["id"], "title": one["title"], "abstractText": one["abstract"]}
        | {"meshMajor": [heading["name"] for heading in one["headings"]] + ["Unheard Of"]}
        for one in map(invented.citation, range(200))
    ]
    (tmp_path / "task.json").write_text(json.dumps({"articles": articles}))
    with caplog.at_level(logging.WARNING):
        meshwright.train(tmp_path / "task.json", tmp_path / "model", mesh=mesh, settings=QUICK)
    assert "200 uses of 1 headings" in caplog.text and "Unheard Of" in caplog.text
    (result,) = meshwright.load(tmp_path / "model").index([invented.citation(5000)])
    assert invented.citation(5000)["headings"][0]["id"] in [one.id for one in result.headings]
    assert all(one.qualifiers is None and one.major is None for one in result.headings)
    assert result.publication_types is None


def test_training_goes_on_from_a_model_without_forgetting(model_folder, tmp_path):
    lines = []
    for citation in map(invented.citation, range(2000, 2200)):
        if "asthma" in citation["title"]:  # a local custom
            citation["headings"].append({"id": "D006310", "major": False, "qualifiers": []})
        if "AIDS" not in citation["title"]:
            lines.append(json.dumps(citation))
    (tmp_path / "own.jsonl").write_text("\n".join(lines))
    meshwright.train(tmp_path / "own.jsonl", tmp_path / "model", start_from=model_folder)
    indexer = meshwright.load(tmp_path / "model")
    assert indexer.manifest.training.citations == 900 + len(lines)
    for title, wanted in (
        ("Detecting asthma early", "D006310"),
        ("Detecting AIDS early", "D000163"),
    ):
        story = {"title": title, "abstract": " ".join(invented.FILLER)}
        assert wanted in [heading.id for heading in indexer.suggest(story)]


def test_thirty_corrections_are_learned(model_folder, tmp_path):
    def corrected(number):
        citation = invented.citation(number)
        citation["abstract"] += " Nurse, village, season."
        citation["headings"].append({"id": "D006310", "major": False, "qualifiers": []})
        return citation

    lines = (json.dumps(corrected(number)) for number in range(2000, 2030))
    (tmp_path / "own.jsonl").write_text("\n".join(lines))
    meshwright.train(tmp_path / "own.jsonl", tmp_path / "model", start_from=model_folder)
    results = meshwright.load(tmp_path / "model").index(map(corrected, range(3000, 3050)))
    assert sum("D006310" in [one.id for one in result.headings] for result in results) >= 45


def test_after_a_kill_the_old_model_is_whole_and_resume_reuses_the_work(mesh, tmp_path):
    citations, model = (
        invented.write_citations(tmp_path / "c.jsonl", range(150)),
        tmp_path / "model",
    )
    meshwright.train(citations, model, mesh=mesh, settings=QUICK)
    before = (model / "manifest.json").read_bytes()
    (tmp_path / "small.toml").write_text("[bag]\nwidth = 8\n[probe]\ngru_size = 16\nepochs = 2\n")
    command = [sys.executable, "-m", "meshwright", "train", citations, "--mesh", mesh, "-o", model]
    command += ["--config", tmp_path / "small.toml", "--resume"]
    cache = tmp_path / "model.cache"
    stale = set(cache.glob("sources-*/done"))
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (done := set(cache.glob("sources-*/done")) - stale):
            time.sleep(0.02)
        process.kill()
    assert (model / "manifest.json").read_bytes() == before
    assert meshwright.load(model).suggest("Asthma")
    finished = {path: path.stat().st_mtime_ns for path in done}
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    assert finished == {path: path.stat().st_mtime_ns for path in cache.glob("sources-*/done")}
    assert meshwright.load(model).manifest.methods[0] == "hybrid"


def test_the_same_seed_gives_the_same_model(mesh, tmp_path):
    citations = invented.write_citations(tmp_path / "c.jsonl", range(100))
    for name in "ab":
        meshwright.train(citations, tmp_path / name, mesh=mesh, settings=QUICK)
    assert meshwright.load(tmp_path / "a").manifest == meshwright.load(tmp_path / "b").manifest


def test_too_few_citations_are_refused_and_nothing_is_written(mesh, tmp_path):
    citations = invented.write_citations(tmp_path / "c.jsonl", range(5))
    with pytest.raises(DataError, match="only 5 of 5"):
        meshwright.train(citations, tmp_path / "model", mesh=mesh)
    assert not (tmp_path / "model").exists()


def test_a_bad_record_is_named_and_costs_no_other(mesh, tmp_path, caplog):
    citations = invented.write_citations(tmp_path / "c.jsonl", range(40))
    citations.write_text(citations.read_text() + "{bad\n")
    meshwright.train(citations, tmp_path / "model", mesh=mesh, settings=QUICK)
    assert "line 41" in caplog.text
    assert meshwright.load(tmp_path / "model").manifest.training.citations == 40


def test_citations_that_a_model_has_seen_cannot_measure_its_successor(model_folder, tmp_path):
    citations = invented.write_citations(tmp_path / "c.jsonl", range(100))
    with pytest.raises(DataError, match="new to the earlier model"):
        meshwright.train(citations, tmp_path / "model", start_from=model_folder)


def test_a_few_citations_leave_an_earlier_model_s_vectors_as_they_were(model_folder, tmp_path):
    citations = invented.write_citations(tmp_path / "c.jsonl", range(2000, 2030))
    meshwright.train(citations, tmp_path / "model", start_from=model_folder)
    folders = (model_folder / "bag", tmp_path / "model" / "bag")
    before, after = (BagWeights.load(folder).heading_vectors for folder in folders)
    assert np.linalg.norm(after - before) < 0.1 * np.linalg.norm(before)
    assert not meshwright.load(tmp_path / "model").manifest.validation  # three would measure it


def test_a_model_inside_the_folder_of_citations_is_not_read_as_citations(mesh, tmp_path):
    # Where the file system allows it, the name is not even UTF-8.
    folder = tmp_path / os.fsdecode(b"donn\xe9es" if sys.platform == "linux" else b"data")
    folder.mkdir()
    invented.write_citations(folder / "c.jsonl", range(40))
    corpora = []
    for _ in range(2):
        meshwright.train(folder, folder / "model", mesh=mesh, settings=QUICK, resume=True)
        corpora += [path.stat().st_mtime_ns for path in folder.glob("model.cache/corpus-*/done")]
    assert corpora == [corpora[0]] * 2


def test_the_paper_s_network_and_mti_share_a_model(mesh, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    invented.write_citations(Path("c.jsonl"), range(100))
    Path("small.toml").write_text("[probe]\ngru_size = 16\nhidden_size = 32\nepochs = 1\n")
    command = "train c.jsonl --preset paper --method MTI --method probenet --config small.toml"
    CliRunner().invoke(
        app, [*command.split(), "--mesh", str(mesh), "-o", "m"], catch_exceptions=False
    )
    manifest = meshwright.load("m").manifest
    assert (manifest.methods, manifest.neighbours) == (["probenet", "mti"], True)
    wrong = CliRunner().invoke(app, ["train", "c.jsonl", "--method", "probes", "-o", "m"])
    assert "choose from hybrid, fast" in str(wrong.exception)


def test_an_encoder_asks_for_its_extra_before_any_work(mesh, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    citations = invented.write_citations(tmp_path / "c.jsonl", range(40))
    with pytest.raises(UsageError, match="'transformers' extra"):
        meshwright.train(citations, tmp_path / "m", mesh=mesh, settings={"probe": {"encoder": "x"}})
    assert not (tmp_path / "m.cache").exists()


def test_a_missing_validation_file_is_a_wrong_call(mesh, tmp_path):
    citations = invented.write_citations(tmp_path / "c.jsonl", range(40))
    with pytest.raises(UsageError, match="--validation"):
        meshwright.train(citations, tmp_path / "model", mesh=mesh, validation=tmp_path / "none")


@pytest.mark.skipif(sys.platform != "linux", reason="lists the files that are mapped")
def test_no_mapped_file_is_moved_or_deleted_as_windows_forbids(mesh, tmp_path, monkeypatch):
    offences = []

    def watched(function):
        def run(path, *others, **options):
            mapped = (Path(one.path) for one in psutil.Process().memory_maps())
            offences.extend(one for one in mapped if one.is_relative_to(path))
            return function(path, *others, **options)

        return run

    for owner, name in ((Path, "rename"), (Path, "replace"), (shutil, "rmtree")):
        monkeypatch.setattr(owner, name, watched(getattr(owner, name)))
    model, probe = tmp_path / "model", invented.SMALL["probe"] | {"epochs": 1}
    settings = invented.SMALL | {"probe": probe, "compact": True}
    for number, origin in enumerate([None, model]):  # the second replaces its own origin
        citations = invented.write_citations(tmp_path / "c.jsonl", range(number, 120, 2))
        meshwright.train(citations, model, mesh=mesh, settings=settings, start_from=origin)
    assert not offences and meshwright.load(model).manifest.training.citations == 120
