import json

import pytest
from server.serving import (
    ABSTRACT,
    RIS,
    TITLE,
    change,
    chosen,
    decide,
    exported,
    qualifiable,
    upload,
)

from meshwright.errors import DataError
from meshwright.formats import WRITERS, read_bytes
from meshwright.mesh.check_tags import HUMANS
from meshwright.server import limits
from meshwright.server.review import batches


@pytest.fixture
def batch(client):
    return upload(client)


@pytest.fixture
def record(batch):
    return f"{batch}/records/1"


def ids(line):
    return {heading["id"] for heading in line["headings"]}


def test_a_review_starts_from_what_index_gives(client, indexer, batch, record):
    expected = [
        {heading.id for heading in result.headings}
        for result in indexer.index(read_bytes(RIS, "search.ris"))
    ]
    assert expected[0]
    assert chosen(client.get(record).json()) == expected[0]
    assert [ids(line) for line in exported(client, batch)] == expected


def test_verdicts_outrank_the_cut_off(client, record):
    rows = [row for row in client.get(record).json()["rows"] if row["kind"] == "heading"]
    best, worst = rows[0]["id"], rows[-1]["id"]
    decide(client, record, best, "rejected")
    decide(client, record, worst)
    certain = {row["id"] for row in rows[1:] if row["score"] == 1}
    assert chosen(change(client, record, type="cut", threshold=1)) == {worst} | certain
    assert chosen(change(client, record, type="cut", threshold=0)) == {r["id"] for r in rows[1:]}


def test_a_withdrawn_verdict_leaves_no_trace(client, record):
    rows = client.get(record).json()["rows"]
    decide(client, record, rows[0]["id"], "rejected")
    assert change(client, record, type="withdraw", id=rows[0]["id"])["rows"] == rows


def test_undo_retraces_every_step(client, indexer, record):
    sheets = [client.get(record).json()]
    heading, allowed, _ = qualifiable(indexer.thesaurus)
    sheets.append(decide(client, record, heading.id, qualifiers=[{"id": allowed[0].id}]))
    sheets.append(decide(client, record, heading.id, "rejected"))
    sheets.append(change(client, record, type="cut", threshold=0.9))
    assert change(client, record, type="confirm")["batch"]["confirmed"] == 1
    for earlier in [*reversed(sheets), sheets[0]]:
        assert client.post(f"{record}/undo").json() == earlier


def test_mesh_s_rules_hold(client, indexer, record):
    heading, _, refused = qualifiable(indexer.thesaurus)
    for fields, cause in [
        ({"id": heading.id, "qualifiers": [{"id": refused[0].id}]}, "does not allow"),
        ({"id": HUMANS, "major": True}, "never a major topic"),
        ({"id": "D999999999"}, "not a heading"),
    ]:
        body = {"type": "decide", "verdict": "accepted", **fields}
        response = client.post(f"{record}/changes", json=body)
        assert response.status_code == 422
        assert cause in response.json()["detail"]
    assert client.get(record).json()["changes"] == 0


def test_the_list_shows_progress(client, batch, record):
    change(client, record, type="confirm")
    change(client, f"{batch}/records/2", type="confirm")
    change(client, f"{batch}/records/2", type="confirm", confirmed=False)
    statuses = [summary["status"] for summary in client.get(f"{batch}/records").json()]
    assert statuses == ["confirmed", "started", "new"]
    methods = [line["indexing_method"] for line in exported(client, batch)]
    assert methods == ["Curated", "Curated", "Automated"]
    assert len(exported(client, batch, only_reviewed=True)) == 2


@pytest.mark.parametrize("format", WRITERS)
def test_every_format_carries_the_decisions(client, indexer, batch, record, format):
    before = chosen(client.get(record).json())
    added, allowed, _ = qualifiable(indexer.thesaurus, before)
    decide(client, record, min(before), "rejected")
    decide(client, record, added.id, qualifiers=[{"id": allowed[0].id, "major": True}])
    response = client.get(f"{batch}/export", params={"format": format, "only_reviewed": True})
    assert response.headers["content-disposition"].endswith(f"reviewed{WRITERS[format].extension}")
    if format in ("table", "html", "mti"):
        assert added.name in response.text
        return
    [document] = read_bytes(response.content, "export")
    thesaurus = indexer.thesaurus
    headings = {thesaurus.ids[thesaurus.find(h.id, h.name)]: h for h in document.headings}
    assert set(headings) == before - {min(before)} | {added.id}
    if format != "bioasq":  # a submission holds ids alone
        assert (document.title, document.abstract) == (TITLE, ABSTRACT)
        [qualifier] = headings[added.id].qualifiers
        assert (qualifier.name, qualifier.major) == (allowed[0].name, True)


@pytest.mark.parametrize("format", ["nbib", "ris", "xml", "csv"])
def test_only_untouched_records_are_marked_as_automatic(client, batch, record, format):
    change(client, record, type="confirm")
    client.get(f"{batch}/records/2")
    content = client.get(f"{batch}/export", params={"format": format}).content
    methods = [document.indexing_method for document in read_bytes(content, "export")]
    assert [method == "Automated" for method in methods] == [False, True, True]


def test_an_export_keeps_the_fields_that_we_do_not_read(client, batch):
    assert "Tremblay-Ito, Noé" in client.get(f"{batch}/export", params={"format": "ris"}).text


@pytest.mark.parametrize("format", ["nbib", "jsonl"])
def test_a_record_s_own_headings_stay_until_rejected(client, indexer, format):
    own, _, _ = qualifiable(indexer.thesaurus)
    medline = f"PMID- 12\nTI  - {TITLE}\nMH  - {own.name}\nMH  - Retired Heading\n"
    batch = upload(client, medline.encode(), "own.nbib")
    record = f"{batch}/records/1"

    def names():
        response = client.get(f"{batch}/export", params={"format": format})
        [document] = read_bytes(response.content, "export")
        return sorted(heading.name for heading in document.headings)

    assert {own.name, "Retired Heading"} <= set(names())
    rows = change(client, record, type="cut", threshold=1)["rows"]
    certain = {row["name"] for row in rows if row["kind"] == "heading" and row["score"] == 1}
    assert names() == sorted({own.name, "Retired Heading"} | certain)
    decide(client, record, own.id, "rejected")
    assert names() == sorted({"Retired Heading"} | certain - {own.name})


def test_several_files_with_a_bad_record_make_one_batch(client):
    lines = json.dumps({"id": "a", "title": TITLE}) + '\n{"id": "b", "title": oops}\n'
    files = [("files", ("one.jsonl", lines)), ("files", ("two.ris", RIS))]
    batch = f"/api/batches/{client.post('/api/batches', files=files).json()['id']}"
    assert "line 2" in client.get(f"{batch}/records/2").json()["error"]
    assert client.post(f"{batch}/records/2/changes", json={"type": "confirm"}).status_code == 422
    assert ["error" in line for line in exported(client, batch)] == [0, 1, 0, 0, 0]


def test_an_unreadable_file_costs_no_other(client):
    files = [("files", each) for each in (("a.ris", RIS), ("cut.ris", RIS[:-30]), ("b.ris", RIS))]
    batch = f"/api/batches/{client.post('/api/batches', files=files).json()['id']}"
    lines = exported(client, batch)
    assert [line["id"].removeprefix("record-") for line in lines] == [*"123", "cut.ris", *"567"]
    assert "truncated" in lines[3]["error"]
    assert client.get(f"{batch}/export", params={"format": "ris"}).text.count("Tremblay-Ito") == 2


def test_a_review_is_exported_even_if_a_later_reader_refuses_its_file(client, monkeypatch):
    def refuse(content, name, columns):
        raise DataError(f"{name}: is no longer read")

    batch = upload(client, TITLE.encode(), "note.txt")
    sheet = change(client, f"{batch}/records/1", type="confirm")
    monkeypatch.setattr(batches, "read_bytes", refuse)
    content = client.get(f"{batch}/export", params={"format": "csv"}).content
    [document] = read_bytes(content, "export")
    assert (document.title, len(document.headings)) == (TITLE, len(chosen(sheet)))


def test_a_record_keeps_its_own_publication_types(client):
    line = {"id": "a", "title": TITLE, "publication_types": [{"name": "Festschrift"}]}
    batch = upload(client, json.dumps(line).encode(), "own.jsonl")
    untouched = exported(client, batch)
    change(client, f"{batch}/records/1", type="confirm")
    for [result] in (untouched, exported(client, batch)):
        assert result["publication_types"][0] == {"name": "Festschrift"}


def test_named_columns_are_read_and_the_others_written_back(client):
    def doubtful(content):
        return client.post("/api/batches/columns", files={"files": ("a.csv", content)}).json()

    table = f"Cote;Titre;Propos\nW 12;{TITLE};{ABSTRACT}\n"
    assert doubtful(table.replace("Propos", "Résumé")) is doubtful("") is None
    assert doubtful(table) == {
        "file": "a.csv",
        "headers": ["Cote", "Titre", "Propos"],
        "columns": {"title": "Titre"},
    }
    form = {"files": {"files": ("a.csv", table)}, "data": {"columns": '{"abstract": "Propos"}'}}
    batch = f"/api/batches/{client.post('/api/batches', **form).json()['id']}"
    assert client.get(f"{batch}/records/1").json()["abstract"] == ABSTRACT
    header, row = client.get(f"{batch}/export", params={"format": "csv"}).text.splitlines()
    assert "Cote;Titre;Propos;" in header and row.startswith(f"W 12;{TITLE};{ABSTRACT};")


def test_columns_named_for_one_table_do_not_cost_another(client):
    tables = {
        "odd.csv": f"Titre;Description;Propos\n{TITLE};1 vol., 24 cm;{ABSTRACT}\n",
        "usual.csv": f"Title;Abstract\n{TITLE};{ABSTRACT}\n",
        "other.csv": f"Titre;Histoire\n{TITLE};{ABSTRACT}\n",
    }
    files = [("files", table) for table in tables.items()]
    asked = client.post("/api/batches/columns", files=files).json()
    assert asked["columns"] == {"title": "Titre", "abstract": "Description"}
    added = client.post("/api/batches", files=files, data={"columns": '{"abstract": "Propos"}'})
    odd, usual, other = exported(client, f"/api/batches/{added.json()['id']}")
    assert odd["abstract"] == usual["abstract"] == ABSTRACT
    assert "no column is called 'Propos'" in other["error"]


def test_a_refused_upload_leaves_nothing(client, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_RECORDS", 2)
    before = client.get("/api/batches").json()
    for content, cause in [(b"", "given.ris"), (RIS, "at most 2 records")]:
        response = client.post("/api/batches", files={"files": ("given.ris", content)})
        assert response.status_code == 422
        assert cause in response.json()["detail"]
    assert client.get("/api/batches").json() == before


def test_a_title_cannot_shape_a_header(client):
    batch = upload(client, 'Été "x"; a/../b\n\nText.'.encode(), "text")
    disposition = client.get(f"{batch}/export").headers["content-disposition"]
    assert disposition == "attachment; filename*=UTF-8''%C3%89t%C3%A9-x-a-b-reviewed.jsonl"


def test_what_is_not_there(client, batch, record):
    assert client.get(f"{batch}/records/4").status_code == 404
    assert client.delete(batch).status_code == 204
    for path in (record, f"{batch}/records", f"{batch}/export"):
        assert client.get(path).status_code == 404


@pytest.mark.parametrize("format", WRITERS)
def test_a_reviewed_full_text_is_exported_in_every_format(client, format):
    batch = upload(client, f"{TITLE}\n\n{ABSTRACT * 300}".encode(), "guideline.txt")
    change(client, f"{batch}/records/1", type="confirm")
    assert client.get(f"{batch}/export", params={"format": format}).status_code == 200
