// The middle of the page: the text with its evidence, the probes, or the methods compared.

import { about } from "./api.js";
import { compareView } from "./compare.js";
import { byId, element, fill } from "./dom.js";
import { say } from "./language.js";
import { probeView } from "./probes.js";
import { onChange, redraw, selectedRow, state, viewKey } from "./state.js";
import { byline, markedText } from "./text.js";

const article = byId("document");
const tabs = [...byId("tabs").children];
let view = "text";
let drawn = null;
let drawnRecord = null;

function drawEvidence(sheet) {
  const mark = ({ source }, text) => element("mark", { class: source }, text);
  fill(article, markedText(sheet, selectedRow()?.evidence ?? [], mark));
  const first = article.querySelector("mark")?.getBoundingClientRect();
  const frame = article.getBoundingClientRect();
  // Not scrollIntoView, which would also move a phone's page away from the headings.
  if (first && (first.top < frame.top || first.bottom > frame.bottom)) {
    article.scrollTop += first.top - frame.top - frame.height / 3;
  }
}

async function drawFetched(sheet, wanted) {
  fill(article, element("p", { class: "note" }, say("working")));
  const content = await (view === "probes" ? probeView : compareView)(sheet).catch((error) =>
    element("p", { class: "failure" }, error.message),
  );
  if (drawn === wanted) fill(article, content);
}

onChange((sheet) => {
  const { methods } = about.model;
  const offered = { text: true, probes: methods.includes("probenet"), compare: methods.length > 1 };
  if (sheet.error) view = "text";
  for (const tab of tabs) {
    tab.hidden = !offered[tab.dataset.view];
    tab.disabled = Boolean(sheet.error);
    tab.setAttribute("aria-pressed", tab.dataset.view === view);
  }
  byId("review").dataset.view = sheet.error ? "failure" : view;
  const record = [viewKey(sheet), view].join();
  const wanted = view === "text" ? [record, state.selected].join() : record;
  if (wanted === drawn) return;
  if (record !== drawnRecord) article.scrollTop = 0;
  [drawn, drawnRecord] = [wanted, record];
  if (sheet.error) {
    const reason = element("p", { class: "failure" }, say("explain", sheet.error));
    fill(article, byline(sheet), element("h1", {}, say("unreadable")), reason);
  } else if (view === "text") drawEvidence(sheet);
  else drawFetched(sheet, wanted);
});

for (const tab of tabs) {
  tab.addEventListener("click", () => {
    view = tab.dataset.view;
    redraw();
  });
}
