"""A PDF's text layer, as prose: its running heads set aside, its lines and words rejoined."""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, groupby, pairwise
from statistics import median

import pypdfium2
import pypdfium2.raw as pdfium

from meshwright.document import Document
from meshwright.formats import limits
from meshwright.formats.fields import one_line
from meshwright.formats.input import Input
from meshwright.formats.plain import LONGEST_TITLE, titled

FEWEST_LETTERS = 20  # a page, on average: a scan may still carry a stamp or page numbers
MARGIN_LINES = 4  # at either end of a page, among which running heads and feet are looked for
COVER_CHARACTERS = 5_000  # among which the title is looked for
SHORTEST_TITLE = 10  # letters; a logo or a drop capital has fewer

_SCANNED = "the PDF has no text layer; run OCR on it first, as with ocrmypdf"
_PDFIUM = threading.Lock()  # it must not run on two threads at once
_SOFT_HYPHEN = re.compile(r"(?:\r?\n)?\xad\s*")
_LONE_HYPHEN = {"\xad", "\xad\r"}  # a soft one may have a line to itself
_LEADER = re.compile(r"(?: ?\.){5,}+ ?[0-9]*")  # in a table of contents
# PDFium puts a mark of its own, and no line end, for a hyphen that ends a line.
_CHARACTERS = str.maketrans(
    {"\x02": "-\n", "\ufffe": "-\n", "\u2010": "-", "\u2011": "-"}
    | {ligature: unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄﬅﬆ"}
)
_LINE_ENDS = tuple(map(ord, "\n\x02\ufffe"))
_BROKEN_WORD = re.compile(r"\b(\w{1,40})-\n(?=(\w{1,40}))")
_COMPOUND = re.compile(r"\b(\w{1,40})-(?=(\w{1,40}))")
_NUMBER = re.compile("[0-9]{1,5}")

Lines = list[str]
Wording = tuple[str, int | None]  # a line, and how far a number in it is from its page's


def _pages(file: Input, pdf: pypdfium2.PdfDocument) -> Iterator[Lines]:
    if len(pdf) > limits.PAGES:
        raise file.refusal(f"has more than {limits.PAGES:,} pages; split it")
    size = 0
    for number in range(len(pdf)):
        with closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
            size += layer.count_chars()
            if size > limits.RECORD:
                raise file.refusal(f"the text is {limits.TOO_LONG}", f"page {number + 1}")
            text = layer.get_text_range().replace("\n\ufffe", "\n\xad\n")  # set off from its word
            yield text.translate(_CHARACTERS).split("\n")


def _type_sizes(pdf: pypdfium2.PdfDocument, number: int) -> list[int]:
    """For each of a page's first lines, the size of its largest initial that is not aslant."""
    sizes, matrix, code = [0], pdfium.FS_MATRIX(), 0
    with closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
        for index in range(min(layer.count_chars(), COVER_CHARACTERS)):
            before, code = code, pdfium.FPDFText_GetUnicode(layer.raw, index)
            if code in _LINE_ENDS:
                sizes.append(0)
                code = 0  # a word that was broken goes on
            elif before <= ord("9") < code and pdfium.FPDFText_GetMatrix(layer, index, matrix):
                size = abs(pdfium.FPDFText_GetFontSize(layer, index) * matrix.d)
                if abs(matrix.b) < abs(matrix.a) / 20 and size < 1_000:
                    sizes[-1] = max(sizes[-1], round(size))
    return sizes


def _letters(text: str) -> str:
    return re.sub(r"[\W\d_]+", "", text.casefold())


def _wordings(line: str, page: int) -> list[Wording]:
    """What a running head may share with its repeats: all of it, or all but the page's number."""
    exact, unnumbered = ("".join(one.casefold().split()) for one in (line, _NUMBER.sub("0", line)))
    return [(exact, None), *((unnumbered, int(one) - page) for one in _NUMBER.findall(line))]


def _margin(lines: Lines, page: int) -> dict[int, list[Wording]]:
    places = range(len(lines))
    ends = (*places[:MARGIN_LINES], *places[-MARGIN_LINES:])
    return {at: _wordings(lines[at], page) for at in ends if lines[at] not in _LONE_HYPHEN}


def _split_running_heads(pages: list[Lines]) -> tuple[list[Lines], Lines]:
    """The pages without what recurs at the ends of three and a quarter of all; and that, once."""
    margins = [_margin(lines, page) for page, lines in enumerate(pages)]
    counts = Counter(one for margin in margins for one in set(chain(*margin.values())))
    fewest = max(3, len(pages) / 4)
    kept: list[Lines] = [[] for _ in pages]
    heads: dict[Wording, str] = {}
    for page, lines in enumerate(pages):
        for at, line in enumerate(lines):
            if recurring := [one for one in margins[page].get(at, ()) if counts[one] >= fewest]:
                heads.setdefault(recurring[0], line)
            else:
                kept[page].append(line)
    return kept, list(filter(_letters, heads.values()))


def _mended(lines: Lines) -> Lines:
    """With whole words. A compound keeps its hyphen if the text has it unbroken elsewhere."""
    text = _LEADER.sub(".", _SOFT_HYPHEN.sub("", "\n".join(lines)))
    text = "\n".join(filter(None, map(one_line, unicodedata.normalize("NFC", text).split("\n"))))
    compounds = set(_COMPOUND.findall(text.casefold()))

    def rejoined(broken: re.Match[str]) -> str:
        start, end = broken.groups()
        is_name = end[0].isupper() and not start.isupper()  # as in Guillain-Barré
        is_compound = (start.casefold(), end.casefold()) in compounds
        has_digit = start[-1].isdigit() or end[0].isdigit()
        return f"{start}-" if is_name or is_compound or has_digit else start

    return _BROKEN_WORD.sub(rejoined, text).splitlines()


def _paragraphs(lines: Lines) -> str:
    """A line runs on into one in lower case, or if it is full and ends no sentence."""
    full = 0.8 * median(map(len, lines or [""]))

    def separator(line: str, following: str) -> str:
        runs_on = following[:1].islower() or (len(line) >= full and line[-1] not in ".:!?")
        return " " if runs_on else "\n"

    return "".join(line + separator(line, following) for line, following in pairwise([*lines, ""]))


def _largest_type(cover: Lines, sizes: list[int]) -> list[int]:
    """The numbers of the lines that stand out as a title, if any do."""
    printed = [number for number, line in enumerate(cover[: len(sizes)]) if line.strip()]
    runs = [list(run) for _, run in groupby(printed, sizes.__getitem__)]
    worded = [r for r in runs if sum(len(_letters(cover[at])) for at in r) >= SHORTEST_TITLE]
    run = max(worded, key=lambda run: sizes[run[0]], default=[])
    return run if len(runs) > 1 and sum(len(cover[at]) for at in run) <= LONGEST_TITLE else []


def _split_title(cover: Lines, sizes: list[int], stated: str) -> tuple[str, set[str]]:
    """The title, and the cover's other lines."""
    largest = _largest_type(cover, sizes)
    title = " ".join(_mended([cover[at] for at in largest]))
    rest = [line for at, line in enumerate(cover) if at not in largest and line.strip()]
    # The stated title is often a file's or a template's name: trust it if the page bears it out.
    letters = _letters(stated)
    is_borne_out = " " in stated and letters in _letters("".join(_mended(cover)))
    if is_borne_out and len(letters) > len(_letters(title)):
        return stated, {line for line in cover if _letters(line) != letters}
    if not title and len(rest[0]) <= LONGEST_TITLE:
        return " ".join(_mended(rest[:1])), set(rest[1:])
    return title, set(rest)


def read(file: Input) -> Iterator[Document]:
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(file.package())) as pdf:
            pages = list(_pages(file, pdf))
            first = next((at for at, lines in enumerate(pages) if _letters("".join(lines))), None)
            if first is None:
                raise file.refusal(_SCANNED)
            sizes = _type_sizes(pdf, first)
            stated = one_line(pdf.get_metadata_value("Title"))
    except (pypdfium2.PdfiumError, UnicodeError) as error:
        if "password" in str(error).lower():
            raise file.refusal("the PDF needs a password; save a copy without one") from error
        raise file.refusal("the PDF is truncated or damaged; download it again") from error
    # The title is looked for on the cover as it is, since it may also be the running head.
    title, others = _split_title(pages[first], sizes, stated)
    pages, heads = _split_running_heads(pages)
    cover, *below = pages[first:]
    text = _paragraphs(_mended([*(line for line in cover if line in others), *chain(*below)]))
    if len(_letters(title + text)) < FEWEST_LETTERS * (len(pages) - 1):
        raise file.refusal(_SCANNED)
    # A chapter's name or a slide that is built up recurs too. At the end, it breaks no sentence.
    said = _letters(title)
    heads = _mended([line for line in heads if _letters(line) != said])
    yield titled(title, "\n".join([text.rstrip(), *heads]), file.file_name)
