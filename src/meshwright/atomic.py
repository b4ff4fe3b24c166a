"""Files and folders that appear whole or not at all."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def _beside(destination: Path, suffix: str) -> Path:
    return destination.with_name(f".{destination.name[:100]}.{secrets.token_hex(4)}.{suffix}")


def remove_drafts(*destinations: Path) -> None:
    """Delete the files and folders that killed runs left beside `destinations`."""
    stems = {_beside(one.resolve(), "part").with_suffix("").with_suffix("") for one in destinations}
    for folder in {stem.parent for stem in stems}:
        for draft in folder.glob(".*.????????.part"):
            if draft.with_suffix("").with_suffix("") not in stems:
                continue
            if draft.is_dir():
                shutil.rmtree(draft, ignore_errors=True)
            else:
                draft.unlink(missing_ok=True)


@contextmanager
def atomic_file(destination: Path) -> Iterator[Path]:
    """A path to write, which takes the place of `destination` if the block succeeds."""
    if destination.exists() and not destination.is_file():
        yield destination  # a device or a pipe cannot be replaced
        return
    destination = destination.resolve()
    draft = _beside(destination, "part")
    try:
        draft.touch()
        if destination.exists():
            shutil.copymode(destination, draft)
        yield draft
        draft.replace(destination)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_folder(destination: Path) -> Iterator[Path]:
    """An empty folder to fill, which takes the place of `destination` if the block succeeds."""
    destination = destination.resolve()
    draft, previous = _beside(destination, "part"), _beside(destination, "old")
    draft.mkdir(parents=True)
    try:
        yield draft
        if destination.exists():
            destination.rename(previous)
        draft.rename(destination)
    finally:
        if previous.exists() and not destination.exists():
            previous.rename(destination)
        shutil.rmtree(draft, ignore_errors=True)
        shutil.rmtree(previous, ignore_errors=True)
