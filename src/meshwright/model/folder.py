"""A model's folder: its manifest, its checks, and its parts, each opened when first used."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import msgspec
import numpy as np
from xxhash import xxh3_64

from meshwright.arrays import Ints, load_arrays
from meshwright.errors import DataError, UsageError
from meshwright.mesh.thesaurus import Thesaurus
from meshwright.methods.hybrid import Calibration, Ranker, Sources
from meshwright.methods.implications import implied_tags
from meshwright.methods.pool import Background
from meshwright.methods.record import RecordArrays, RecordNet
from meshwright.model.manifest import FORMAT_VERSION, Manifest
from meshwright.sources.bag_net import BagArrays, BagNet, bag_folders
from meshwright.sources.batch import Analyser
from meshwright.sources.neighbours import NeighbourIndex
from meshwright.sources.probe_net import ProbeNet

logger = logging.getLogger(__name__)

STARTER = Path(__file__).parent.parent / "starter"
MANIFEST = "manifest.json"
_LARGEST_HASHED = 64 << 20  # reading more would slow every start; such a file has only its size
Method = TypeVar("Method", bound=Callable[..., Any])


class Trained(NamedTuple):
    """The citations that a model learned from, sorted: see `text/identity.py`."""

    pmids: Ints
    texts: Ints


def _fingerprint(path: Path) -> tuple[int, str]:
    size = path.stat().st_size
    return size, xxh3_64(path.read_bytes()).hexdigest() if size <= _LARGEST_HASHED else ""


def seal(folder: Path, manifest: Manifest) -> None:
    """Write the manifest, with the fingerprint of every other file."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    files = {path.relative_to(folder).as_posix(): _fingerprint(path) for path in paths}
    text = msgspec.json.encode(msgspec.structs.replace(manifest, files=files))
    (folder / MANIFEST).write_bytes(msgspec.json.format(text, indent=1) + b"\n")


def read_manifest(folder: Path) -> Manifest:
    """Refuses a folder that is no model, is damaged, or is of a newer format."""
    if not (folder / MANIFEST).is_file():
        raise DataError(f"{folder} is not a model: it has no {MANIFEST}")
    try:
        fields = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=dict)
        version = fields.get("format_version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise DataError(
                f"{folder} is a model of format {version}, and this Meshwright reads up to "
                f"{FORMAT_VERSION}: upgrade Meshwright"
            )
        manifest = msgspec.convert(fields, Manifest)
    except msgspec.DecodeError as error:
        raise DataError(f"{folder} is damaged: {MANIFEST} cannot be read ({error})") from error
    for name, fingerprint in manifest.files.items():
        if not (folder / name).is_file() or _fingerprint(folder / name) != fingerprint:
            raise DataError(f"{folder} is damaged: {name} is missing or changed; copy it again")
    return manifest


def check_destination(folder: Path) -> None:
    """A model replaces only a model or an empty folder."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    try:
        files = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest).files
    except (OSError, msgspec.DecodeError):
        raise UsageError(f"{folder} exists and is not a model: choose another -o") from None
    for path in folder.rglob("[!.]*"):
        if path.is_file() and path.relative_to(folder).as_posix() not in {MANIFEST, *files}:
            raise UsageError(f"{path} is no part of the model and would be lost: move it first")


def _once(method: Method) -> Method:
    def cached(self: "Model", *arguments: Any) -> Any:
        key = (method.__name__, *arguments)
        with self._lock:
            if key not in self._parts:
                self._parts[key] = method(self, *arguments)
            return self._parts[key]

    return cast(Method, cached)


class Model:
    """Thread-safe, and in memory once. Training also opens folders that are not yet whole."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.thesaurus = Thesaurus.load(folder / "mesh")
        self.analyser = Analyser.load(folder)
        self._lock = threading.RLock()
        self._parts: dict[tuple[Any, ...], Any] = {}

    def has(self, part: str) -> bool:
        return (self.folder / part).is_dir()

    @_once
    def trained(self) -> Trained:
        return load_arrays(self.folder / "trained", Trained)

    @_once
    def implied(self) -> Ints:
        return implied_tags(self.thesaurus)

    @_once
    def bag_nets(self) -> list[BagNet]:
        return [BagNet(folder) for folder in bag_folders(self.folder)]

    def bag(self) -> BagArrays:
        return self.bag_nets()[0].arrays

    @_once
    def background(self) -> Background:
        return load_arrays(self.folder / "background", Background)

    @_once
    def neighbours(self) -> NeighbourIndex | None:
        if not self.has("neighbours"):
            return None
        return load_arrays(self.folder / "neighbours", NeighbourIndex)

    @_once
    def probe(self, kind: type[ProbeNet]) -> ProbeNet:
        shared = (self.bag().table, self.bag().layer) if self.has("bag") else ()
        return kind(self.folder / "probe", *shared)

    @_once
    def sources(self, probe: type[ProbeNet] | None) -> Sources:
        """Those of the hybrid; with no kind of `probe`, those of `fast`."""
        bag, *panel = self.bag_nets()
        fast = Sources.of(self.thesaurus, self.analyser, bag, self.background())
        if probe is None:
            return fast
        return fast._replace(neighbours=self.neighbours(), probe=self.probe(probe), panel=panel)

    @_once
    def ranker(self, method: str) -> Ranker:
        stored = (self.folder / method / "calibration.json").read_bytes()
        calibration = msgspec.json.decode(stored, type=Calibration)
        return Ranker(self.folder / method / "ranker.onnx", calibration)

    @_once
    def record(self) -> RecordNet | None:
        if not self.has("record"):
            return None
        arrays, graph = load_arrays(self.folder / "record", RecordArrays), "record/record.onnx"
        return RecordNet(arrays, self.folder / graph, self.thesaurus, self.sources(None).lore)

    @_once
    def knowledge(self) -> Any:
        from meshwright.methods.knowledge import Knowledge
        from meshwright.methods.statistics import Statistics

        if not self.has("neighbours"):
            logger.warning("With no neighbour index, mti and maif run only their dictionary path")
        statistics = load_arrays(self.folder / "statistics", Statistics)
        return Knowledge.of(self.thesaurus, self.neighbours(), statistics)


def contains(ordered: Ints, key: int) -> bool:
    place = np.searchsorted(ordered, ordered.dtype.type(key))
    return bool(key and place < len(ordered) and ordered[place] == key)
