"""BibTeX and BibLaTeX, entry by entry, where BibTeX libraries hold the whole file."""

import logging
import re
from collections.abc import Iterator
from functools import lru_cache

from pylatexenc.latex2text import LatexNodes2Text

from meshwright.document import Document, Record
from meshwright.formats import limits, names
from meshwright.formats.input import Input
from meshwright.formats.mapping import by_field, from_fields

_LINE_OF_ENTRY = re.compile(r"\s*@\w+\s*[{(]")
_ENTRY = re.compile(r"@(\w+)\s*[{(]")
_KEY = re.compile(r"([^,={}]*)(?:,|(?=[})]))")
_NAME = re.compile(r"(?:[\s,]|%.*)*+([^\s=,{}()][^=,{}\n]{0,80}?)\s*=\s*")
_END = re.compile(r"(?:[\s,]|%.*)*+[})]")
_BARE = re.compile(r"[^,#{})\n]*")
_JOIN = re.compile(r"\s*#\s*")
_DELIMITERS = re.compile(r'\\.|[{}"]', re.DOTALL)
# Databases leave these unescaped, where LaTeX would read a comment, a table or a tie.
_MEANT_LITERALLY = re.compile(r"(?<!\\)([%&#]|\$(?=[0-9]+[^$]*\Z))")
_MARKUP = re.compile(r"[\\{}$~`]|--|''")
_ESCAPED = re.compile(r"\\[\\{}$]")
_ENDS_IN_MACRO = re.compile(r"\\(?:[A-Za-z]*+|[^\w%&#${}])\Z")  # its argument may follow
_PMID = re.compile(r"(?:\bPMID: ?|ncbi\.nlm\.nih\.gov/(?:pubmed/)?|^pmid)([0-9]+)")
_to_text = LatexNodes2Text(math_mode="text", strict_latex_spaces="based-on-source").latex_to_text
logging.getLogger("pylatexenc").setLevel(logging.ERROR)  # its warnings speak to programmers


class _Unfinished(ValueError):
    def __str__(self) -> str:
        return "the entry's braces or quotes are not closed; mend or remove it"


def _chunks(file: Input) -> Iterator[tuple[int, str, bool]]:
    """Cut at each line that opens an entry, so that an unclosed brace spoils only its own."""
    lines: list[str] = []
    start = size = 0
    for number, line in enumerate(file.lines(), 1):
        if _LINE_OF_ENTRY.match(line):
            if start:
                yield start, "".join(lines), False
            lines, start, size = [], number, 0
        lines.append(line)
        size += len(line) + limits.FIELD_COST
        if size > limits.RECORD:
            raise file.refusal(f"the entry is {limits.TOO_LONG}", f"line {start}")
    yield start, "".join(lines), True


def _delimited(text: str, at: int) -> tuple[str, int]:
    depth, closer = 0, '"' if text[at] == '"' else "}"
    for found in _DELIMITERS.finditer(text, at + 1):
        if found[0] == closer and not depth:
            return text[at + 1 : found.start()], found.end()
        depth += (found[0] == "{") - (found[0] == "}")
        if depth > limits.NESTING:
            raise ValueError(f"braces are nested over {limits.NESTING} deep; mend or remove it")
    raise _Unfinished


def _fields(text: str, at: int, macros: dict[str, str]) -> tuple[dict[str, str], int]:
    fields: dict[str, str] = {}
    expanded = 0
    while not (end := _END.match(text, at)):
        if not (name := _NAME.match(text, at)):
            raise _Unfinished
        parts, at = [], name.end()
        while True:
            if text[at : at + 1] in ('"', "{"):
                part, at = _delimited(text, at)
            elif bare := _BARE.match(text, at):
                part, at = macros.get(bare[0].strip().lower(), bare[0].strip()), bare.end()
                if (expanded := expanded + len(part)) > limits.MACROS:
                    raise ValueError(f"its @strings expand to over {limits.MACROS:,} characters")
            parts.append(part)
            if not (joined := _JOIN.match(text, at)):
                break
            at = joined.end()
        fields.setdefault(name[1].lower(), "".join(parts))
    return fields, end.end()


@lru_cache(maxsize=4096)
def _rendered(latex: str) -> str:
    return _to_text(latex)


def _phrases(latex: str) -> Iterator[str]:
    """Text for each word or group. The library is slow, so it sees only those with markup."""
    group: list[str] = []
    depth = dollars = 0
    for word in latex.split():
        if not group and not _MARKUP.search(word):
            yield word
            continue
        group.append(word)
        bare = _ESCAPED.sub("", word)
        depth, dollars = depth + bare.count("{") - bare.count("}"), dollars + bare.count("$")
        if depth <= 0 and not dollars % 2 and not _ENDS_IN_MACRO.search(word):
            yield (_rendered if len(group) < 5 else _to_text)(" ".join(group))
            group = []
    if group:
        yield _to_text(" ".join(group))


def _plain(latex: str) -> str:
    if "\\" not in latex:
        return latex.replace("{", "").replace("}", "")
    latex = re.sub(r"(?<!\S)~", r"\\textasciitilde{}", _MEANT_LITERALLY.sub(r"\\\1", latex))
    try:
        return " ".join(_phrases(latex))
    except Exception as error:  # pylatexenc raises anything on macros with missing arguments
        raise ValueError("holds LaTeX that cannot be read; mend or remove it") from error


def _document(file: Input, key: str, fields: dict[str, str]) -> Document:
    values = by_field(fields, file.columns)
    values["authors"] = re.sub(r"\sand\s", ";", " ".join(values.get("authors", "").split()))
    values["pages"] = values.get("pages", "").replace("--", "-")
    if values.keys().isdisjoint(names.TEXT_FIELDS):
        values["title"] = fields.get("booktitle", "")
    values = {field: _plain(value) for field, value in values.items()}
    if fields.get("eprinttype", "").lower() in ("pmid", "pubmed"):
        values.setdefault("pmid", fields.get("eprint", ""))
    if noted := _PMID.search(f"{key} {fields.get('note', '')} {fields.get('url', '')}"):
        values.setdefault("pmid", noted[1])
    values.setdefault("accession", key)
    return from_fields(values, file.kept("bibtex"))


def read(file: Input) -> Iterator[Record]:
    macros: dict[str, str] = {}
    for line_number, text, is_last in _chunks(file):
        entry, key = _ENTRY.search(text), ""
        try:
            while entry and (kind := entry[1].lower()) not in ("comment", "preamble"):
                keyed = None if kind == "string" else _KEY.match(text, entry.end())
                key = keyed[1].strip() if keyed else ""
                fields, end = _fields(text, (keyed or entry).end(), macros)
                if kind == "string":
                    macros |= fields
                else:
                    yield _document(file, key, fields)
                entry = _LINE_OF_ENTRY.match(text, end) and _ENTRY.search(text, end)
        except ValueError as error:
            if is_last and isinstance(error, _Unfinished) and not re.search(r"\n[})]\s*\Z", text):
                raise file.truncation(f"line {line_number}") from error
            yield file.failure(error, f"line {line_number}", key)
