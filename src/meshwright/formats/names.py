"""What databases call the fields that we read, as column headers or as keys."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

from meshwright.errors import UsageError

# Folded, and best first.
_NAMES = {
    "pmid": "pmid pubmedid medlinepmid pm pubmed pubmedidentifier",
    "id": "id identifier identifiant documentid docid recordid",
    "doi": "doi di digitalobjectidentifier",
    "accession": "ui uniqueidentifier eid ut utuniquewosid pui embaseaccessionid accessionnumber"
    " an centralid externalid referenceid",
    "database": "db database databasename nameofdatabase recordowner",
    "title": "title articletitle documenttitle itemtitle primarytitle papertitle ti t1 titles"
    " titleprimary titre titredelarticle titredudocument intitule",
    "abstract": "abstract abstracttext abstractnote ab n2 abstracts resume resumefr summary",
    "body": "body fulltext texteintegral",
    "text": "text texte content contenu description",
    "journal": "journalbook abbreviatedsourcetitle abbrevsourcetitle abbreviatedsource"
    " journalabbreviation journalisoabbreviation shortjournal medlineta ta ji j9 journal revue"
    " periodicalabbrev",
    "journal_title": "sourcetitle journaltitle journalname fulljournalname publicationtitle"
    " containertitle secondarytitle periodicalfull jt jn so",
    "year": "year publicationyear pubyear yearofpublication publishedyear py yr annee"
    " anneedepublication publicationdate dateofpublication pubdate date dp",
    "language": "textlanguage",
    "headings": "mesh meshterms meshheadings meshsubjectheadings meshdescriptors meshmajor"
    " meshheadinglist medicalsubjectheadings headings mh termesmesh descripteursmesh subjecturis",
    "automatic": "automaticmesh",
    "automatic_ids": "automaticmeshids",
    "automatic_scores": "automaticmeshscores",
    "own_publication_types": "meshpublicationtypes",
    "own_supplementary": "meshsupplementaryconcepts",
    "automatic_publication_types": "automaticpublicationtypes",
    "automatic_supplementary": "automaticsupplementaryconcepts",
    "error": "readingerror",
    "refusal": "indexingerror",
    "authors": "authors author authornames authorstring authorsprimary au auteurs",
    "volume": "volume vl vo",
    "issue": "issue issuepart number ip",
    "pages": "pages pagination pageinfo pg pagestart startpage firstpage bp",
    "last_page": "pageend endpage lastpage ep",
}
FIELDS = ("id", "pmid", "title", "abstract", "body", "journal", "year", "language", "headings")
TEXT_FIELDS = ("title", "abstract", "body", "text")
_LONGEST_NAME = 50  # of those that we know, with its spaces and signs
_RANKED = {
    name: (field, rank)
    for field, names in _NAMES.items()
    for rank, name in enumerate(names.split())
}


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """Letters and digits only, without case or accents."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).casefold())


def place_of(name: str, header: Sequence[str]) -> int | None:
    """The column that the user names. Its exact spelling wins, since "%" and "#" fold alike."""
    if name in header:
        return header.index(name)
    folded = [fold(each[:200]) for each in header]
    return folded.index(wanted) if (wanted := fold(name[:200])) and wanted in folded else None


def locate(header: Sequence[str], columns: Mapping[str, str]) -> dict[str, int]:
    """Each field's place in a header. `columns`, the user's names, outrank ours."""
    # Every text is tried as a table, and folding its sentences would take longer than reading it.
    folded = [fold(name) if len(name) <= _LONGEST_NAME else "" for name in map(str.strip, header)]
    places = {field: place_of(name, header) for field, name in columns.items()}
    named = {field: place for field, place in places.items() if place is not None}
    if "ti" in folded and not {"au", "pt", "vn"}.isdisjoint(folded):
        # Among the tags of Web of Science and Ovid, ID holds keywords.
        folded = ["" if name == "id" else name for name in folded]
    known = sorted(
        (*_RANKED[name], place)
        for place, name in enumerate(folded)
        if name in _RANKED and place not in named.values()
    )
    return {field: place for field, _, place in reversed(known)} | named


def check_columns(columns: Mapping[str, str] | None) -> None:
    for field in columns or ():
        if field not in FIELDS:
            raise UsageError(f"{field!r} is not a field; a column can be {', '.join(FIELDS)}")
