"""Which reader a file needs, judged by its content."""

import re

from meshwright.formats.input import Input

# BioASQ's early files open with {'articles'=[, which is not JSON.
ARRAY = re.compile(
    r"""["'](?:articles|documents|results?|records|data|items)["']\s*[:=]\s*\[(?=\s*[{\]])"""
)
ENDNOTE = re.compile(r"\A\s*%0 \w")
WEB_OF_SCIENCE = re.compile(r"\A\s*(?:FN .*\n+VR .*\s+)?PT [A-Z] *\n")
_RECORD_KEY = re.compile(r'"(?:title|abstract|abstractText|text|headings|pmid)"\s*:')
_JSON = re.compile(r"""\{\s*(?:["'}]|\Z)|\[\s*(?:\{\s*["}]|\]\s*\Z)""")
_ANNIF = re.compile(r"[^\t\n]+\t(?:<https?://[^\s>]+> *)+$", re.MULTILINE)
_CITED_PMID = re.compile(r"^PMID: [0-9]+|PMID: [0-9]+[.;]", re.MULTILINE)
_ROOT = re.compile(r"<([A-Za-z][\w:.-]{0,80})[\s/>]")
_HTML = {"html", "head", "body", "meta", "title", "div", "main", "section", "article", "p", "h1"}
_BINARY = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1e]")
_PACKED = {b"BZh9": "bzip2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd", b"7z\xbc\xaf": "7z"}
# Each pattern marks a line. The first such line decides, since an abstract may quote any.
_MARKS = {
    "ris": r"[ \t]{0,8}TY\s{0,4}- {0,4}\w",
    "medline": r"PMID {0,2}-(?: [0-9]| ?$)|OWN - \w",
    "labelled": r"(?:<[0-9]+\.? ?>|RECORD [0-9]+) *\n{1,3}(?!TY|PMID)[A-Z]|Record #.*\n+ID: ",
    "bibtex": r"[ \t]{0,8}@\w+ ?(?:\{[^\n,=]*[,=\n]|\([^\n,=]*[,=])",
}
# Exports of many records, which would pass for one plain text.
_UNREAD = {
    r"[0-9]{1,9}(?:\s+[0-9]{1,9})++\s*\Z": "holds PMIDs but no text; save with Format: PubMed",
    r"RT [A-Z].*\n(?:[A-Z][A-Z0-9] .*\n){2}": "is RefWorks' tagged text; export it as RIS instead",
    r"Scopus\nEXPORT DATE:.*\n": "is Scopus's plain text; export it as RIS",
}
_MARK = re.compile("|".join(f"^(?P<{name}>{mark})" for name, mark in _MARKS.items()), re.MULTILINE)


def has_envelope(opening: str) -> bool:
    """Whether the JSON opens with a wrapper around its records, rather than with a record."""
    key = _RECORD_KEY.search(opening)
    return bool(ARRAY.search(opening, 0, key.start() if key else len(opening)))


def _json(opening: str) -> str:
    first, _, rest = opening.partition("\n")
    has_lines = first.rstrip().endswith("}") or rest.lstrip().startswith("{")
    is_array = opening[0] == "[" or has_envelope(opening)
    return "jsonl" if has_lines and not is_array else "json_records"


def _markup(file: Input, opening: str) -> str | None:
    opening = re.sub(r"<!--.*?(?:-->|\Z)", "", opening, flags=re.DOTALL).lstrip()
    root = found[1] if (found := _ROOT.search(opening)) else ""
    if re.search(r"<(?:Pubmed(?:Book)?Article|MedlineCitation)(?:Set)?[\s>/]", opening):
        return "pubmed_xml"
    if re.search(r"<article[\s>]", opening) and re.search(r"<(?:front|article-meta)[\s>]", opening):
        return "jats"
    if root.lower() in _HTML or opening[:14].lower() == "<!doctype html":
        return "web_page"
    if opening.startswith(("<?xml", "<!DOCTYPE")) or (
        root and opening.startswith(f"<{root}") and opening.rstrip().endswith(f"</{root}>")
    ):
        raise file.refusal(
            f"XML with the root <{root}> is neither PubMed's nor JATS; export it as RIS instead"
            if root
            else "the XML holds no record; export or download it again"
        )
    return None


def _text(file: Input, opening: str) -> str:
    from meshwright.formats.delimited import is_row, is_table

    if ENDNOTE.match(opening) or WEB_OF_SCIENCE.match(opening):
        return "labelled"
    if _ANNIF.match(opening):
        return "annif"
    if (mark := _MARK.search(opening)) and not is_row(file, opening, mark.start()):
        return str(mark.lastgroup)
    for pattern, problem in _UNREAD.items():
        if re.match(pattern, opening):
            raise file.refusal(problem)
    if is_table(file):
        return "delimited"
    if re.match(r"1[.:] ", opening) and len(_CITED_PMID.findall(opening)) > 1:
        raise file.refusal(
            "PubMed's Abstract and Summary texts have no fields; save with Format: PubMed instead"
        )
    return "plain"


def recognise(file: Input) -> str:
    """The name of the module that reads it."""
    if re.match(rb"\s{0,1000}%PDF-", file.head.removeprefix(b"\xef\xbb\xbf")):
        return "pdf"
    if file.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "xlsx"
    for magic, packer in _PACKED.items():
        if file.head.startswith(magic):
            raise file.refusal(f"is packed with {packer}; unpack it, or use gzip")
    opening = file.opening.lstrip()
    if not opening:
        raise file.refusal("the file is empty; export it again")
    sample = opening[:8192]
    if len(_BINARY.findall(sample)) > len(sample) / 50 or opening.startswith("{\\rtf"):
        raise file.refusal(
            "is binary or of no known format; save it as UTF-8 text, PDF, RIS, CSV or XLSX"
        )
    if _JSON.match(opening):
        return _json(opening)
    if (above := re.match(r"(?:(?:```|//|#).*\n\s*)+", sample)) and _JSON.match(
        sample, above.end()
    ):
        raise file.refusal("a comment or a code fence stands above the JSON; remove it", "line 1")
    return (opening[0] == "<" and _markup(file, opening)) or _text(file, opening)
