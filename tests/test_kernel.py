import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import meshwright

HELPER = """
from meshwright.kernel import inline

@inline
def step():
    return {}
"""
LOOP = """
from meshwright.kernel import kernel
from meshwright.text.helper import step

@kernel
def advance(number):
    return number + step()
"""
PROGRAM = """
import logging
from meshwright.kernel import compile_kernels
from meshwright.text.loop import advance

logging.basicConfig(level=logging.INFO)
compile_kernels()
print(advance(10))
"""


@pytest.fixture
def text_package(tmp_path):
    """An installation with one kernel, whose inline function is in another file."""
    folder = tmp_path / "meshwright" / "text"
    folder.mkdir(parents=True)
    for name in ("__init__.py", "kernel.py"):
        shutil.copy(Path(meshwright.__file__).with_name(name), folder.parent)
    (folder / "helper.py").write_text(HELPER.format(1), encoding="utf-8")
    (folder / "loop.py").write_text(LOOP, encoding="utf-8")
    return folder


def advance(package, **environment):
    """The kernel's answer, and whether compiling was announced."""
    done = subprocess.run(
        [sys.executable, "-B", "-c", PROGRAM],
        cwd=package.parent.parent,
        env=os.environ | {"NUMBA_CACHE_DIR": ""} | environment,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    return int(done.stdout), "Compiling" in done.stderr


def test_compiled_code_is_kept_until_an_upgrade(text_package):
    assert advance(text_package) == (11, True)
    assert advance(text_package) == (11, False)
    (text_package / "helper.py").write_text(HELPER.format(2), encoding="utf-8")
    assert advance(text_package) == (12, True)


def test_kernels_run_with_nowhere_to_keep_them(text_package):
    blocked = text_package / "__pycache__"
    blocked.touch()  # a file stops root too, which permissions would not
    assert advance(text_package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == (11, True)
