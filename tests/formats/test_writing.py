import csv
import datetime
import io
import json
import zipfile
from contextlib import redirect_stdout

import pytest
import rispy
import xlsxwriter
from Bio import Entrez, Medline
from formats import samples
from formats.samples import INDEXED, MESH, TITLE, indexed, mesh, read, written
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from msgspec.structs import replace
from python_calamine import CalamineWorkbook

from meshwright import formats
from meshwright.document import Concept, Document, Failure, Heading, Qualifier
from meshwright.errors import DataError
from meshwright.formats.fields import prose
from meshwright.formats.source import Details, details_of

FULL = ["jsonl", "nbib", "ris", "xml", "csv", "tsv", "xlsx"]
ADDED = ["Aged", "Wound Healing/*drug effects"]
OURS = ["Aged", "Humans", "Wound Healing/*drug effects"]

FORGERIES = [
    "\nMH  - Forged",
    "\r\nER  - \r\nTY  - JOUR",
    "\u2028",
    "=1+1",
    "'",
    '"',
    ";",
    "]]>",
    " ",
]
texts = st.lists(st.sampled_from(FORGERIES) | st.text(max_size=40), max_size=6).map("".join)
qualifiers = st.builds(
    Qualifier, name=st.sampled_from(["blood", "prevention & control"]), major=st.booleans()
)


@st.composite
def headings(draw):
    name = draw(
        st.sampled_from(["Zinc", "Child, Preschool", "Ca(2+) Mg(2+)-ATPase", "5'-Nucleotidase"])
    )
    chosen = tuple(draw(st.lists(qualifiers, max_size=2, unique_by=lambda each: each.name)))
    major = draw(st.booleans()) or any(each.major for each in chosen)
    return Heading(name=name, major=major, qualifiers=chosen)


documents = st.builds(
    Document,
    id=st.integers(1, 99_999_999).map(str) | st.sampled_from(["a-1", "10.9999/x", "WOS:1"]),
    title=texts,
    abstract=texts,
    journal=st.sampled_from([None, "J Invent"]),
    year=st.none() | st.integers(1800, 2030),
    headings=st.lists(headings(), max_size=3, unique_by=lambda each: each.name).map(tuple),
)


def essentials(document):
    texts = prose(document.title), prose(document.abstract)
    return document.id, *texts, document.journal, document.year, mesh(document)


@pytest.mark.parametrize("format", FULL)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(documents, min_size=1, max_size=3))
def test_round_trip(format, invented):
    given_ = read(written(invented, "jsonl"))
    once = read(written(given_, format))
    assert list(map(essentials, once)) == list(map(essentials, invented))
    assert list(map(essentials, read(written(once, format)))) == list(map(essentials, invented))


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(documents, max_size=3))
def test_bioasq_round_trip(invented):
    results = indexed(read(written(invented, "jsonl")) if invented else [])
    back = read(written(results, "bioasq"))
    assert [(d.id, mesh(d)) for d in back] == [(d.id, [h.id for h in d.headings]) for d in results]


@pytest.mark.parametrize("format", FULL[1:])
@pytest.mark.parametrize("export", INDEXED)
def test_own_headings_stay_unless_replaced(export, format):
    results = indexed(read(INDEXED[export]))
    [added] = read(written(results, format))
    assert (added.id, added.title, mesh(added)) == ("99000001", TITLE, MESH + ADDED)
    assert mesh(read(written(results, format, replace=True))[0]) == OURS
    assert mesh(read(written(indexed([added]), format))[0]) == MESH + ADDED
    again = written(indexed([added], samples.OURS[:1]), format, replace=True)
    assert mesh(read(again)[0]) == ["Aged"]
    assert b"Wound Healing" not in again


@pytest.mark.parametrize("format", FULL[1:])
def test_ours_are_marked_as_automatic(format):
    [document] = read(written(indexed(read(samples.BIBTEX)), format))
    assert (document.indexing_method, mesh(document)) == ("Automated", OURS)


@pytest.mark.parametrize("format", FULL[1:])
def test_authors_and_pages_follow_a_citation(format):
    [document] = read(written(read(INDEXED["xml"]), format))
    expected = Details(("Roe, Jane",), "7", "2", "10-19", "10.9999/zinc")
    assert replace(details_of(document), accession="") == expected


def with_concepts(documents):
    types = (Concept("D016454", "Review", 0.9), Concept("D016449", "Clinical Trial", 0.8))
    substances = (Concept("C999002", "zinc (II) balm", 0.7),)
    return [
        replace(d, publication_types=types, supplementary=substances) for d in indexed(documents)
    ]


@pytest.mark.parametrize("format", FULL[1:])
@pytest.mark.parametrize("export", ["xml", "nbib", "endnote_ris", "csv"])
def test_our_concepts_are_added_once_and_marked(export, format):
    once = written(with_concepts(read(INDEXED[export])), format)
    [document] = read(once)
    assert [each.name for each in document.publication_types] == ["Review", "Clinical Trial"]
    assert mesh(document) == MESH + ADDED
    if format == "nbib":
        assert next(Medline.parse(io.StringIO(once.decode())))["RN"][-1] == "0 (zinc (II) balm)"
    else:
        assert document.supplementary[-1].name == "zinc (II) balm"
    if format != "xlsx":
        assert b"Automatic supplementary" in once or b"Concepts assigned automatically" in once
        assert written(with_concepts([document]), format) == once


@pytest.mark.parametrize("format", FULL[1:])
@pytest.mark.parametrize("export", ["xml", "nbib", "endnote_ris", "csv"])
def test_a_record_that_could_not_be_indexed_stays(export, format):
    [given_] = read(INDEXED[export])
    output = written([Failure(given_.id, "German", given_)], format, replace=True)
    [back] = read(output)
    assert (back.id, back.title, mesh(back)) == (given_.id, TITLE, MESH)
    if format in ("csv", "tsv"):
        assert b"German" in output
        assert b"German" not in written(indexed([back]), format)
    elif format != "xlsx":
        assert output == written([given_], format)


def test_json_holds_only_the_id_and_error_of_a_failure():
    failure = Failure("7", "German", read(samples.NBIB)[0])
    assert json.loads(written([failure], "jsonl")) == {"id": "7", "error": "German"}


def test_ris_keeps_paragraphs():
    text = b"TY  - JOUR\r\nAB  - One.\r\n\r\nTwo.\r\nER  - \r\n\r\n"
    assert written(read(text), "ris") == text


def test_nbib_has_the_doi_where_zotero_looks():
    assert b"AID - 10.9999/zinc [doi]" in written(read(INDEXED["xml"]), "nbib")


def test_nbib_keeps_every_line_and_biopython_reads_it():
    text = written(indexed(read(samples.NBIB)), "nbib").decode()
    new = ("MH  - Aged", "MH  - Wound", "GN  - ")
    assert [
        x for x in text.splitlines() if x and not x.startswith(new)
    ] == samples.NBIB.splitlines()
    [record] = Medline.parse(io.StringIO(text))
    assert record["MH"] == MESH + ADDED


@pytest.mark.parametrize("export", ["endnote_ris", "ovid_ris", "embase_ris", "xml"])
def test_rispy_reads_our_headings_as_keywords(export):
    [record] = rispy.loads(written(indexed(read(samples.EXPORTS[export])), "ris").decode())
    assert set(ADDED) < set(record["keywords"])


def test_ris_keeps_its_fields_and_other_keywords():
    results = indexed(read(samples.ENDNOTE_RIS))
    lines = written(results, "ris").decode().splitlines()
    assert lines[:14] == samples.ENDNOTE_RIS.splitlines()[:-1]
    assert b"KW  - ointments" in written(results, "ris", replace=True)
    ovid = written(read(samples.OVID_RIS * 2), "ris")
    assert ovid.count(b"NL  - J Invent Wounds\r\nUR  - https://example.org/ovid\r\nER  - ") == 2


def test_a_keyword_removed_in_review_stays_removed():
    reviewed = written(indexed(read(samples.EXPORTS["embase_ris"])), "ris")
    assert "Aged" not in mesh(read(reviewed.replace(b"KW  - Aged\r\n", b""))[0])


def test_xml_keeps_every_element():
    def elements(data):
        root = etree.fromstring(data, etree.XMLParser(resolve_entities=False, recover=True))
        return {
            (e.tag, e.text, e.tail, *e.attrib.items()) for e in root.iter() if "mml" not in e.tag
        }

    source = samples.pubmed_xml(samples.ARTICLE.replace("mml:", "")).encode()
    assert elements(source) < elements(written(indexed(read(source)), "xml"))


def test_biopython_reads_our_xml():
    parsed = Entrez.read(io.BytesIO(written(with_concepts(read(samples.NBIB)), "xml")))
    listed = parsed["PubmedArticle"][0]["MedlineCitation"]["MeshHeadingList"]
    assert [each["DescriptorName"] for each in listed][-2:] == ["Aged", "Wound Healing"]


def test_tables_keep_their_columns_and_delimiter():
    first, second = read("TI;Note;Note\nA;x;y\n"), read("Year,Title\n2001,B\n")
    records = [*indexed(first + second, samples.OURS[:1]), Failure("9", "bad")]
    rows = csv.reader(io.StringIO(written(records, "csv").decode("utf-8-sig")), delimiter=";")
    ours = ["Automatic MeSH", "Automatic MeSH IDs", "Automatic MeSH scores"]
    assert list(rows) == [
        ["TI", "Note", "Note", "Year", "ID", *ours, "Reading error"],
        ["A", "x", "y", "", "", "Aged", "D000368", "0.90", ""],
        ["B", "", "", "2001", "", "Aged", "D000368", "0.90", ""],
        ["", "", "", "", "9", "", "", "", "bad"],
    ]


def cells(workbook):
    opened = CalamineWorkbook.from_filelike(io.BytesIO(workbook))
    return opened.get_sheet_by_index(0, load_merged_cells=False).to_python()


def row_of(records, format):
    output = written(records, format)
    text = io.StringIO(output.decode("utf-8-sig", "replace"))
    return dict(zip(*(cells(output) if format == "xlsx" else csv.reader(text)), strict=True))


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_a_table_shows_every_field_of_ris_once(format):
    own = f"ST  - {TITLE}\nDO  - https://doi.org/10.9999/zinc\nDA  - 2019///\nC1  - include\n"
    own += "N1  - <p>Ask Jo</p>\nN1  - Read again\nUR  - https://example.org/1\n"
    own += "VL  - 7\nC7  - 7\nER  -"
    row = row_of(indexed(read(samples.ENDNOTE_RIS.replace("ER  -", own))), format)
    assert [(header, str(cell).removesuffix(".0")) for header, cell in row.items()] == [
        ("ID", "99000001"),
        ("PMID", "99000001"),
        ("Title", TITLE),
        ("Abstract", samples.ABSTRACT),
        ("MeSH", "; ".join(MESH)),
        ("Automatic MeSH", "; ".join(ADDED)),
        ("Authors", "Roe, Jane"),
        ("Year", "2019"),
        ("Journal", "J Invent Wounds"),
        ("Full journal name", "Journal of invented wounds"),
        ("Volume", "7"),
        ("DOI", "10.9999/zinc"),
        ("Accession number", "99000001"),
        ("Automatic MeSH IDs", "D000368; D014945"),
        ("Automatic MeSH scores", "0.90; 0.70"),
        ("Keywords", "ointments"),
        ("Database provider", "NLM"),
        ("Links", "https://example.org/1"),
        ("Notes", "Ask Jo; Read again"),
        ("Reference ID", "1"),
        ("Reference type", "JOUR"),
        ("RIS C1", "include"),
        ("RIS C7", "7"),
    ]


def test_a_table_shows_what_other_exports_know_a_record_by():
    assert row_of(read(samples.NBIB), "csv")["Keywords"] == "ointments"
    assert row_of(read(samples.EXPORTS["cochrane_text"]), "csv")["PMID"] == "99000001"
    assert row_of(read(samples.BIBTEX), "csv")["Accession number"] == "roe 2019"


def test_a_long_note_goes_on_in_the_next_column():
    note = "; ".join(f"Reference {number}" for number in range(3000))
    row = row_of(read(f"TY  - JOUR\nTI  - Zinc\nN1  - {note}\nER  - \n"), "xlsx")
    assert row["Notes"] + row["Notes, part 2"] == note


def test_nbib_wraps_at_spaces_within_88_columns():
    words = ["x" * 81, "y", "z" * 90, "a" * 80, "b", "c"]
    lines = written([Document("1", " ".join(words))], "nbib").decode().splitlines()
    assert [line[6:] for line in lines[2:-1]] == [*words[:3], f"{words[3]} b", "c"]


def test_a_notebook_s_standard_output_takes_text():
    with redirect_stdout(io.StringIO()) as shown:
        formats.write([Document("1", "β")])
    assert json.loads(shown.getvalue())["title"] == "β"


def test_workbooks_keep_the_types_of_cells():
    rows = [
        ["Title", "Seen", "Dose", "Code", "Kept"],
        ["A", datetime.date(2020, 1, 2), -1.5, "007", True],
    ]
    with xlsxwriter.Workbook(stream := io.BytesIO(), {"default_date_format": "d/m/yy"}) as book:
        book.add_worksheet("Read me").write(0, 0, "See the next sheet")
        sheet = book.add_worksheet()
        for number, row in enumerate(rows, 2):
            sheet.write_row(number, 0, row)
    assert cells(written(read(stream.getvalue()), "xlsx")) == rows


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "'=1", "<r><f>1</f></r>", "{=1}"]
)
def test_cells_stay_text(text):
    workbook = written([Document("1", text)], "xlsx")
    assert cells(workbook)[1][2] == text
    assert b"<f>" not in zipfile.ZipFile(io.BytesIO(workbook)).read("xl/worksheets/sheet1.xml")
    table = written([Document("1", text)], "csv")
    assert list(csv.reader(table.decode().splitlines()))[1][2][0] not in "=+-@"
    assert read(table)[0].title == text


def test_text_too_long_for_a_cell_is_not_cut():
    with pytest.raises(DataError, match="write CSV instead"):
        written([Document("1", body="x" * 40_000)], "xlsx")


@pytest.mark.parametrize("format", ["nbib", "ris", "table"])
def test_no_field_forges_a_line(format):
    forged = "x\nER  - \rPMID- 2\u2028MH  - Forged\x85\x1b[2J"
    document = Document(forged, forged, forged, journal=forged)
    text = written(indexed([document], (Heading(forged, forged),)), format).decode()
    starts = [line[:6] for line in text.splitlines()]
    assert max(starts.count("ER  - "), starts.count("PMID- "), starts.count("MH  - ")) <= 1
    assert "\x1b" not in text


def test_json_lines_of_results_hold_only_our_headings():
    line = json.loads(written(indexed(read(samples.NBIB)), "jsonl"))
    assert line.keys() == {"id", "headings"}
    assert [each["name"] for each in line["headings"]] == ["Aged", "Humans", "Wound Healing"]


def test_table():
    assert written([*indexed([Document("7", "Zinc")]), Failure("8", "bad")], "table").decode() == (
        "7  Zinc\n  0.90  D000368     Aged\n  0.80  D006801     Humans\n"
        "  0.70  D014945     Wound Healing/*drug effects\n\n8\n  error: bad\n"
    )


def test_ris_tags_do_not_widen_a_table_without_end():
    ris = "".join(f"TY  - JOUR\nTI  - Zinc\nX{n:03}  - kept\nER  - \n" for n in range(900))
    header, *rows = written(read(ris), "csv").decode().splitlines()
    assert header.count("RIS ") == 201
    assert all("kept" in row for row in rows) and rows[-1].endswith("X899: kept")


def test_an_abstract_in_several_ris_fields_stands_once_in_a_table():
    ris = "TY  - JOUR\nTI  - Zinc\nAB  - It was tried.\nAB  - It heals.\nER  - \n"
    assert written(read(ris), "csv").count(b"It heals.") == 1
