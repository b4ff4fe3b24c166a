"""A page that shades each word by a probe's attention to it, as in MeSHProbeNet's figure 2."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from html import escape
from typing import IO

from meshwright.document import FIELDS, AttendedWord, Document, Failure, Record
from meshwright.formats.concepts import KINDS, name_of
from meshwright.formats.fields import one_line
from meshwright.formats.notation import notation

# The page arrives shaded by the mean of all probes, so only the selector needs this.
SCRIPT = """
const selector = document.getElementById("probe");
const articles = [...document.querySelectorAll("article")].map(article =>
  [...article.querySelectorAll("mark")].map(mark => [mark, mark.dataset.w.split(" ").map(Number)]));
const probes = articles.find(words => words.length)?.[0][1].length ?? 0;
for (let probe = 0; probe < probes; probe++) selector.add(new Option(`Probe ${probe + 1}`, probe));
selector.parentElement.hidden = !probes;
selector.onchange = () => {
  const weigh = weights => selector.value === ""
    ? weights.reduce((sum, weight) => sum + weight) / weights.length : weights[selector.value];
  for (const words of articles) {
    const peak = words.reduce((peak, [, weights]) => Math.max(peak, weigh(weights)), 0) || 1;
    for (const [mark, weights] of words) {
      mark.style.setProperty("--heat", (weigh(weights) / peak).toFixed(2));
      mark.title = weigh(weights).toFixed(3);
    }
  }
};
"""
SCRIPT_HASH = b64encode(sha256(SCRIPT.encode()).digest()).decode()
OPENING = f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{SCRIPT_HASH}'">
<title>Meshwright heat map</title>
<style>
body {{ font: 16px/1.7 system-ui, sans-serif; color: #1c1c1c; background: #fff;
  max-width: 58rem; margin: 0 auto; padding: 0 1rem }}
header {{ position: sticky; top: 0; z-index: 1; background: #fff; padding: .6rem 0;
  border-bottom: 2px solid; display: flex; flex-wrap: wrap; gap: 0 1.5rem; align-items: baseline }}
h1, h2 {{ font-size: 1rem; margin: 0 }}
h2, small {{ color: #595959 }}
article {{ padding: 1rem 0; border-bottom: 1px solid #ddd; overflow-wrap: anywhere }}
article p {{ white-space: pre-wrap; margin: .4rem 0 }}
.title {{ font-weight: bold }}
.error {{ color: #a30000 }}
mark {{ color: inherit; border-radius: 3px; background: rgb(255 110 60 / calc(var(--heat) * .9)) }}
:has(#weights:checked) mark {{ display: inline-grid; text-align: center; line-height: 1.3 }}
:has(#weights:checked) mark::after {{ content: attr(title); display: block; font-size: 10px }}
ul {{ columns: 18rem; margin: .6rem 0 0; padding: 0; list-style: none; font-size: .9rem }}
</style>
<header><h1>Meshwright heat map</h1>
<div hidden><label for="probe">Attention of</label>
<select id="probe" autocomplete="off"><option value="">All probes (mean)</option></select>
<label><input type="checkbox" id="weights"> Show weights</label></div></header>
"""


def _mean(word: AttendedWord) -> float:
    return sum(word.weights) / len(word.weights)


def _shaded(text: str, words: Sequence[AttendedWord], peak: float) -> Iterator[str]:
    end = 0
    for word in sorted(words, key=lambda word: word.start):
        if end <= word.start < word.end <= len(text):
            weight, weights = _mean(word), " ".join(f"{each:.3g}" for each in word.weights)
            yield escape(text[end : word.start])
            yield f'<mark style="--heat:{weight / peak:.2f}" title="{weight:.3f}" '
            yield f'data-w="{weights}">{escape(text[word.start : word.end])}</mark>'
            end = word.end
    yield escape(text[end:])


def _item(score: float | None, name: str, note: str | None) -> str:
    figure = "" if score is None else f"<small>{score:.2f}</small> "
    return f"<li>{figure}{escape(name)} <small>{escape(note or '')}</small></li>"


def _content(document: Document) -> Iterator[str]:
    words = [word for word in document.attention or () if word.weights]
    peak = max(map(_mean, words), default=0) or 1
    for field in FIELDS:
        if text := getattr(document, field):
            shaded = "".join(_shaded(text, [word for word in words if word.field == field], peak))
            yield f'<p class="{field}" lang="{escape(document.language or "")}">{shaded}</p>'
    yield "<ul>"
    yield from (_item(each.score, notation(each), each.id) for each in document.headings or ())
    if not document.headings:
        yield "<li>No headings</li>"
    for kind, label in KINDS.items():
        yield from (
            _item(each.score, name_of(each), label) for each in getattr(document, kind) or ()
        )
    yield "</ul>"


def write(records: Iterable[Record], stream: IO[bytes]) -> None:
    stream.write(OPENING.encode())
    for record in records:
        if isinstance(record, Failure):
            content = f'<p class="error">{escape(record.error)}</p>'
        else:
            content = "\n".join(_content(record))
        article = f"<article><h2>{escape(one_line(record.id))}</h2>\n{content}</article>\n"
        stream.write(article.encode(errors="replace"))
    stream.write(f"<script>{SCRIPT}</script>\n</html>\n".encode())
