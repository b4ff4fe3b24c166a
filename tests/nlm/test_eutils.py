import logging
from pathlib import Path

import pytest

from meshwright import formats
from meshwright.errors import DataError, UsageError
from meshwright.nlm import eutils

KEY = "an-invented-key"


def ids(path):
    return [int(record.id) for record in formats.read(path)]


def test_a_search_becomes_one_file(nlm, download):
    nlm.hits = list(range(1200, 0, -1))
    query = 'asthme & "β 2"[tiab] #1 + 5%'
    download("pubmed", "--query", query, "--email", "me@example.org", "-o", "found.xml.gz")
    assert ids("found.xml.gz") == list(range(1, 1201))
    assert next(formats.read("found.xml.gz")).title == "Étude 1 of β & γ"
    assert b".part" not in Path("found.xml.gz").read_bytes()[:60]  # gzip's header has no name
    assert nlm.requests[0].form["term"] == query
    assert {(each.form["tool"], each.form["email"]) for each in nlm.requests} == {
        ("meshwright", "me@example.org")
    }
    assert [path.name for path in Path().iterdir()] == ["found.xml.gz"]


@pytest.mark.parametrize(("hits", "message"), [(10_000, "10,000.*9,999"), (0, "no citation")])
def test_too_many_hits_or_none_write_nothing(nlm, download, hits, message):
    nlm.hits = list(range(1, hits + 1))
    with pytest.raises(DataError, match=message):
        download("pubmed", "--query", "cancer")
    assert len(nlm.requests) == 1
    assert not list(Path().iterdir())


@pytest.mark.parametrize(("key", "limit"), [("", 3), (KEY, 10)])
def test_requests_keep_to_the_rate_limit(nlm, download, monkeypatch, key, limit):
    monkeypatch.setenv("NCBI_API_KEY", key)
    monkeypatch.setattr(eutils, "BATCH", 1)
    nlm.hits = list(range(1, 25))
    download("pubmed", "--query", "x")
    times = [request.at for request in nlm.requests]
    assert all(1 < late - early < 1.2 for early, late in zip(times, times[limit:], strict=False))
    assert {request.form.get("api_key", "") for request in nlm.requests} == {key}


def test_the_key_is_never_shown(nlm, download, monkeypatch, caplog):
    monkeypatch.setenv("NCBI_API_KEY", KEY)
    caplog.set_level(logging.DEBUG)
    nlm.faults["esearch.fcgi"] = [
        (200, {}, f"<eSearchResult><ERROR>Backend failed: {KEY}</ERROR></eSearchResult>".encode()),
        (400, {}, f'{{"error":"API key invalid","api-key":"{KEY}"}}'.encode()),
    ]
    with pytest.raises(DataError, match="API key invalid") as raised:
        download("pubmed", "--query", "x")
    assert "Backend failed" in caplog.text
    assert KEY not in f"{raised.value}{caplog.text}{[request.path for request in nlm.requests]}"


def test_a_form_is_not_redirected(nlm, download):
    nlm.faults["efetch.fcgi"] = [(307, {"Location": "/elsewhere"}, b"")]
    with pytest.raises(DataError, match="307"):
        download("pubmed", "--pmids", "1")
    assert len(nlm.requests) == 1


def test_a_bad_query_is_not_repeated(nlm, download):
    answer = b"<eSearchResult><ERROR>Invalid query</ERROR></eSearchResult>"
    nlm.faults["esearch.fcgi"] = [(200, {}, answer)]
    with pytest.raises(DataError, match="Invalid query"):
        download("pubmed", "--query", "((")
    assert len(nlm.requests) == 1


def test_passing_faults_lose_nothing(nlm, download):
    nlm.faults["efetch.fcgi"] = [
        "cut",
        (429, {}, b'{"error":"API rate limit exceeded"}'),
        (200, {}, b"<PubmedArticleSet><PubmedArticle>"),
        (200, {}, b"<html>Maintenance</html>"),
    ]
    download("pubmed", "--pmids", "3,1,2,1")
    assert ids("pubmed") == [3, 1, 2]


def test_a_second_run_asks_only_for_the_rest(nlm, download, monkeypatch):
    monkeypatch.setattr(eutils, "BATCH", 2)
    Path("out.xml").write_text("earlier")
    nlm.faults["efetch.fcgi"] = [None, *[(502, {}, b"")] * 8]
    with pytest.raises(DataError, match="gave up"):
        download("pubmed", "--pmids", "1,2,3", "-o", "out.xml")
    assert Path("out.xml").read_text() == "earlier"
    nlm.requests.clear()
    download("pubmed", "--pmids", "1,2,3", "-o", "out.xml")
    assert [request.form["id"] for request in nlm.requests] == ["3"]
    assert ids("out.xml") == [1, 2, 3]


def test_missing_pmids_are_named(download, caplog):
    download("pubmed", "--pmids", "-", "-o", "out.xml", input="5\n999999\n")
    assert "lacks 1 of the PMIDs: 999999" in caplog.text
    with pytest.raises(DataError, match="none of these"):
        download("pubmed", "--pmids", "999999", "-o", "out.xml")
    assert ids("out.xml") == [5]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lists_of_pmids_as_people_save_them(encoding):
    text = 'PMID\r\n11\r\n\r\n"12", 13\r\nPMID: 14\r\n15.0'
    Path("list.csv").write_bytes(text.encode(encoding))
    assert eutils.read_pmids(["list.csv", "16 17"]) == list(range(11, 18))


def test_bad_lists_and_destinations_are_refused(nlm, download):
    Path("list.txt").write_text("11\nPMC12\n")
    with pytest.raises(DataError, match=r"list.txt, line 2: 'PMC12'"):
        download("pubmed", "--pmids", "list.txt")
    with pytest.raises(UsageError, match="neither a file"):
        download("pubmed", "--pmids", "absent.txt")
    with pytest.raises(UsageError, match=r".xml"):
        download("pubmed", "--pmids", "1", "-o", "out.ris")
    assert not nlm.requests
