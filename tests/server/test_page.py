"""The page in headless Chromium, which is found on PATH or named by the variable CHROMIUM."""

import json
import os
import re
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from formats.samples import pdf
from formats.test_bad_input import ONE_BAD, REFUSED
from playwright.sync_api import expect, sync_playwright
from server.serving import ABSTRACT, RIS, TITLE, chosen, qualifiable, upload

from meshwright.document import Failure
from meshwright.errors import DataError
from meshwright.formats import read_bytes

CHROMIUM = shutil.which(os.environ.get("CHROMIUM", "chromium"))
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 360, "height": 740}
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, client):
    """Opens the page. It must make no error, and ask nothing of any other server."""
    home, faults, contexts = str(client.base_url), [], []

    def visit(record="", **settings):
        defaults = {"viewport": LAPTOP, "locale": "en-GB", "permissions": ["clipboard-read"]}
        contexts.append(browser.new_context(**defaults | settings))
        contexts[-1].grant_permissions(["clipboard-write"])
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: home in request.url or faults.append(request.url))
        page.goto(f"{home}/#{record.removeprefix('/api/batches').replace('/records', '')}")
        return settled(page)

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


def settled(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    settled(page)


def shown_as_chosen(page):
    sections = "[data-section=major], [data-section=other], [data-section=check_tag]"
    rows = page.locator(f":is({sections}) .row:not(.left-out)")
    return set(rows.evaluate_all("rows => rows.map(row => row.dataset.id)"))


def test_pasted_text_stays_text_and_its_evidence_is_marked(visit, client):
    # Letters beyond 16 bits would shift every later mark, were offsets taken for UTF-16.
    title = f"𝛼🧬𝛽 <img src=x onerror=alert(1)> {TITLE}"
    page = visit()
    page.evaluate("text => navigator.clipboard.writeText(text)", f"{title}\n{ABSTRACT} {ABSTRACT}")
    page.keyboard.press("ControlOrMeta+v")
    expect(page.locator("#document h1")).to_have_text(title)
    assert page.locator("main img").count() == 0
    sheet = client.get(f"/api/batches/{page.url.split('/')[-2]}/records/1").json()
    row = next(r for r in sheet["rows"] if any(e["field"] == "title" for e in r["evidence"]))
    page.locator(f"[data-id={row['id']}] .term").click()
    expect(page.locator("#details h2")).to_have_text(row["name"])
    marks = page.locator("#document h1 mark").all_text_contents()
    assert marks == [title[e["start"] : e["end"]] for e in row["evidence"] if e["field"] == "title"]


def test_a_batch_is_reviewed_by_keyboard_reloaded_and_exported(visit, indexer):
    page = visit()
    page.set_input_files("#files", {"name": "search.ris", "mimeType": "text/plain", "buffer": RIS})
    expect(page.locator("#record-list li")).to_have_count(3)
    before = shown_as_chosen(settled(page))
    first = page.locator(".row").first.get_attribute("data-id")
    added, allowed, _ = qualifiable(indexer.thesaurus, before)
    # No waiting between keys: they must be taken in order however fast they come.
    page.keyboard.type(f"r/{added.name}\nq")
    expect(page.locator("#qualifier-list li")).to_have_count(len(allowed))
    press(page, "Escape")
    page.keyboard.type(f"q{allowed[1].name.split()[0]}*\ncr")
    expect(settled(page).locator("#position")).to_have_text("2 / 3")
    expect(page.locator(".rejected")).to_have_count(1)
    press(page, "u", "p")
    page.reload()
    expect(page.locator("#progress-text")).to_have_text("1 of 3 confirmed")
    expect(page.locator(f"[data-section=major] [data-id={added.id}]")).to_contain_text(
        allowed[1].name
    )
    assert shown_as_chosen(page) == before - {first} | {added.id}

    press(page, "y")
    assert f'"{added.name}/' in page.evaluate("navigator.clipboard.readText()")
    press(page, "e")
    page.get_by_label("Only those confirmed or changed (1)").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == "search-reviewed.jsonl"
    line = json.loads(download.value.path().read_bytes())
    assert {heading["id"] for heading in line["headings"]} == shown_as_chosen(page)


def test_a_dropped_file_the_slider_the_star_and_undo(visit, client, indexer):
    page = visit()
    carrier = page.evaluate_handle(
        "text => { const data = new DataTransfer(); data.items.add(new File([text], 'a.ris'));"
        " return data }",
        RIS.decode(),
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": carrier})
    expect(page.locator("#document h1")).to_have_text(TITLE)
    before = shown_as_chosen(settled(page))
    page.get_by_label("Cut-off").fill("0")
    sheet = client.get(f"/api/batches/{settled(page).url.split('/')[-2]}/records/1").json()
    assert before < shown_as_chosen(page) == chosen(sheet)
    minor = page.locator("[data-section=other] .row").last.get_attribute("data-id")
    page.locator(f"[data-id={minor}] .term").click()
    press(page, "s")
    expect(page.locator(f"[data-section=major] [data-id={minor}]")).to_be_visible()
    page.locator(f"[data-id={minor}] .accept").click()
    expect(page.locator(f"[data-section=other] [data-id={minor}]")).to_be_visible()
    press(page, "ControlOrMeta+z", "u", "u")
    assert shown_as_chosen(page) == before


def test_probes_and_methods_side_by_side(visit, client, indexer):
    page = visit(f"{upload(client)}/records/1")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".compare thead th")).to_have_count(len(indexer.manifest.methods) + 1)
    page.get_by_role("button", name="Probes").click()
    expect(page.locator(".heat").first).to_have_text("Metformin")
    expect(page.locator("#document .abstract")).to_have_text(ABSTRACT)


def test_a_failure_is_said_and_never_shown_as_saved(visit, client):
    page = visit()
    page.set_input_files("#files", {"name": "empty.ris", "mimeType": "text/plain", "buffer": b""})
    expect(page.get_by_role("alert")).to_contain_text("empty.ris")
    page = visit(f"{upload(client)}/records/1")
    page.route("**/changes*", lambda route: route.abort())
    press(page, "r")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.locator("#saved")).to_have_text("Last change not saved")
    expect(page.locator(".rejected")).to_have_count(0)


def test_qualifiers_of_an_earlier_dialog_are_not_applied_after_a_failure(visit, client):
    record = f"{upload(client)}/records/1"
    page, held = visit(record), []
    press(page, "q", "Escape")
    page.route("**/changes*", lambda route: held.append(route), times=1)
    page.keyboard.type("rq")
    while not held:
        page.wait_for_timeout(10)
    held[0].abort()
    press(settled(page), "Enter")
    assert client.get(record).json()["changes"] == 0


def given(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def test_a_scan_among_pdfs_is_explained_in_french(visit):
    page = visit(locale="fr-FR")
    page.set_input_files("#files", [given("a.pdf", pdf(TITLE)), given("<b>.pdf", pdf())])
    expect(page.locator("#document h1")).to_have_text(TITLE)
    press(page, "c")
    expect(page.locator(".failure")).to_contain_text("<b>.pdf : ce PDF ne contient que des images")


def test_every_refusal_of_a_file_has_french_words(visit):
    messages = []
    for content in [*(content for content, _ in REFUSED.values()), *ONE_BAD.values()]:
        try:
            records = read_bytes(content.encode() if isinstance(content, str) else content, "a")
            messages += [record.error for record in records if isinstance(record, Failure)]
        except DataError as error:
            messages.append(str(error))
    translate = "async all => all.map((await import('/page/fr-errors.js')).inFrench)"
    french = visit().evaluate(translate, messages)
    assert len(french) >= len(REFUSED) + len(ONE_BAD)
    assert [each for each in french if re.search("en anglais|line |record ", each)] == []


def test_unknown_columns_are_named_in_a_dialog(visit):
    table = given("fonds.csv", f"Cote;<i>Nom</i>;Propos\nW 12;{TITLE};{ABSTRACT}\n".encode())
    page = visit()
    page.set_input_files("#files", table)
    page.get_by_role("button", name="Cancel").click()
    settled(page).set_input_files("#files", table)
    page.locator("[name=title]").select_option(label="<i>Nom</i>")
    page.locator("[name=abstract]").select_option("Propos")
    assert Axe().run(page).violations_count == 0
    page.locator("#columns .primary").click()
    expect(page.locator("#document h1")).to_have_text(TITLE)
    expect(page.locator("#document .abstract")).to_have_text(ABSTRACT)


def test_french_has_every_word_and_is_remembered(visit):
    page = visit()
    keys = """async code => Object.entries((await import(`/page/${code}.js`)).default).flatMap(
        ([key, value]) => typeof value == 'object' && key != 'categories'
            ? Object.keys(value).map(inner => key + inner) : key)"""
    assert page.evaluate(keys, "fr") == page.evaluate(keys, "en")
    page.get_by_role("button", name="Français").click()
    page.reload()
    expect(page.get_by_role("button", name="Essayer un exemple")).to_be_visible()


@pytest.mark.parametrize(
    "settings",
    [{}, {"viewport": PHONE, "color_scheme": "dark", "locale": "fr-FR"}],
    ids=["laptop-light-english", "phone-dark-french"],
)
def test_accessibility(visit, client, settings):
    def check():
        results = Axe().run(page)
        assert results.violations_count == 0, results.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    upload(client)
    page = visit(**settings)
    check()
    page.locator("#batches a").first.click()
    expect(page.locator("#details dl")).to_be_attached()
    press(page, "a", "r")
    check()
    for view, content in (("probes", ".heat"), ("compare", ".compare")):
        page.locator(f"#tabs [data-view={view}]").click()
        expect(page.locator(content).first).to_be_visible()
        check()
    page.locator(".row .tag:enabled").first.click()
    expect(page.locator("#qualifier-list li").first).to_be_visible()
    check()
    press(page, "Escape", "e")
    check()
