"""The cache of a training's finished stages."""

import os
import shutil
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from xxhash import xxh3_64_hexdigest

from meshwright.errors import UsageError

_MARK = "meshwright-cache"


def is_first_process() -> bool:
    """Under torchrun the others only help with the probe net."""
    return os.environ.get("RANK", "0") == "0"


def is_alone() -> bool:
    return os.environ.get("WORLD_SIZE", "1") == "1"


def wait_for(path: Path) -> None:
    """Until the first process has written it."""
    while not path.exists():
        time.sleep(1)


def stamps(paths: Iterable[Path]) -> list[tuple[bytes, int, int]]:
    """Enough of each file to tell that it has changed."""
    return [(bytes(one.resolve()), one.stat().st_size, one.stat().st_mtime_ns) for one in paths]


class Stages(NamedTuple):
    """A stage's folder is named after all that it depends on, so a stale one is never used."""

    root: Path

    @classmethod
    def at(cls, root: Path) -> "Stages":
        if is_first_process() and not (root / _MARK).exists():
            if root.exists() and any(root.iterdir()):
                raise UsageError(f"{root} holds other files: give --cache an empty folder")
            root.mkdir(parents=True, exist_ok=True)
            (root / _MARK).touch()
        return cls(root)

    def folder(self, name: str, *inputs: Any) -> Path:
        return self.root / f"{name}-{xxh3_64_hexdigest(msgspec.json.encode(inputs, enc_hook=str))}"

    def forget(self, names: Iterable[str], keep: Path | None = None) -> None:
        for name in names if is_first_process() else ():
            for stale in self.root.glob(f"{name}-*"):
                if stale != keep:
                    shutil.rmtree(stale)

    def run(self, name: str, inputs: tuple[Any, ...], work: Callable[[Path], None]) -> Path:
        """The stage's folder, filled by `work` unless it already is."""
        folder = self.folder(name, *inputs)
        done = folder / "done"
        if is_first_process() and not done.exists():
            self.forget([name], keep=folder)
            folder.mkdir(exist_ok=True)
            work(folder)
            done.touch()
        wait_for(done)
        return folder
