"""What must hold wherever Meshwright is installed. `.ci/wheel` checks a real install."""

import os
import subprocess
import sys
from importlib.metadata import Distribution

import invented
import pytest

import meshwright
from meshwright.errors import MissingExtraError, needs_extra

LOCALES = {
    "ascii": {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    "cp1252": {"PYTHONIOENCODING": "cp1252"},
}


@pytest.mark.parametrize("locale", LOCALES)
def test_accents_survive_any_locale(locale, model_folder, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "meshwright", *arguments, "--model", model_folder]
        variables = os.environ | LOCALES[locale] | {"PYTHONWARNDEFAULTENCODING": "1"}
        done = subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True)
        assert done.returncode == 0, done.stderr
        assert os.fsencode(meshwright.__path__[0]) not in done.stderr  # as a warning would name it
        return done.stdout

    (tmp_path / "été 2020.txt").write_text("Asthma", "utf-8")
    table = run("index", "été 2020.txt", "--text", "Hémorragie et TNF-α", "--format", "table")
    assert "Hémorragie et TNF-α" in table.decode() and "été 2020.txt" in table.decode()
    gold = invented.write_citations(tmp_path / "run α.jsonl", range(3000, 3003)).name
    assert "run α" in run("evaluate", gold, "--predictions", gold).decode()


@pytest.mark.parametrize(
    ("installer", "command"),
    [
        ("pip", '"/my env/python" -m pip install'),
        ("uv", 'uv pip install --python "/my env/python"'),
    ],
)
def test_a_missing_extra_gives_its_install_command(installer, command, tmp_path, monkeypatch):
    requirements = [
        "lxml",
        "onnx>=1; extra == 'train'",
        'torch; extra == "train"',
        "ray; extra == 'ray'",
    ]
    (tmp_path / "METADATA").write_text("".join(f"Requires-Dist: {one}\n" for one in requirements))
    (tmp_path / "INSTALLER").write_text(f"{installer}\n")
    monkeypatch.setattr("importlib.metadata.distribution", lambda _: Distribution.at(tmp_path))
    monkeypatch.setattr(sys, "executable", "/my env/python")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingExtraError) as caught, needs_extra("train"):
        __import__("torch")
    wanted = f'torch is missing: add the \'train\' extra with {command} "onnx>=1" "torch"'
    assert str(caught.value) == wanted
