"""MeSH, and PubMed's baseline and daily updates, from NLM's file servers."""

import gzip
import hashlib
import logging
import os
import re
import zlib
from contextlib import closing
from pathlib import Path

from meshwright.atomic import atomic_file
from meshwright.errors import DataError, UsageError
from meshwright.mesh.nlm_xml import records
from meshwright.nlm.client import Client, NotFoundError, PassingError
from meshwright.nlm.transfer import fetch, sole_use

logger = logging.getLogger(__name__)

CURRENT_MESH = "MESH_FILES/xmlmesh/"
MESH_FILE = re.compile(r"(desc|qual|supp)([0-9]{4})\.(?:gz|xml|xml\.gz)")
PUBMED_FILE = re.compile(r"(pubmed[0-9]{2})n[0-9]{4,}\.xml\.gz")
LINK = re.compile(r"""href=["']?(?:[^"'\s<>]*/)?([\w.]+)["'\s>]""", re.IGNORECASE)


def _listing(client: Client, path: str, pattern: re.Pattern[str]) -> list[re.Match[str]]:
    """The files that a folder's page links to, sorted by name."""
    page = client.persist(path, lambda: client.read("GET", path)).decode(errors="replace")
    return [found for name in sorted(set(LINK.findall(page))) if (found := pattern.fullmatch(name))]


def _refuse_mixture(folder: Path, pattern: re.Pattern[str], group: int, release: str) -> None:
    for path in sorted(folder.iterdir()):
        if (found := pattern.fullmatch(path.name)) and found[group] != release:
            raise UsageError(
                f"{folder} holds {path.name}, of another year than {release}; "
                "give -o another folder"
            )


def download_mesh(folder: Path, year: int | None = None) -> list[Path]:
    """A year's descriptors, qualifiers and supplementary concepts; by default the newest."""
    with closing(Client("MESHWRIGHT_MESH_URL")) as client:
        path, release, names = _find_mesh(client, year)
        with sole_use(folder):
            _refuse_mixture(folder, MESH_FILE, 2, release)
            for name in names:
                check = _is_whole_gzip if name.endswith(".gz") else _is_mesh_xml
                if (folder / name).exists() and check(folder / name):
                    logger.info("%s: already here", name)
                else:
                    logger.info("%s: downloading", name)
                    fetch(client, path + name, folder / name, check)
    logger.info("MeSH %s, courtesy of the U.S. National Library of Medicine: %s", release, folder)
    return [folder / name for name in names]


def _find_mesh(client: Client, year: int | None) -> tuple[str, str, list[str]]:
    """The server's folder, the year, and one file of each kind."""
    path = CURRENT_MESH
    files = _listing(client, path, MESH_FILE)
    years = [file[2] for file in files if file[1] == "desc"]
    if not years:
        raise DataError(f"{client.host} lists no MeSH files in {path}")
    release = max(years) if year is None else str(year)
    if release not in years:
        path = f"{release}/xmlmesh/"
        try:
            files = _listing(client, path, MESH_FILE)
        except NotFoundError:
            files = []
    # Of a kind's files the first by name is kept, and .gz sorts before .xml.
    names = {file[1]: file[0] for file in reversed(files) if file[2] == release}
    if "desc" not in names:
        raise DataError(f"{client.host} has no MeSH {release} in XML; the newest is {max(years)}")
    for kind in sorted({"qual", "supp"} - names.keys()):
        logger.warning("%s lists no %s%s file", client.host, kind, release)
    return path, release, sorted(names.values())


def _is_whole_gzip(path: Path) -> bool:
    """NLM gives MeSH no MD5, but gzip carries a checksum of its own."""
    try:
        with gzip.open(path) as file:
            return sum(len(block) for block in iter(lambda: file.read(1 << 20), b"")) > 0
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False


def _is_mesh_xml(path: Path) -> bool:
    try:
        return sum(1 for _ in records(path)) > 0
    except DataError:
        return False


def download_pubmed(
    folder: Path, *, baseline: bool = True, newest: int | None = None, updates: bool = False
) -> list[Path]:
    """The baseline, or its `newest` files, then any daily `updates`. Names sort in that order."""
    if not baseline and (newest is not None or not updates):
        raise UsageError("--no-baseline goes with --updates, and not with --newest")
    if newest is not None and newest < 1:
        raise UsageError("--newest must be at least 1")
    with closing(Client("MESHWRIGHT_PUBMED_URL")) as client:
        files = _listing(client, "baseline/", PUBMED_FILE)
        if not files:
            raise DataError(f"{client.host} lists no PubMed files in baseline/")
        release = files[-1][1]  # while a new year is being published, two may be listed
        paths = [f"baseline/{file[0]}" for file in files if baseline and file[1] == release]
        paths = paths[-newest:] if newest else paths
        if updates:
            files = _listing(client, "updatefiles/", PUBMED_FILE)
            paths += [f"updatefiles/{file[0]}" for file in files if file[1] == release]
        destinations = [folder / path.partition("/")[2] for path in paths]
        with sole_use(folder):
            _refuse_mixture(folder, PUBMED_FILE, 1, release)
            due = [pair for pair in zip(paths, destinations, strict=True) if not _checked(pair[1])]
            for number, (path, destination) in enumerate(due, 1):
                logger.info("%s: %d of %d", destination.name, number, len(due))
                _fetch_with_md5(client, path, destination)
    logger.info(
        "%s: %d files, of which %d were already here", folder, len(paths), len(paths) - len(due)
    )
    return destinations


def _sidecar(path: Path) -> Path:
    return path.with_name(f"{path.name}.md5")


def _checked(path: Path) -> bool:
    """A sidecar gets its file's time once they have matched, so a daily run hashes nothing old."""
    sidecar = _sidecar(path)
    return (
        path.exists() and sidecar.exists() and sidecar.stat().st_mtime_ns == path.stat().st_mtime_ns
    )


def _fetch_with_md5(client: Client, path: str, destination: Path) -> None:
    def published() -> str:
        found = re.search(rb"\b[0-9a-f]{32}\b", client.read("GET", f"{path}.md5").lower())
        if not found:
            raise PassingError("it holds no MD5")
        return found[0].decode()

    def matches(copy: Path) -> bool:
        with copy.open("rb") as file:
            digest = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
        # Asked anew for each copy, since NLM may have replaced the file meanwhile.
        if digest.hexdigest() != client.persist(_sidecar(destination).name, published):
            logger.warning("%s: wrong MD5", destination.name)
            return False
        digests.append(digest.hexdigest())
        return True

    digests: list[str] = []
    if not (destination.exists() and matches(destination)):
        fetch(client, path, destination, matches)
    with atomic_file(_sidecar(destination)) as draft:
        draft.write_bytes(f"MD5({destination.name})= {digests[-1]}\n".encode())
        status = destination.stat()
        os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
