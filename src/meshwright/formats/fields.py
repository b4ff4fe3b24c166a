"""Values that every format spells a little differently."""

import html
import re
import unicodedata
from collections.abc import Iterable

from meshwright.document import Translation

_YEAR = re.compile(r"(?<![0-9])(1[5-9][0-9]{2}|20[0-9]{2})(?:[01][0-9][0-3][0-9])?(?![0-9])")
_BARE_PMID = re.compile("[1-9][0-9]{5,8}")
_PMID = re.compile(
    r"(?:(?:pmid|pubmed|medline|nlm)[: ]*|https?://[\w.]*ncbi\.nlm\.nih\.gov/(?:pubmed/)?)?"
    r"([1-9][0-9]{0,8})(?:[.,]0+|/|\.| ?\[?https?://.*)?",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"[0-9]{1,3}(?:[ ,.'’][0-9]{3}){1,2}")
_EXPONENT = re.compile(r"([1-9])[.,]([0-9]+)[eE]\+?0?([0-9])")
_DOI = re.compile(r"\b10\.[0-9]{4,9}/\S+")
_INLINE_TAG = re.compile(r"</?(?:i|b|u|em|strong|su[bp]|inf|sc|italic|bold)>", re.IGNORECASE)
_HEADING_END = re.compile(r":?</(?:h[1-6]|(?:jats:)?title)>")
_BLOCK_TAG = re.compile(r"</?(?:jats:)?(?:h[1-6]|p|br|sec|title|div|ul|ol|li) ?/?>")
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});")
# EBSCO adds a notice about copyright and e-mail to every abstract.
_EBSCO_NOTICE = re.compile(
    r" ?(?:\[ABSTRACT FROM [A-Z]+\]|Copyright of .{1,900}?\(Copyright applies to all Abstracts\.\))"
)
_PLACEHOLDERS = {"[not available].", "[not available]", "[no abstract available]", ""}
_INDEXING_METHODS = {name.lower(): name for name in ("Manual", "Curated", "Automated")}
_PRINTABLE_ASCII = bytes(range(32, 127))
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def one_line(text: str | None) -> str:
    """With single spaces, and no character that a terminal or a line-based format would act on."""
    text = (text or "").strip()
    # `isprintable` takes ten times as long as deleting the usual bytes, so it gets only the rest.
    unusual = text.encode("utf-8", "surrogatepass").translate(None, _PRINTABLE_ASCII)
    if unusual and not unusual.decode("utf-8", "surrogatepass").isprintable():
        return " ".join(CONTROL.sub(" ", text).split())
    return " ".join(text.split()) if "  " in text else text


def prose(text: str | None) -> str:
    """A title or an abstract without the HTML that databases leave in. A bare < or > stays."""
    text = one_line(text)
    if "<" in text:
        text = one_line(_BLOCK_TAG.sub(" ", _HEADING_END.sub(": ", _INLINE_TAG.sub("", text))))
    if "&" in text:
        text = one_line(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
    if text.endswith(("]", "Abstracts.)")):
        text = _EBSCO_NOTICE.sub("", text)
    return "" if len(text) < 25 and text.lower() in _PLACEHOLDERS else text


def _unformatted(value: str) -> str:
    """A whole number as it was before a spreadsheet's number format. Other text stays."""
    value = unicodedata.normalize("NFKC", value).strip()
    if _THOUSANDS.fullmatch(value):
        return re.sub("[^0-9]", "", value)
    if (found := _EXPONENT.fullmatch(value)) and len(found[2]) == int(found[3]):
        return found[1] + found[2]  # with fewer decimals, digits have been lost
    return value


def year_in(*dates: str | None) -> int | None:
    """The first year in the first date that has one."""
    for date in filter(None, dates):
        if found := _YEAR.search(date) or _YEAR.search(_unformatted(date)):
            return int(found[1])
    return None


def pmid_in(*values: str | None) -> int | None:
    """The first value that is a PMID: bare, labelled, as a link or as a spreadsheet shows it."""
    for value in filter(None, values):
        if found := _PMID.fullmatch(_unformatted(value)):
            return int(found[1])
    return None


def pmid_of_id(id: str) -> int | None:
    """An id that nothing labels is a PMID if it is long enough not to be a row number."""
    return int(id) if _BARE_PMID.fullmatch(id) else None


def doi_in(*values: str | None) -> str:
    return next((found[0] for value in values if (found := _DOI.search(value or ""))), "")


def is_medline(database: str) -> bool:
    """Whether a database's accession numbers are PMIDs and its subject terms MeSH."""
    name = database.lower()
    return (
        bool(re.search(r"medline|cmedm|pubmed(?! central)|\bnlm\b", name)) and "embase" not in name
    )


def indexing_method(name: str | None) -> str | None:
    return _INDEXING_METHODS.get(name.lower(), name) if name else None


def is_french(language: str | None) -> bool:
    return (language or "").strip().lower() in ("fr", "fre", "fra", "french", "français")


def is_vernacular_french(languages: Iterable[str | None], french_abstract: str) -> bool:
    """Whether the title in the article's own language is French. English articles may have one."""
    foreign = [language for language in languages if language != "eng"]
    return is_french(foreign[0]) if foreign else bool(french_abstract)


def with_french(
    title: str, abstract: str, french_title: str, french_abstract: str
) -> tuple[str, str, dict[str, Translation] | None]:
    """A citation's title, abstract and translations. French fills in where it is all there is."""
    if not title:
        title, french_title = french_title, ""
        if not abstract:
            abstract, french_abstract = french_abstract, ""
    if french_title or french_abstract:
        return title, abstract, {"fr": Translation(french_title, french_abstract)}
    return title, abstract, None
