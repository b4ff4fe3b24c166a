"""Errors that the user can cure. The command prints them as one line, with no traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class MeshwrightError(Exception):
    """Base of every error raised on purpose."""

    exit_status = 1


class DataError(MeshwrightError):
    """A file or a model is unreadable, damaged or past a limit."""


class UsageError(MeshwrightError, ValueError):
    """The call itself is wrong."""

    exit_status = 2


class MissingExtraError(UsageError, ImportError):
    """A feature needs packages that the plain install leaves out."""


def _install_command(extra: str) -> str:
    """It names the extra's packages: asked for "meshwright", PyPI could only give a stranger's."""
    from importlib.metadata import PackageNotFoundError, distribution

    try:
        installed = distribution("meshwright")
    except PackageNotFoundError:  # run straight from a clone
        return f'pip install ".[{extra}]"'
    requirements = (line.replace('"', "'").partition(";") for line in installed.requires or ())
    packages = [f'"{name.strip()}"' for name, _, marker in requirements if f"'{extra}'" in marker]
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    if (installed.read_text("INSTALLER") or "").strip() == "uv":  # its environments have no pip
        return f"uv pip install --python {python} {' '.join(packages)}"
    return f"{python} -m pip install {' '.join(packages)}"


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into the command that installs the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error.name} is missing: add the '{extra}' extra with {_install_command(extra)}"
        ) from error
