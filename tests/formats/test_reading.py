import gzip
import io
import json
from itertools import product
from pathlib import Path

import pytest
import xlsxwriter
from formats import samples
from formats.samples import ABSTRACT, ARTICLE, EXPORTS, INDEXED, MESH, TITLE, mesh, pubmed_xml, read

from meshwright import formats
from meshwright.document import Concept, Deletion, Heading, Translation
from meshwright.formats.plain import as_document

SHARED = Path(__file__).parents[3] / "shared/data/formats/documents"
SAVED = {
    "utf-8": str.encode,
    "bom-crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "cp1252": lambda text: text.encode("cp1252"),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "blank-lines": lambda text: f"\n\n{text}\n\n".encode(),
}


@pytest.mark.parametrize(("export", "saved"), list(product(EXPORTS, SAVED)))
def test_every_export_gives_the_same_citation(export, saved):
    [document] = read(SAVED[saved](EXPORTS[export]))
    assert (document.id, document.pmid, document.year) == ("99000001", 99000001, 2019)
    assert (document.title, document.abstract) == (TITLE, ABSTRACT)
    assert mesh(document) == (MESH if export in INDEXED else [])


@pytest.mark.parametrize("export", sorted(EXPORTS.keys() - {"wos_text", "ovid_fields"}))
def test_joined_files_give_every_record(export):
    assert [each.title for each in read(f"{EXPORTS[export]}\n" * 3)] == [TITLE] * 3


def test_pubmed_xml_fields():
    [document] = read(pubmed_xml(ARTICLE))
    assert (document.journal, document.journal_title) == (
        "J Invent Wounds",
        "Journal of invented wounds",
    )
    assert (document.version, document.indexing_method) == (2, "Curated")
    assert document.translations == {
        "fr": Translation("Zinc et ulcères de jambe.", "Ils ont guéri.")
    }
    assert document.publication_types == (Concept("D016454", "Review"),)
    assert document.supplementary == (Concept("C999001", "zincamide"),)
    assert document.headings[0] == Heading("D006801", "Humans", major=False, qualifiers=())
    assert document.headings[2].major


def test_only_a_french_vernacular_title_is_a_translation():
    german = samples.NBIB.replace("LA  - fre", "LA  - ger")
    assert read(samples.NBIB)[0].translations["fr"].title == "Zinc et ulcères de jambe."
    assert read(german)[0].translations is None
    assert read(german.replace(TITLE, "[Not Available]."))[0].title == "Zinc et ulcères de jambe."


def test_deletions_reach_training_only(tmp_path):
    path = tmp_path / "update.xml"
    deleted = '<DeleteCitation><PMID Version="1">7</PMID><PMID>8</PMID></DeleteCitation>'
    path.write_text(pubmed_xml(ARTICLE, deleted), encoding="utf-8")
    document, *deletions = formats.read_changes(path)
    assert deletions == [Deletion("7"), Deletion("8")]
    assert document.source is None
    assert len(list(formats.read(path))) == 1


def test_comments_and_cdata_hide_no_record():
    quoting = ARTICLE.replace("To heal", "<![CDATA[</PubmedArticle> &]]>")
    [document] = read(pubmed_xml(f"<!-- {ARTICLE} -->", quoting))
    assert document.abstract.startswith("AIM: </PubmedArticle> & ulcers")


@pytest.mark.parametrize("export", ["xml", "bioasq"])
def test_records_across_block_boundaries(export):
    ids = [str(number) for number in range(1, 1500)]
    if export == "xml":
        text = pubmed_xml(*(ARTICLE.replace("99000001", id_) + "<!-- é -->" for id_ in ids))
    else:
        text = json.dumps({"articles": [{"pmid": id_, "title": "é" * 200} for id_ in ids]})
    assert [document.id for document in read(text)] == ids


def test_names_alone_leave_stars_and_qualifiers_unknown():
    [document] = read('{"articles": [{"pmid": 5, "title": "T", "meshMajor": ["Humans"]}]}')
    assert document.headings == (Heading(name="Humans"),)


def test_json_lines_keep_unknown_apart_from_none():
    line = {"id": "a", "title": "T", "abstract": "", "supplementary": []}
    line["headings"] = [{"id": "D1", "qualifiers": []}, {"id": "D2", "major": False}]
    for text in (json.dumps(line), json.dumps({**line, "content": {"data": [{}]}})):
        [document] = read(text)
        assert formats.to_json(document) == line
        assert document.pmid is None


@pytest.mark.parametrize(
    "title",
    [
        "La «\xa0santé\xa0»",
        "EFFICACITÉ\xa0: à voir",
        "Santé",
        "1,200 Å² at 2 Å\xa0± 0.1",
        "„Café“",
    ],
)
def test_windows_1252_that_resembles_utf_8(title):
    assert read(title.encode("cp1252"))[0].title == title.replace("\xa0", " ")


def test_greek_letters_do_not_change_the_encoding():
    assert read("TGF-β1 and IL-1β")[0].title == "TGF-β1 and IL-1β"


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|"])
def test_delimiters_and_rows_above_the_header(delimiter):
    rows = [
        ["My search"],
        [],
        [" pmid", "TITRE", "Résumé "],
        ["7", "T", '"a,b;\n""c"""'],
        ["", "", ""],
    ]
    [document] = read("".join(delimiter.join(row) + "\n" for row in rows))
    assert (document.id, document.title, document.abstract) == ("7", "T", 'a,b; "c"')


@pytest.mark.parametrize("cell", ["99000301.0", "99,000,301", "9.9000301E+07", "PMID: 99000301"])
def test_pmids_as_spreadsheets_show_them(cell):
    assert read(f"PMID;Title\n{cell};T\n")[0].pmid == 99000301


@pytest.mark.parametrize("cell", ["2019.0", "2,019", "2\xa0019", "2.019E+03", "２０１９"])
def test_years_as_spreadsheets_show_them(cell):
    assert read(f"Year;Title\n{cell};T\n")[0].year == 2019


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_embase_s_rows_saved_again_by_a_spreadsheet(delimiter):
    rows = [["TITLE", "Zinc", ""], ["AUTHOR NAMES", "Roe J.", "Doe A."], ["MEDLINE PMID", "7", ""]]
    documents = read("".join(delimiter.join(row) + "\n" for row in rows * 2))
    assert [(each.pmid, each.title) for each in documents] == [(7, "Zinc")] * 2


def test_a_row_number_or_a_rounded_number_is_no_pmid():
    assert read("ID,Title\n7,T\n")[0].pmid is None
    assert read("PMID,Title\n9.9E+07,T\n")[0].pmid is None


def test_named_columns_outrank_known_ones():
    [document] = read("Ref,Title,Story\nr1,T,S\n", columns={"id": "ref", "abstract": "Story"})
    assert (document.id, document.title, document.abstract) == ("r1", "T", "S")


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_a_header_is_offered_although_no_column_is_known(format):
    rows = [["My export"], ["Ref", "Story"], ["1", "Zinc"]]
    data = "".join(";".join(row) + "\n" for row in rows).encode()
    if format == "xlsx":
        with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        data = stream.getvalue()
    assert formats.table_layout(data, f"a.{format}")[:2] == (("Ref", "Story"), {})
    assert formats.table_layout(samples.NBIB.encode(), "a.nbib") is None


def test_one_column_keeps_its_commas():
    assert [d.title for d in read("Title\nFalls, again\nZinc\n", "a.csv")] == [
        "Falls, again",
        "Zinc",
    ]


def test_web_of_science_quotation_marks_are_text():
    text = 'PT\tTI\tAB\nJ\t"Silent" strokes\t"Open\nJ\tB\tA 5 inch"\nJ\tC\tD\n'
    found = [(each.title, each.abstract) for each in read(text)]
    assert found == [('"Silent" strokes', '"Open'), ("B", 'A 5 inch"'), ("C", "D")]


def test_web_of_science_keywords_are_no_id():
    assert read("PT\tTI\tID\tUT\nJ\tT\tRISK; ZINC\tWOS:1\n")[0].id == "WOS:1"


def test_a_table_typed_by_hand():
    assert read('pmid, title, year\n7, "A, B", 2001\n')[0].title == "A, B"


def test_a_cell_may_quote_a_record():
    assert [d.id for d in read(f'ID,Title,Note\na,T,"\n{samples.NBIB}"\n')] == ["a"]


@pytest.mark.parametrize("table", ["Title,Year\n{},2001\n", "Title\n{}\n"])
@pytest.mark.parametrize("title", ["TY  - JOUR", "PMID- 7"])
def test_a_row_may_start_like_a_record(table, title):
    assert [d.title for d in read(table.format(title), "a.csv")] == [" ".join(title.split())]


def test_a_search_above_records_is_no_header():
    search = "1 zinc.ti,ab,mh,kw\n2 iron.ti,ab,mh,kw\n\n"
    assert [d.title for d in read(search + samples.OVID_RIS, "a.csv")] == [TITLE]


def test_rules_and_fences_are_no_rows():
    assert [d.id for d in read("```\nID|Title\n---|:--\na|T\n```\n")] == ["a"]


@pytest.mark.parametrize(
    ("line", "pmid"),
    [
        ("N1  - Journal Subset: Nursing. NLM UID: 9900001.", None),
        ("N1  - Journal Subset: Nursing. NLM UID: 9900001. PMID: NLM7.", 7),
        ("UR  - https://example.org/login.aspx?direct=true&db=cmedm&AN=7&site=ehost", 7),
        ("UR  - https://example.org/login.aspx?direct=true&db=cin20&AN=7&site=ehost", None),
    ],
)
def test_ebsco_records(line, pmid):
    [document] = read(
        f"TY  - JOUR\nAB  - Zinc heals. [ABSTRACT FROM AUTHOR]\n{line}\nAB  - Copyright of Wounds "
        "is ours. Do not e-mail it. (Copyright applies to all Abstracts.)\nER  - \n"
    )
    assert (document.pmid, document.abstract) == (pmid, "Zinc heals.")


def test_emtree_terms_are_not_mesh():
    [document] = read(samples.OVID_TAGS.replace("Ovid MEDLINE(R)", "Embase"))
    assert (document.title, document.pmid, document.headings) == (TITLE, None, None)


def test_an_empty_remark_of_ovid():
    assert read(samples.OVID_FIELDS.replace("[Review] [12 refs]", "[]"))[0].title == TITLE


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"Fran\c cois and M\'eni\` ere, 5\% \& up", "François and Ménière, 5% & up"),
        (
            r"a {long \emph{nested group}} of $\alpha + b$ cells",
            "a long nested group of α + b cells",
        ),
        (r"\textbf {Aim}: 3--5 \{sets\}", "Aim: 3–5 {sets}"),
    ],
)
def test_latex_across_spaces(latex, text):
    assert read(f"@article{{a,title={{{latex}}}}}")[0].title == text


def test_cochrane_hyphens():
    [document] = read("TY  -  JOUR\nKW  -  Humans\nKW  -  COVID\u201019\nER  -  \n")
    assert mesh(document) == ["Humans", "COVID-19"]


def test_cochrane_keywords():
    [document] = read(
        "TY  - JOUR\nC3  - PUBMED 7,EMBASE 8\nKW  - Humans; Zinc [blood, *urine]\nER  -"
    )
    assert (document.pmid, mesh(document)) == (7, ["Humans", "Zinc/blood/*urine"])


@pytest.mark.parametrize(
    ("keywords", "headings"),
    [
        ("*leg ulcer /drug therapy; Adult; Human", []),
        ("Adult; Article; Controlled study; Human; Humans", []),
        ("Animals; Zinc [*therapeutic use]", ["Animals", "Zinc/*therapeutic use"]),
    ],
)
def test_cochrane_s_emtree_terms_are_not_mesh(keywords, headings):
    assert mesh(read(f"TY  -  JOUR\nTI  -  Zinc\nKW  -  {keywords}\nER  -")[0]) == headings


def test_tags_retyped_by_a_web_page():
    assert read(samples.NBIB.replace("AB  - ", "AB\xa0\xa0– "))[0].abstract == ABSTRACT


@pytest.mark.parametrize(
    ("text", "title", "abstract"),
    [
        ("Zinc for ulcers", "Zinc for ulcers", ""),
        ("Zinc, iron\n\nWe gave both,\nthen waited.", "Zinc, iron", "We gave both, then waited."),
        ("Zinc for ulcers\nWe gave it.", "Zinc for ulcers", "We gave it."),
        ("We gave zinc to\nsixty people.", "", "We gave zinc to sixty people."),
        ("Abstract\nWe gave it, twice.", "Abstract", "We gave it, twice."),
        (
            "Zinc\nWe noted author, year, title, dose\nand age.",
            "Zinc",
            "We noted author, year, title, dose and age.",
        ),
        ("[Zinc for ulcers].", "[Zinc for ulcers].", ""),
    ],
)
def test_plain_text(text, title, abstract):
    [document] = read(text, "notes.txt")
    assert (document.id, document.title, document.abstract) == ("notes.txt", title, abstract)


def test_a_first_line_of_control_characters():
    assert as_document("\x01\nZinc heals.").abstract == "Zinc heals."


def test_long_text_is_a_body():
    document = as_document("Zinc\n\n" + "word " * 3000)
    assert (document.title, document.abstract, len(document.body)) == ("Zinc", "", 14999)


def test_jats_body_leaves_references_out():
    [first, second] = read(f"<pmc-articleset>{samples.JATS * 2}</pmc-articleset>")
    assert first.body == second.body == "Methods\nWe gave zinc."


def test_web_page_without_its_furniture():
    [document] = read(
        "<!DOCTYPE html><title>Site</title>"
        "<meta name=DC.Subject scheme=MeSH content='Asthma; Child'>"
        "<nav>Menu</nav><script>x</script><h1>L&rsquo;asthme</h1><p>Il se <b>s</b>oigne"
        "<ul><li>Toux<li>Gêne&#1;</ul><footer>Contact</footer>"
    )
    assert (document.title, document.abstract) == ("L’asthme", "Il se soigne Toux Gêne")
    assert mesh(document) == ["Asthma", "Child"]


def test_pdf():
    [document] = read(samples.pdf("Le diabète", "Il se traite par insu-", "line chez l'enfant."))
    assert document.title == "Le diabète"
    assert document.abstract == "Il se traite par insuline chez l'enfant."


@pytest.mark.parametrize(
    "text",
    [
        "Zinc, iron\t<{0}D015032> <{0}D007501>\n",
        'text,subject_uris\n"Zinc, iron",<{0}D015032> {0}D007501\n',
        '{{"text": "Zinc, iron", "subjects": [{{"uri": "{0}D015032"}}, {{"uri": "{0}D007501"}}]}}',
    ],
)
def test_annif_uris_give_mesh_ids(text):
    [document] = read(text.format("http://id.nlm.nih.gov/mesh/2024/"))
    assert document.title == "Zinc, iron"
    assert document.headings == (Heading("D015032"), Heading("D007501"))


def test_annif_folder(tmp_path):
    (tmp_path / "deep").mkdir()
    files = {
        "a.txt": "Zinc",
        "a.tsv": "<http://id.nlm.nih.gov/mesh/D015032>\tZinc\n",
        "b.txt": "Iron",
        "b.key": "Iron\nHumans\n",
        "deep/c.txt": "Salt",
        "deep/c.tsv": "Title\tYear\nSugar\t2001\n",
        ".DS_Store": "\0",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    found = [(each.title, mesh(each)) for each in formats.read(tmp_path)]
    assert found == [
        ("Zinc", ["D015032"]),
        ("Iron", ["Iron", "Humans"]),
        ("Sugar", []),
        ("Salt", []),
    ]


def test_python_values():
    records = list(formats.as_records(["Zinc", {"PMID": 7, "Title": "Iron"}, None, 4, {"x": 1}]))
    assert [each.id for each in records] == ["record-1", "7", "record-3", "record-4", "record-5"]
    assert [getattr(each, "title", None) for each in records] == ["Zinc", "Iron", "", None, None]
    assert [each.title for each in formats.as_records("Zinc")] == ["Zinc"]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames(library):
    columns = {"PMID": [7, None], "Title": ["A", "B"], "Abstract": [None, "C"], "Note": ["x", "y"]}
    frame = pytest.importorskip(library).DataFrame(columns | {"MeSH": [["Humans"], None]})
    first, second = formats.as_records(frame)
    assert (first.id, first.abstract, mesh(first)) == ("7", "", ["Humans"])
    assert (second.id, second.abstract, second.headings) == ("record-2", "C", None)
    lines = samples.written([first, second], "csv").decode("utf-8-sig").splitlines()
    assert lines == ["PMID,Title,Abstract,Note,MeSH", "7,A,,x,['Humans']", ",B,C,y,"]


@pytest.mark.filterwarnings("error")
def test_a_lazy_frame():
    frame = pytest.importorskip("polars").LazyFrame({"title": ["Zinc"]})
    assert [each.title for each in formats.as_records(frame)] == ["Zinc"]


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the development data")
def test_real_exports():
    for name, expected in json.loads((SHARED / "expected.json").read_bytes()).items():
        documents = list(formats.read(SHARED / name))
        assert len(documents) == expected["records"], name
        for check in expected["checks"]:
            document = documents[check["index"]]
            found = {"id": document.id, "year": document.year, "headings": len(mesh(document))}
            assert all(check.get(key, value) == value for key, value in found.items()), name
            assert check.get("title_has", "") in " ".join(document.title.split()), name
            assert check.get("abstract_has", "") in " ".join(document.abstract.split()), name


@pytest.mark.parametrize("extra", ["", ', "other": 1'])
def test_a_row_number_is_no_pmid(extra):
    lines = (f'{{"id": "{id_}", "title": "T"{extra}}}\n' for id_ in (7, 99000001))
    assert [each.pmid for each in read("".join(lines))] == [None, 99000001]


@pytest.mark.parametrize(
    ("other", "named"), [("%", "#"), ("Note", "Note+"), ("Note", "Please " * 40 + "describe")]
)
def test_a_named_column_is_the_one_spelled_so(other, named):
    [document] = read(f"Title,{other},{named}\nZinc,12,It heals.\n", columns={"abstract": named})
    assert document.abstract == "It heals."


@pytest.mark.parametrize(
    "opening", ['We sought "gout" AND "diet",', "We sought\xa0gout  and diet,", "Sur la goutte ,"]
)
def test_prose_that_lists_field_names_is_no_table(opening):
    text = f"Gout\n\n{opening} and noted the country, author, journal, year, and funder of each.\n"
    [document] = read(text, "report.txt")
    assert document.title == "Gout" and document.abstract.endswith("funder of each.")
