"""MeSH terms in another language, from Inserm's bilingual XML or a two-column table."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from meshwright.errors import DataError
from meshwright.formats.fields import one_line
from meshwright.formats.input import Input, intact, opened
from meshwright.mesh.nlm_xml import records

_ID = re.compile(r"(?:.*/)?([CDQ]\d{6}(?:\d{3})?)", re.IGNORECASE)
_BESIDE_ID = re.compile(
    r'\b[CDQ]\d{6,9}"? *([\t;,|])|([\t;,|]) *"?(?:http\S{0,200}/)?[CDQ]\d{6}', re.IGNORECASE
)


def read_terms(path: Path) -> dict[str, list[str]]:
    """Each id's terms, with its preferred one first."""
    terms: dict[str, list[str]] = {}
    with opened(path) as file:
        is_xml = file.opening.lstrip().startswith("<")
        for id_, term in _from_xml(path) if is_xml else _from_table(file):
            if (term := one_line(term)) and term not in terms.setdefault(id_, []):
                terms[id_].append(term)
    if not terms:
        raise DataError(
            f"{path}: no translated terms found; give Inserm's bilingual XML, "
            "or a table of MeSH ids and terms"
        )
    return terms


def _from_xml(path: Path) -> Iterator[tuple[str, str]]:
    for record in records(path):
        id_ = record.findtext("DescriptorUI") or record.findtext("QualifierUI") or ""
        for name in record.xpath("DescriptorName | QualifierName"):
            # "French[English]" until 2019, separate elements since.
            bilingual = re.fullmatch(r"(.+?)\[.+\]", name.findtext("String", "").strip())
            yield id_, name.findtext(".//StringFR") or (bilingual[1] if bilingual else "")
        for term in record.iter("Term"):
            french = term.findtext("TermUI", "").lower().startswith("fre")
            yield id_, term.findtext(".//StringFR") or (term.findtext("String", "") * french)


def _from_table(file: Input) -> Iterator[tuple[str, str]]:
    if not (delimiter := _BESIDE_ID.search(file.opening)):
        return
    rows = csv.reader(file.lines(), delimiter=delimiter[1] or delimiter[2], skipinitialspace=True)
    try:
        for row in rows:
            cells = [intact(cell).strip() for cell in row if cell.strip()]
            ids = [found[1].upper() for cell in cells if (found := _ID.fullmatch(cell))]
            others = [cell for cell in cells if not _ID.fullmatch(cell)]
            if ids and len(others) > 1:
                raise ValueError("more than two columns; keep the id and one term on each row")
            if ids and others:
                yield ids[0], others[0]
    except (csv.Error, ValueError) as error:
        raise file.refusal(str(error), f"line {rows.line_num}") from error
