"""Indexing many files, here or on a Ray cluster: one output each, and nothing done twice."""

import hashlib
import logging
import socket
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import msgspec
from msgspec import Struct

from meshwright import formats
from meshwright.atomic import remove_drafts
from meshwright.errors import DataError, UsageError
from meshwright.formats.fields import one_line
from meshwright.formats.watch import Watch
from meshwright.model.cluster import on_cluster
from meshwright.model.indexer import Indexer, load
from meshwright.model.options import parse_options

logger = logging.getLogger(__name__)

RECEIPTS = ".meshwright"


class Summary(Struct, frozen=True):
    """Records are counted in skipped files too, so that a rerun reports the whole job."""

    indexed: int
    skipped: int
    failed: dict[str, str]  # each file that has no new output, and why
    records: int
    bad_records: int

    @property
    def exit_status(self) -> int:
        return 1 if self.failed or self.bad_records else 0


class Recipe(Struct, frozen=True):
    """How every file of a job is indexed."""

    model: Path | None
    model_hash: str
    format: str
    options: dict[str, Any]
    columns: dict[str, str]
    replace: bool

    def stamp(self, source: Path) -> str:
        """Changes with anything that would change the output of `source`."""
        status = source.stat()
        options = msgspec.structs.replace(parse_options(self.options), jobs=None, device="cpu")
        settings = self.model_hash, self.format, options, self.columns, self.replace
        return _hash([*settings, status.st_size, status.st_mtime_ns])


class Receipt(Struct, frozen=True):
    """Written once an output is in place."""

    source: str  # as a URI, which any file name can be
    stamp: str
    records: int
    bad_records: int


Outcome = Receipt | str  # or what went wrong


def index_files(
    files: Sequence[str | Path],
    folder: str | Path,
    *,
    model: str | Path | None = None,
    format: str | None = None,
    options: Mapping[str, Any] | None = None,
    ray_address: str | None = None,
    columns: Mapping[str, str] | None = None,
    replace: bool = False,
) -> Summary:
    """Index files and folders into `folder`. An unreadable file stops no other."""
    format = formats.choose_format(None, format or "jsonl")
    options = {**(options or {}), **({"attention": True} if format == "html" else {})}
    targets = _plan(files, Path(folder).resolve(), formats.WRITERS[format].extension)
    model = None if model is None else Path(model).resolve()
    indexer = load(model)
    list(indexer.index([], **options | {"device": "cpu"}))  # refuse a wrong call at once
    recipe = Recipe(model, _hash(indexer.manifest), format, options, dict(columns or {}), replace)
    receipts, due = [], {}
    for source, target in targets.items():
        if receipt := _valid_receipt(recipe, source, target):
            receipts.append(receipt)
        else:
            due[source] = target
    if ray_address and due:
        outcomes = _on_ray(ray_address, recipe, due)
    else:
        outcomes = ((one, _index_file(indexer, recipe, one, due[one])) for one in due)
    failed = {}
    for number, (source, outcome) in enumerate(outcomes, 1):
        if isinstance(outcome, Receipt):
            receipts.append(outcome)
            logger.info("%d of %d: %s, %s", number, len(due), source, _records([outcome]))
        else:
            failed[str(source)] = outcome
            logger.error("meshwright: %s", outcome)
    remove_drafts(*targets.values())
    summary = Summary(
        len(due) - len(failed),
        len(targets) - len(due),
        failed,
        sum(receipt.records for receipt in receipts),
        sum(receipt.bad_records for receipt in receipts),
    )
    counts = f"{summary.indexed} indexed, {summary.skipped} already done, {len(failed)} failed"
    logger.info("Files: %s. %s: %s", counts, folder, _records(receipts))
    return summary


def _records(receipts: Sequence[Receipt]) -> str:
    bad = sum(receipt.bad_records for receipt in receipts)
    return f"{sum(each.records for each in receipts):,} records" + f" ({bad:,} bad)" * bool(bad)


def _hash(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()


def _plan(files: Sequence[str | Path], folder: Path, extension: str) -> dict[Path, Path]:
    """Each input's output. A folder's files keep their places below it."""
    if not files or "-" in map(str, files):
        raise UsageError("an output folder needs named files or folders to index")
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file; name a folder for the outputs")
    sources: dict[Path, Path] = {}
    for given in map(Path, files):
        root = given.resolve() if given.is_dir() else given.parent.resolve()
        if given.is_dir() and root == folder:
            raise UsageError(f"{given} is also the output folder; choose another")
        for source in formats.expand([root if given.is_dir() else root / given.name]):
            if given.is_dir() and root in folder.parents and folder in source.parents:
                continue  # an earlier run's output
            target = folder / (str(source.relative_to(root)).removesuffix(".gz") + extension)
            if sources.setdefault(target, source) != source:
                raise UsageError(
                    f"{sources[target]} and {source} would both be written to {target}"
                )
    if clashes := sources.keys() & {source.resolve() for source in sources.values()}:
        raise UsageError(f"{min(clashes)} would be both read and written; choose another folder")
    return {source: target for target, source in sources.items()}


def _receipt_path(target: Path) -> Path:
    return target.parent / RECEIPTS / target.name


def _valid_receipt(recipe: Recipe, source: Path, target: Path) -> Receipt | None:
    try:
        receipt = msgspec.json.decode(_receipt_path(target).read_bytes(), type=Receipt)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    if not target.is_file():
        return None
    earlier = Path(url2pathname(urlsplit(receipt.source).path))
    if earlier.exists() and not earlier.samefile(source):
        raise UsageError(f"{target} holds the output of {earlier}; give {source} another folder")
    return receipt if receipt.stamp == recipe.stamp(source) else None


def _index_file(indexer: Indexer, recipe: Recipe, source: Path, target: Path) -> Outcome:
    stamp, receipt_path = recipe.stamp(source), _receipt_path(target)
    receipt_path.parent.mkdir(parents=True, exist_ok=True)
    receipt_path.unlink(missing_ok=True)
    try:
        records = formats.read(source, columns=recipe.columns)
        results = Watch(indexer.index(records, **recipe.options))
        formats.write(results, target, recipe.format, replace=recipe.replace)
    except DataError as error:
        return str(error)
    receipt = Receipt(source.as_uri(), stamp, results.total, results.failures)
    receipt_path.write_bytes(msgspec.json.encode(receipt))
    return receipt


@lru_cache(maxsize=1)
def _load_once(model: Path | None, model_hash: str) -> Indexer:
    indexer = load(model)
    if _hash(indexer.manifest) != model_hash:
        raise DataError(f"{socket.gethostname()} has another model at {indexer.folder}")
    return indexer


def _index_on_worker(recipe: Recipe, source: Path, target: Path) -> Outcome:
    if not source.exists():
        raise DataError(f"{socket.gethostname()} cannot see {source}; nodes must share their files")
    return _index_file(_load_once(recipe.model, recipe.model_hash), recipe, source, target)


def _on_ray(
    address: str, recipe: Recipe, due: Mapping[Path, Path]
) -> Iterator[tuple[Path, Outcome]]:
    """One task a file, the largest first so that none is left to run alone at the end."""
    cores = recipe.options.get("jobs") or 1
    recipe = msgspec.structs.replace(recipe, options=recipe.options | {"jobs": cores})
    ordered = sorted(due, key=lambda source: -source.stat().st_size)
    calls = {source: (recipe, source, due[source]) for source in ordered}
    gpus = int(recipe.options.get("device") == "cuda")
    for source, outcome in on_cluster(address, _index_on_worker, calls, cores, gpus):
        if isinstance(outcome, Exception):
            outcome = one_line(f"{source}: Ray could not finish it ({outcome})")[:500]
        yield source, outcome
