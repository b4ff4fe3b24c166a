// Adding a heading by searching MeSH as one types.

import { get } from "./api.js";
import { byId, element, fill } from "./dom.js";
import { language, say } from "./language.js";
import { notify, showError } from "./messages.js";
import { act, add } from "./state.js";

const [input, list] = [byId("search"), byId("matches")];
let pending = Promise.resolve([]);
let matches = [];
let cursor = 0;

function matchLine({ id, name, term }, index) {
  const onmousedown = (event) => {
    event.preventDefault();
    choose(Promise.resolve(matches), index);
  };
  return element(
    "li",
    { id: `match-${index}`, role: "option", "aria-selected": index === cursor, onmousedown },
    element("span", {}, name, term !== name && term !== id && element("small", {}, term)),
    element("code", {}, id),
  );
}

function draw() {
  const none = element("li", { role: "option", "aria-disabled": true }, say("noMatch"));
  list.hidden = !input.value.trim() || document.activeElement !== input;
  fill(list, matches.length ? matches.map(matchLine) : none);
  input.setAttribute("aria-expanded", !list.hidden);
  if (matches.length) input.setAttribute("aria-activedescendant", `match-${cursor}`);
  else input.removeAttribute("aria-activedescendant");
}

async function search() {
  const typed = input.value.trim();
  const asked = typed ? get("mesh", { q: typed, limit: 8, labels: language }) : Promise.resolve([]);
  [pending, cursor] = [asked, 0];
  const found = await asked;
  if (pending !== asked) return;
  matches = found;
  draw();
}

function leave() {
  input.value = "";
  [pending, matches, cursor] = [Promise.resolve([]), [], 0];
  input.blur();
}

/** `found` may still be on its way, for someone who types faster than the list appears. */
function choose(found, index) {
  leave();
  act(async () => {
    const match = (await found)[index];
    return match ? add(match.id) : notify(say("noMatch"));
  });
}

input.addEventListener("input", () => search().catch(showError));
input.addEventListener("blur", draw);
input.addEventListener("focus", draw);
input.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Enter") choose(pending, cursor);
  else if (event.key === "Escape") leave();
  else if (step && matches.length) cursor = (cursor + step + matches.length) % matches.length;
  else return;
  event.preventDefault();
  draw();
});
