"""PDFs laid out as guidelines are: a cover, running heads, broken words."""

import ctypes
import io

import pypdfium2
import pypdfium2.raw as pdfium
import pytest

from meshwright.errors import DataError
from meshwright.formats import plain, read_bytes

TITLE = "Prise en charge de l'asthme chez l'enfant"
COVER = [
    ("CVP", 40),
    ("Collège valdorien des pratiques", 12),
    ("Recommandation de bonne pratique", 14),
    ("Prise en charge de l'asthme", 28),
    ("chez l'enfant", 28),
    ("Mars 2024", 12),
]


def pdf(pages, title=""):
    """A line is a text, or a text and its size. The size is set by scaling, as many programs do."""
    document = pypdfium2.PdfDocument.new()
    for lines in pages:
        page = document.new_page(595, 842)
        for number, line in enumerate(lines):
            text, size = (line, 11) if isinstance(line, str) else line
            shown = pdfium.FPDFPageObj_NewTextObj(document, b"Helvetica", 1)
            units = ctypes.create_string_buffer(f"{text}\0".encode("utf-16-le"))
            pdfium.FPDFText_SetText(shown, ctypes.cast(units, pdfium.FPDF_WIDESTRING))
            pdfium.FPDFPageObj_Transform(shown, size, 0, 0, size, 40, 780 - 50 * number)
            pdfium.FPDFPage_InsertObject(page, shown)
        page.gen_content()
    document.save(stream := io.BytesIO())
    document.close()
    # PDFium cannot set a title, but it finds its objects again when their table is gone.
    titled = stream.getvalue().replace(b"/Creator", f"/Title({title})/Creator".encode("cp1252"))
    return titled.replace(b"startxref", b"%")


def read(*arguments):
    [document] = read_bytes(pdf(*arguments), "guideline.pdf")
    return document


@pytest.mark.parametrize(
    "stated", ["", "Microsoft Word - v7.docx", "Recommandation de bonne pratique", TITLE]
)
def test_the_title_is_in_the_largest_type(stated):
    document = read([[], COVER], stated)
    assert document.title == TITLE
    assert "asthme" not in document.abstract and "Collège valdorien" in document.abstract


def test_a_stated_title_outranks_a_journal_s_banner():
    assert read([[("Revue valdorienne", 30), TITLE, "Il se soigne."]], TITLE).title == TITLE


def test_running_heads_go_and_a_word_is_joined_across_them():
    texts = [
        "La toux nocturne justifie une spiro-",
        "métrie avant tout traitement de fond.",
        "Le suivi est assuré deux fois par an.",
        "Le tabac aggrave tous les symptômes.",
        "La technique d'inhalation se vérifie.",
        "Le sport reste conseillé à tout âge.",
    ]
    pages = [
        [TITLE if number % 2 else "Collège valdorien", text, f"Page {number} sur 7"]
        for number, text in enumerate(texts, 2)
    ]
    document = read([COVER, *pages])
    assert document.title == TITLE
    once = ["Collège valdorien", "Page 2 sur 7"]
    assert document.abstract.partition("2024 ")[2] == " ".join([*texts, *once]).replace("- ", "")


def test_a_running_foot_stays_one_when_its_page_number_grows_a_digit():
    pages = [
        [f"Voici la suite, partie {chr(96 + page)}.", f"Mars 2023 {page}"] for page in range(2, 12)
    ]
    assert read([COVER, *pages]).abstract.count("Mars 2023") == 1


@pytest.mark.parametrize(
    "tops",
    [
        ["Maladie de Parkinson"] * 3,
        ["Carence en vitamine B1", "Carence en vitamine B6", "Carence en vitamine B12"],
        ["Diabète de type 1"] * 3 + ["Diabète de type 2"] * 3,
        ["12 15 18", "40 45 50", "70 80 90"],
    ],
)
def test_text_that_recurs_at_the_top_of_pages_is_not_lost(tops):
    pages = [
        [top, f"Voici la suite du texte, partie {'abcdef'[at]}."] for at, top in enumerate(tops)
    ]
    abstract = read([COVER, *pages]).abstract
    assert [abstract.count(f"{top} ") + abstract.endswith(top) for top in tops] == [1] * len(tops)


@pytest.mark.parametrize(
    ("start", "end", "whole"),
    [
        ("insu", "line", "insuline"),
        ("INSU", "LINE", "INSULINE"),
        ("sage", "femme", "sage-femme"),
        ("Guillain", "Barré", "Guillain-Barré"),
        ("COVID", "19", "COVID-19"),
    ],
)
def test_a_hyphen_at_a_line_s_end(start, end, whole):
    document = read([["Le diabète", f"Une sage-femme dit {start}-", f"{end} ici."]])
    assert document.abstract == f"Une sage-femme dit {whole} ici."


@pytest.mark.parametrize("hyphen", ["\xad\r\n", "\r\n\xad\r\n", "\r\n\ufffe"])
def test_ligatures_accents_and_hyphens_as_pdfium_gives_them(monkeypatch, hyphen):
    layer = f"Le suivi\r\nUne difﬁcul{hyphen}te\u0301 . . . . . . 12"
    monkeypatch.setattr(pypdfium2.PdfTextPage, "get_text_range", lambda _: layer)
    assert read([["Le suivi"]]).abstract == "Une difficulté."


def test_a_full_text_is_in_paragraphs(monkeypatch):
    monkeypatch.setattr(plain, "LONGEST_ABSTRACT", 10)
    lines = [
        "Le patient atteint d'une maladie de",
        "Parkinson est revu",
        "souvent par son médecin.",
    ]
    body = read([["Parkinson", "Suivi", *lines, "Il marche."]]).body
    assert body.splitlines() == ["Suivi", " ".join(lines), "Il marche."]


def test_a_stamp_on_every_page_does_not_hide_a_scan():
    stamp = "Numérisé par la bibliothèque de Bellerive, page"
    with pytest.raises(DataError, match="OCR"):
        read([[f"{stamp} {number}"] for number in range(6)])
