import json
import os
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from typer.testing import CliRunner

from meshwright import formats
from meshwright.cli import app
from meshwright.document import Document, Heading
from meshwright.errors import DataError, UsageError
from meshwright.evaluation import evaluate_model

PAPER = "MiP MiR MiF EBP EBR EBF MaP MaR MaF Acc HiP HiR HiF LCA-P LCA-R LCA-F"


@pytest.fixture
def gold(indexer, tmp_path, monkeypatch):
    """Citations whose titles name their headings, which are given by name alone."""
    monkeypatch.chdir(tmp_path)
    names = indexer.thesaurus.names[:12]
    documents = [
        Document(
            f"g{n}", f"A report on {one} and {two}", headings=(Heading(name=one), Heading(name=two))
        )
        for n, (one, two) in enumerate(pairwise(names))
    ]
    formats.write(documents, "gold.jsonl")
    return documents


@pytest.fixture
def evaluate(gold, model_folder):
    def run(*options, status=0):
        arguments = ["evaluate", "gold.jsonl", "--model", str(model_folder), *options]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stdout

    return run


@pytest.mark.parametrize(("flags", "options"), [([], {}), (["--top", "3"], {"top": 3})])
def test_a_model_scores_as_its_own_output_does(evaluate, gold, indexer, flags, options):
    formats.write(indexer.index(gold, **options), "ours.jsonl")
    direct = json.loads(evaluate("--json", *flags))
    from_file = json.loads(evaluate("--json", "--predictions", "ours.jsonl"))
    assert [direct[name] for name in PAPER.split()] == [from_file[name] for name in PAPER.split()]
    assert 0 < direct["MiF_interval"][0] <= direct["MiF"] <= direct["MiF_interval"][1]


@pytest.mark.skipif(sys.platform != "linux", reason="others refuse such a name")
def test_a_file_whose_name_is_not_utf8_can_name_a_run(evaluate, gold):
    name = os.fsdecode(b"pr\xe9vu.jsonl")
    formats.write(gold, name)
    assert json.loads(evaluate("--json", "--predictions", name))["name"] == "pr\ufffdvu.jsonl"


def test_several_methods_make_one_table_plot_and_report(evaluate, indexer):
    table = evaluate("--method", "all", "--plot", "f.svg", "--report", "r.html")
    header = next(line for line in table.splitlines() if line.startswith("Measure"))
    assert header.split()[1:] == indexer.manifest.methods
    for name in ("f.svg", "r.html"):
        assert all(f">{method}<" in Path(name).read_text("utf-8") for method in header.split()[1:])


def test_each_path_and_filter_is_a_run(evaluate):
    output = evaluate("--json", "--method", "mti", "--filter", "base", "--filter", "medium")
    assert [json.loads(line)["name"] for line in output.splitlines()] == ["mti base", "mti medium"]


def test_trained_citations_are_left_out_and_counted(gold, indexer, monkeypatch):
    monkeypatch.setattr(indexer, "trained_on", lambda document: document.id in ("g0", "g1"))
    (found,) = evaluate_model(gold, indexer)
    assert (found.documents, found.left_out.trained_on) == (len(gold) - 2, 2)
    with pytest.raises(DataError, match="2 that the model was trained on"):
        evaluate_model(gold[:2], indexer)


def test_an_unreadable_gold_record_is_counted_and_fails_the_command(evaluate, caplog):
    with Path("gold.jsonl").open("a") as file:
        file.write("{oops}\n")
    assert json.loads(evaluate("--json", status=1))["left_out"]["unreadable"] == 1
    assert "gold.jsonl, line" in caplog.text


@pytest.mark.parametrize(
    "options",
    [
        "--predictions gold.jsonl --method mti",
        "--top 3 --breakage",
        "--method guess",
        "--unit words",
        "--report gold.jsonl",
        "--plot absent/f.svg",
    ],
)
def test_wrong_calls(evaluate, options):
    with pytest.raises(UsageError):
        evaluate(*options.split())
