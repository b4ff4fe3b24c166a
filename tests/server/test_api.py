from concurrent.futures import ThreadPoolExecutor

import pytest
from server.serving import ABSTRACT, TITLE

from meshwright.formats import to_json
from meshwright.server import limits

CITATION = {"id": "7", "title": TITLE, "abstract": ABSTRACT}


def scores(result):
    return {heading["id"]: heading["score"] for heading in result["headings"]}


def test_every_method_answers_as_the_library_does(client, indexer):
    for method in indexer.manifest.methods:
        answer = client.post("/api/index", json=CITATION, params={"method": method, "top": 4})
        [expected] = indexer.index([CITATION], method=method, top=4)
        assert answer.json() == to_json(expected)


def test_a_bad_record_fails_in_its_place(client):
    documents = [CITATION, {"id": "8", "title": {"not": "text"}}, {"text": TITLE}]
    results = client.post("/api/index-batch", json={"documents": documents}).json()["results"]
    assert [result["id"] for result in results] == ["7", "8", "record-3"]
    assert ["error" in result for result in results] == [False, True, False]


def test_requests_served_together_get_their_own_answers(client):
    def ask(number):
        body = {"id": str(number), "title": [TITLE, "Asthma in mice", ABSTRACT][number % 3]}
        return client.post("/api/index", json=body, params={"top": 2 + number % 2}).json()

    with ThreadPoolExecutor(16) as pool:
        together = list(pool.map(ask, range(1, 49)))
    alone = [ask(number) for number in range(1, 7)]
    for place, result in enumerate(together):
        assert result["id"] == str(place + 1)
        assert scores(result) == pytest.approx(scores(alone[place % 6]), abs=2e-4)


@pytest.mark.parametrize(
    ("query", "body", "cause"),
    [
        ("top=0", b"{}", "top"),
        ("top=3&threshold=0.5", b"{}", "choose one"),
        ("threshold=nan", b"{}", "threshold"),
        ("jobs=9", b"{}", "jobs"),
        ("method=guess", b"{}", "method"),
        ("include=Nonesuch", b'{"title": "Asthma"}', "Nonesuch"),
        ("&".join(["exclude=C"] * (limits.BRANCHES + 1)), b"{}", "at most"),
        ("", b"{}", "no title"),
        ("", b"[]", "JSON"),
        ("", b'{"title": "caf\xe9"}', "JSON"),
        ("", b'{"title": "\\ud800"}', "JSON"),
        ("", b'{"title":' + b"[" * 100_000, "JSON"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wrong_request_is_told_why(client, query, body, cause):
    response = client.post(f"/api/index?{query}", content=body)
    assert response.status_code == 422
    assert response.headers["content-type"] == "application/problem+json"
    assert cause in response.json()["detail"]


def test_too_many_documents(client):
    documents = [{"title": "x"}] * (limits.BATCH_DOCUMENTS + 1)
    assert client.post("/api/index-batch", json={"documents": documents}).status_code == 422


def test_a_heading_is_found_and_described(client, indexer):
    descriptor = max(indexer.thesaurus.descriptors, key=lambda each: len(each.qualifiers))
    [match] = client.get("/api/mesh", params={"q": descriptor.name, "limit": 1}).json()
    details = client.get(f"/api/mesh/{match['id']}").json()
    assert details["name"] == descriptor.name
    assert {each["id"] for each in details["qualifiers"]} == set(descriptor.qualifiers)
    assert client.get("/api/mesh/D0").status_code == 404


def test_model_health_and_offline_docs(client, indexer):
    assert client.get("/api/model").json()["model"]["methods"] == indexer.manifest.methods
    assert client.get("/api/health").json() == {"status": "ok"}
    docs = client.get("/docs").text
    assert "swagger-ui" in docs
    assert "://" not in docs


def test_french_finds_a_heading_that_has_no_french_term(client, indexer):
    def found(**query):
        return [match["name"] for match in client.get("/api/mesh", params=query).json()]

    assert "D013629" not in indexer.thesaurus.edition.translations["fr"]
    assert found(q="tamoxifène") == found(q="", labels="fr") == []
    assert found(q="tamoxifène", labels="fr") == ["Tamoxifen"]
