"""The manual: its examples run, and what it points to exists."""

import json
import re
import shlex
import shutil
from pathlib import Path

import invented
import pytest
from formats.samples import pdf
from typer.main import get_command
from typer.testing import CliRunner

import meshwright
from meshwright.cli import app

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
# These need a network, a cluster or a GPU, or never end. They are only parsed.
NOT_RUN = {"download", "serve", "--ray", "--encoder", "--device"}
CITATIONS = """search.ris search.nbib gold.jsonl gold.xml.gz theirs.jsonl reviewed.jsonl
    validation.jsonl exports/search.ris pubmed/pubmed24n0001.xml.gz""".split()
PDFS = ["guideline.pdf", "rapport.pdf", "guidelines/asthme.pdf"]

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    """Each fenced block's language and text."""
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    return [(language, text.replace("\\\n", "")) for language, text in found]


def commands(text):
    """The arguments of each call of `meshwright`."""
    lines = re.findall(r"(?:^|-m )meshwright (.*)", text, re.M)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.fixture(scope="module")
def user_files(tmp_path_factory, model_folder):
    """The files that the examples name, invented."""
    folder = tmp_path_factory.mktemp("user")
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copytree(model_folder, folder / "my-model")
    invented.write_mesh(folder / "mesh")
    invented.write_terms(folder / "fredesc2023.xml")  # known by its content
    (folder / "notes.csv").write_text("Ref,Story\n1,Albuterol to treat asthma\n", "utf-8")
    for name in (*CITATIONS, *PDFS):
        (folder / name).parent.mkdir(exist_ok=True)
    task = {"documents": [{"pmid": 1, "title": "Asthma", "abstractText": "Albuterol was given."}]}
    (folder / "bioasq-test.json").write_text(json.dumps(task), "utf-8")
    for name in CITATIONS:
        first = {"pubmed": 2000, "validation.jsonl": 2100}.get(Path(name).parts[0], 3000)
        numbers = range(first, first + 40)
        source = invented.write_citations(folder / "source.jsonl", numbers)
        meshwright.write(meshwright.read(source), folder / name)
    for name in PDFS:
        (folder / name).write_bytes(pdf("Traitement de l'asthme chez un enfant de 9 ans"))
    return folder


def run_command(arguments):
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code == 0, (arguments, done.output)
    for option in {"-o", "--output-folder", "--report", "--plot"} & set(arguments):
        output = Path(arguments[arguments.index(option) + 1])
        assert any(output.iterdir()) if output.is_dir() else output.stat().st_size
    assert done.stdout or {"-o", "--output-folder"} & set(arguments), arguments


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if {"sh", "python"} & dict(blocks(page)).keys()],
    ids=lambda page: page.name,
)
def test_the_examples_run_in_order(page, user_files, model_folder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(user_files, tmp_path / "user"))
    examples = [block for block in blocks(page) if block[0] in ("sh", "python")]
    if any(re.search(r"meshwright[ .](train|update)", text) for _, text in examples):
        # Rewriting the real starter takes too long.
        for module in ("training.pipeline", "model.update", "model.indexer"):
            monkeypatch.setattr(f"meshwright.{module}.STARTER", model_folder)
    for language, text in examples:
        if language == "python":
            exec(text, {"meshwright": meshwright})
            assert capsys.readouterr().out or "print(" not in text
            continue
        for arguments in commands(re.sub(r"(?m)^torchrun.*", "", text)):
            if NOT_RUN.isdisjoint(arguments):
                run_command(arguments)


@every_page
def test_every_command_shown_can_be_parsed(page):
    for _, text in blocks(page):
        for arguments in commands(text):
            command = get_command(app)
            while hasattr(command, "commands"):
                command = command.commands[arguments.pop(0)]
            command.make_context(command.name, arguments)


def test_the_readme_shows_a_real_result():
    shown = next(text for language, text in blocks(ROOT / "README.md") if language == "text")
    arguments = ["index", str(ROOT / "examples" / "citations.xml"), "--format", "table"]
    printed = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    # Scores may differ in their last digit between processors.
    lines = [re.sub(r"^ +\d\.\d\d", "", line) for line in shown.splitlines()]
    assert [line for line in lines if line.strip() != "…" and line + "\n" not in printed] == []


def anchors(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (name or page.name)
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


@every_page
def test_the_source_files_named_exist(page):
    pattern = r"\b(?:[\w-]+/)*\w+\.py\b|\b(?:\w+/)+\w+\.toml\b|\b(?:tests|benchmarks)/[\w./-]*\w"
    for name in re.findall(pattern, page.read_text("utf-8")):
        assert (ROOT / name).exists() or any((ROOT / "src").rglob(name)), name


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [
        page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme
    ] == []


def test_the_starter_is_small_and_holds_only_what_it_may():
    starter = meshwright.load()
    assert sum(path.stat().st_size for path in starter.folder.rglob("*") if path.is_file()) <= 35e6
    assert not starter.manifest.neighbours and starter.thesaurus.languages == ["en"]
