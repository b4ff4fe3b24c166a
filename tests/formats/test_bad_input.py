import gzip
import io
import zipfile

import pytest
import xlsxwriter
from formats import samples
from formats.samples import ARTICLE, EXPORTS, pubmed_xml, read, written
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from meshwright.document import Document, Failure
from meshwright.errors import DataError
from meshwright.formats import limits

WORKBOOK = written([Document("1", "Zinc")], "xlsx")


def zipped(name, content):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return stream.getvalue()


def far_flung():
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "Title")
        sheet.write("XFD1048576", "x")
    return stream.getvalue()


REFUSED = {
    "empty": (b" \n", "is empty"),
    "binary": (bytes(range(256)) * 9, "binary"),
    "other xml": ("<?xml version='1.0'?><rss></rss>", "<rss> is neither"),
    "word": (zipped("word/document.xml", "x"), "word processor"),
    "scan": (samples.pdf(), "OCR"),
    "no text column": (
        "Ref,Dose\n1,5\n2,6\n",
        "line 1: no column of text among Ref, Dose.*--column",
    ),
    "abstract text": ("1. J Invent.\n\nPMID: 1\n\n2. J Invent.\n\nPMID: 2\n", "Format: PubMed"),
    "pmid list": ("99000001\n99000002\n", "PMIDs but no text"),
    "refworks": ("RT Journal Article\nT1 Zinc\nAB It heals.\n", "as RIS"),
    "scopus text": ("Scopus\nEXPORT DATE: 2 May 2020\n\nRoe J.\nZinc\n", "as RIS"),
    "joined encodings": ("Title\né\n".encode() + b"\xe9 \n", "line 3: holds another encoding"),
    "fenced": ('```json\n{"title": "T"}\n```', "code fence"),
    "cut xml": (pubmed_xml(ARTICLE, ARTICLE)[:-500], "record 2: .*truncated"),
    "xml cut between records": (pubmed_xml(ARTICLE)[:-20], "truncated"),
    "cut jats": (samples.JATS[:-30], "truncated"),
    "cut gzip": (gzip.compress(samples.NBIB.encode())[:-9], "truncated"),
    "cut nbib": (samples.NBIB[:-70], "line 1: .*truncated"),
    "cut ris": (samples.ENDNOTE_RIS + samples.ENDNOTE_RIS[:90], "line 16: .*truncated"),
    "cut bibtex": (samples.BIBTEX[:-60], "line 2: .*truncated"),
    "cut quote": (samples.CSV[:-5], "line 2: .*truncated"),
    "cut row": ("PMID,Title,Year\n1,A,2000\n2,B", "line 3: .*truncated"),
    "cut json": (EXPORTS["europe_pmc"][:-40], "record 1: .*truncated"),
    "json cut between records": ('{"articles": [{"title": "A"},\n', "truncated"),
    "cut json lines": ('{"title": "A"}\n{"title": "B', "line 2: .*truncated"),
    "cut workbook": (WORKBOOK[:-100], "truncated"),
    "cut pdf": (samples.pdf("Zinc")[:100], "truncated"),
    "deep page": ("<html><body>" + "<div>" * 3000 + "Zinc", "nested"),
    "sparse sheet": (far_flung(), "spans more than"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_one_line_names_the_file_and_the_cause(case):
    data, cause = REFUSED[case]
    with pytest.raises(DataError, match=f"^given.bin.*{cause}") as refusal:
        read(data, "given.bin")
    assert "\n" not in str(refusal.value)


GOOD = '{"pmid": "1", "title": "A"}'
ONE_BAD = {
    "ampersand": pubmed_xml(ARTICLE, ARTICLE.replace("&amp;", "&"), ARTICLE),
    "no end tag": pubmed_xml(ARTICLE, ARTICLE[:-300], ARTICLE),
    "no start tag": pubmed_xml(ARTICLE, ARTICLE[15:], ARTICLE),
    "deep xml": pubmed_xml(ARTICLE, ARTICLE.replace("heal", "<i>" * 999 + "</i>" * 999), ARTICLE),
    "json lines": f'{GOOD}\n{{"pmid": "2", "title": \n{GOOD}\n',
    "wrong type": f'{GOOD}\n{{"id": "2", "title": {{}}}}\n{GOOD}\n',
    "not an object": f"{GOOD}\n7\n{GOOD}\n",
    "deep json": f'{GOOD}\n{{"title": {"[" * 99_999}}}\n{GOOD}\n',
    "bioasq": f'{{"articles": [{GOOD}, {{"pmid": "2", "title": "a"b"}}, {GOOD}]}}',
    "bibtex": "@a{1,title={A}}\n@a{2,title={B}\n@a{3,title={C}}\n",
    "extra cell": "PMID,Title\n1,A\n2,B,b\n3,C\n",
    "open quote": 'PMID,Title,Year\n1,A,2000\n2,"B,b,2000\n3,C,2000\n',
}


@pytest.mark.parametrize("case", ONE_BAD)
def test_a_bad_record_costs_no_other(case):
    first, bad, last = read(ONE_BAD[case], "given.bin")
    assert first.title and last.title
    assert isinstance(bad, Failure)
    assert bad.id and bad.error.startswith("given.bin, ")


def test_a_bad_last_record_is_no_truncation():
    _, bad = read(f'{{"articles": [{GOOD}, {{"pmid": "2", "title": oops}}]}}')
    assert bad.id == "2"


def test_a_late_stray_byte_fails_its_own_record():
    *good, bad = read(("Title\n" + f"{'é' * 1000}\n" * 600).encode() + b"\xe9\n", "a.csv")
    assert {each.title for each in good} == {"é" * 1000}
    assert "save the file as UTF-8" in bad.error


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_joined_encodings_are_never_garbled(export, encodings):
    text = EXPORTS[export].replace('\\"o', "ö").replace("\\u00f6", "ö") + "\n"
    with pytest.raises(DataError, match=r"line \d+: .*another encoding.*separate files"):
        read(b"".join(text.encode(each) for each in encodings))


def test_utf_8_far_into_a_windows_1252_file():
    data = ("Title\n" + f"{'Santé ' * 200}\n" * 1200).encode("cp1252") + "TGF-β\n".encode()
    with pytest.raises(DataError, match=r"line 2: .* UTF-8 of line 1202;"):
        read(data, "a.csv")


@pytest.mark.parametrize(("format", "export"), [("ris", "endnote_ris"), ("nbib", "nbib")])
def test_a_record_with_stray_bytes_is_given_back(format, export):
    text = written(read(EXPORTS[export]), format).decode()
    stray = text.encode("cp1252")
    _, bad = read(text.encode() + b"\n" * limits.MB + stray)
    assert "another encoding" in bad.error
    assert written([bad], format) == stray


def test_malformed_xml_is_kept_in_a_comment():
    bad = ARTICLE.replace("To heal", "To --> heal\x01 & -")
    output = written(read(pubmed_xml(ARTICLE, bad, ARTICLE)), "xml")
    first, kept, last = etree.fromstring(output)
    assert first.tag == last.tag == "PubmedArticle"
    assert bad.replace("-->", "-&#45;>").replace("\x01", "&#1;") in kept.text
    assert len(read(output)) == 2


@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx"])
@pytest.mark.parametrize("title", ["B", '"B'])
def test_a_bad_row_keeps_its_cells(title, format):
    records = read(f"PMID,Title,Year\n1,A,2000\n2,{title},b,2000\n3,C,2000\n")
    _, bad, _ = read(written(read(written(records, format)), format))
    assert bad.error == records[1].error
    assert list(bad.original.record.cells[:3]) == ["2", title, "b,2000"]


@pytest.mark.parametrize("body", [pubmed_xml(ARTICLE), samples.JATS])
def test_entities_are_neither_loaded_nor_expanded(body, tmp_path):
    (tmp_path / "private").write_text("private")
    (tmp_path / "own.dtd").write_text('<!ENTITY defined "private">')
    laughs = "".join(f'<!ENTITY a{n} "{f"&a{n - 1};" * 10}">' for n in range(1, 10))
    prolog = (
        f'<!DOCTYPE x SYSTEM "{tmp_path}/own.dtd" [<!ENTITY file SYSTEM "{tmp_path}/private">'
        f'<!ENTITY a0 "ha">{laughs}]>'
    )
    assert read(prolog + body)[0].title == samples.TITLE
    for entity in ("&file;", "&defined;", "&a9;"):
        [record] = read(prolog + body.replace("heal", entity))
        assert "not defined" in record.error


@pytest.mark.parametrize(
    "opening",
    [
        *("", "<PubmedArticleSet><PubmedArticle>", '{"articles": [{"title": "', "<html>"),
        *("PMID- 1\nAB  - ", "TY  - JOUR\nAB  - ", "@article{a,title={", 'PMID,Title\n1,"'),
    ],
)
@pytest.mark.parametrize("filling", ["word ", "word\n"])
def test_oversized_records(opening, filling, monkeypatch):
    monkeypatch.setattr(limits, "RECORD", 5000)
    with pytest.raises(DataError, match="longer than the limit"):
        read(opening + filling * 2000)


def test_inflation():
    with pytest.raises(DataError, match="unpacks to more than"):
        read(gzip.compress(b"PMID- 1\n" + b" " * 9 * limits.MB))
    with pytest.raises(DataError, match="unpacks to more than"):
        read(zipped("xl/workbook.xml", " " * 9 * limits.MB))


def test_bibtex_strings_do_not_multiply():
    strings = "".join(f"@string{{a{n + 1} = a{n} # a{n} # a{n}}}\n" for n in range(40))
    assert any("expand to over" in each.error for each in read(strings))


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.sampled_from(sorted(EXPORTS)), st.data())
def test_damage_gives_only_clean_errors(export, data):
    content = bytearray(EXPORTS[export].encode())
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(content)))
        content[at : at + data.draw(st.integers(0, 30))] = data.draw(st.binary(max_size=3))
    try:
        records = read(bytes(content))
    except DataError as error:
        assert str(error).startswith("upload")
    else:
        assert written(records, "jsonl").count(b"\n") == len(records)
        for format in ("nbib", "ris", "xml", "csv"):
            assert written(records, format) is not None
