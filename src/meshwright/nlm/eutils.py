"""Chosen citations, through NCBI's E-utilities."""

import gzip
import hashlib
import io
import logging
import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing, nullcontext
from itertools import chain
from pathlib import Path

from lxml import etree

from meshwright.atomic import atomic_file
from meshwright.errors import DataError, UsageError
from meshwright.formats.fields import one_line, pmid_in
from meshwright.formats.input import Input
from meshwright.nlm.client import Client, PassingError
from meshwright.nlm.transfer import sole_use

logger = logging.getLogger(__name__)

SEARCH_CAP = 9_999
BATCH = 500
OPENING = b'<?xml version="1.0" encoding="UTF-8"?>\n<PubmedArticleSet>\n'
CLOSING = b"</PubmedArticleSet>\n"


class Entrez(Client):
    """Every call is a POST, which keeps the key out of addresses and so out of logs."""

    def __init__(self, email: str | None) -> None:
        key = os.environ.get("NCBI_API_KEY", "").strip()
        super().__init__("MESHWRIGHT_EUTILS_URL", per_second=10 if key else 3, secret=key)
        email = email or os.environ.get("NCBI_EMAIL")
        fields = {"db": "pubmed", "tool": "meshwright", "email": email, "api_key": key}
        self._fields = {name: value for name, value in fields.items() if value}

    def call(self, utility: str, root_tag: str, **fields: str) -> etree._Element:
        def attempt() -> etree._Element:
            answer = self.read("POST", f"{utility}.fcgi", data=self._fields | fields)
            try:
                root = etree.fromstring(answer, etree.XMLParser(resolve_entities=False))
            except etree.XMLSyntaxError:
                raise PassingError("the answer is cut short, or is not XML") from None
            # NCBI reports its own faults with status 200, as it does a bad query.
            error = root.findtext("ERROR")
            if error and not re.search("backend|timeout|unavailable|try again", error, re.I):
                raise DataError(f"PubMed answered: {self.printable(error)}")
            if error or root.tag != root_tag:
                raise PassingError(error or f"the answer is not a {root_tag}")
            return root

        return self.persist(utility, attempt)

    def search(self, query: str) -> list[int]:
        result = self.call("esearch", "eSearchResult", term=query, retmax=str(SEARCH_CAP))
        for remark in (*result.iterfind("ErrorList/*"), *result.iterfind("WarningList/*")):
            logger.warning("PubMed remarks: %s", self.printable(f"{remark.tag}: {remark.text}"))
        count = int(result.findtext("Count") or 0)
        if count > SEARCH_CAP:
            raise DataError(
                f"the search finds {count:,} citations, and PubMed hands out only {SEARCH_CAP:,}. "
                "Split it by date, as in '(...) AND 2020:2021[dp]', or download the baseline"
            )
        found = [pmid for each in result.iterfind("IdList/Id") if (pmid := pmid_in(each.text))]
        if len(found) < count:
            raise DataError(f"PubMed counted {count:,} citations but listed {len(found):,}")
        if not found:
            raise DataError("the search finds no citation")
        return found

    def fetch(self, pmids: Sequence[int]) -> bytes:
        """A set of the records that exist, in the order asked."""
        root = self.call("efetch", "PubmedArticleSet", id=",".join(map(str, pmids)), retmode="xml")
        articles = {pmid_in(article.findtext("*/PMID")): article for article in root}
        root[:] = [articles[pmid] for pmid in pmids if pmid in articles]
        return etree.tostring(root, encoding="utf-8")


def read_pmids(sources: Iterable[str]) -> list[int]:
    """The PMIDs in lists such as "123,456", in files, or on standard input ("-")."""
    pmids = []
    for source in sources:
        if re.fullmatch(r"[0-9\s,;]+", source):
            text, source = source, "--pmids"
        else:
            data = sys.stdin.buffer.read() if source == "-" else _existing(source).read_bytes()
            text = Input(io.BytesIO(data), source).whole()
        for number, line in enumerate(text.splitlines(), 1):
            for word in re.findall(r"""[^\s,;"']+""", line):
                if pmid := pmid_in(word):
                    pmids.append(pmid)
                elif word.rstrip(":").lower() not in ("pmid", "pmids"):
                    raise DataError(f"{source}, line {number}: {word[:40]!r} is not a PMID")
    return pmids


def _existing(source: str) -> Path:
    if not Path(source).exists():
        raise UsageError(f"{one_line(source)[:100]}: neither a file nor a list of PMIDs")
    return Path(source)


def download_search(query: str, destination: Path, email: str | None = None) -> Path:
    """Every citation that a PubMed search finds, as for `download_citations`."""
    if not query.strip():
        raise UsageError("the query is empty")
    destination = _file_for(destination, query)
    with closing(Entrez(email)) as entrez:
        return _download(entrez, sorted(entrez.search(query)), destination)


def download_citations(pmids: Iterable[int], destination: Path, email: str | None = None) -> Path:
    """Write PubMed XML to `destination` if it ends in .xml or .xml.gz, else to a file inside it."""
    distinct = list(dict.fromkeys(pmids))
    if not distinct:
        raise UsageError("no PMID was given")
    destination = _file_for(destination, distinct)
    with closing(Entrez(email)) as entrez:
        return _download(entrez, distinct, destination)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


def _file_for(destination: Path, request: object) -> Path:
    if destination.name.lower().endswith((".xml", ".xml.gz")) and not destination.is_dir():
        return destination
    if destination.is_file() or (destination.suffix[1:].isalpha() and not destination.is_dir()):
        raise UsageError(f"{destination}: name a .xml or .xml.gz file, or a folder")
    return destination / f"search-{_digest(request)}.xml.gz"


def _download(entrez: Entrez, pmids: list[int], destination: Path) -> Path:
    """Batches are kept until the file is whole, so that a second run asks only for the rest."""
    kept = destination.with_name(f".{destination.name}.batches")
    with sole_use(kept):
        batches = []
        for start in range(0, len(pmids), BATCH):
            asked = pmids[start : start + BATCH]
            batches.append(kept / f"{_digest(asked)}.xml")
            if not batches[-1].exists():
                with atomic_file(batches[-1]) as draft:
                    draft.write_bytes(entrez.fetch(asked))
                logger.info("%s of %s citations", f"{start + len(asked):,}", f"{len(pmids):,}")
        found = _join(batches, destination)
    shutil.rmtree(kept)
    if not found:
        raise DataError("PubMed has none of these PMIDs")
    if missing := [str(pmid) for pmid in pmids if pmid not in found]:
        examples = ", ".join(missing[:20]) + ", ..." * (len(missing) > 20)
        logger.warning("PubMed lacks %d of the PMIDs: %s", len(missing), examples)
    logger.info("%s: %s citations", destination, f"{len(found):,}")
    return destination


def _join(batches: Sequence[Path], destination: Path) -> set[int | None]:
    """The PMIDs written. With none to write, `destination` is left alone."""
    found: set[int | None] = set()
    parser = etree.XMLParser(resolve_entities=False)
    articles = (each for batch in batches for each in etree.fromstring(batch.read_bytes(), parser))
    first = next(articles, None)
    if first is None:
        return found
    packed = destination.suffix.lower() == ".gz"
    with (
        atomic_file(destination) as draft,
        draft.open("wb") as raw,
        # With no name, or archivers would unpack it under the draft's.
        gzip.GzipFile("", "wb", fileobj=raw) if packed else nullcontext(raw) as file,
    ):
        file.write(OPENING)
        for article in chain([first], articles):
            found.add(pmid_in(article.findtext("*/PMID")))
            file.write(etree.tostring(article, encoding="utf-8", with_tail=False) + b"\n")
        file.write(CLOSING)
    return found
