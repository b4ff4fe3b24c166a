// The dialog in which a heading's qualifiers are chosen, among those that MeSH allows it.

import { headingDetails } from "./api.js";
import { byId, element, fill, iconButton } from "./dom.js";
import { say } from "./language.js";
import { notify } from "./messages.js";
import { act, decide, selectedRow } from "./state.js";

const [dialog, filter, list] = ["qualifiers", "qualifier-filter", "qualifier-list"].map(byId);
let choices = []; // { id, name, chosen, major }
let cursor = 0;
let query = "";
let opened = 0; // how often the dialog was
let loaded = 0; // the opening that `choices` belong to: one behind a failed action gets none

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function shown() {
  const begins = ({ name }) => Number(plain(name).startsWith(query));
  const matching = choices.filter(({ name }) => plain(name).includes(query));
  return matching.sort((one, other) => begins(other) - begins(one));
}

function toggle(choice) {
  Object.assign(choice, { chosen: !choice.chosen, major: false });
}

function toggleStar(choice) {
  Object.assign(choice, { chosen: true, major: !choice.major });
}

function choiceLine(choice, index) {
  // Updated in place, so that the focus stays on the control that was used.
  const does = (change) => () => {
    change(choice);
    box.checked = choice.chosen;
    star.setAttribute("aria-pressed", choice.major);
  };
  const box = element("input", {
    type: "checkbox",
    checked: choice.chosen,
    onchange: does(toggle),
  });
  const star = iconButton("star", `${say("majorTopic")}: ${choice.name}`, {
    "aria-pressed": choice.major,
    onclick: does(toggleStar),
  });
  const label = element("label", {}, box, choice.name);
  return element("li", { class: index === cursor && "selected" }, label, star);
}

function draw() {
  fill(list, shown().map(choiceLine));
  list.children[cursor]?.scrollIntoView({ block: "nearest" });
}

async function load(opening) {
  const row = selectedRow();
  const allowable = row?.kind === "heading" ? (await headingDetails(row.id)).qualifiers : [];
  const has = (id) => row.qualifiers.some((qualifier) => qualifier.id === id);
  choices = [
    ...(row?.qualifiers ?? []).map(({ id, name, major }) => ({
      id,
      name,
      chosen: true,
      major: !!major,
    })),
    ...allowable
      .filter(({ id }) => !has(id))
      .map((each) => ({ ...each, chosen: false, major: false })),
  ];
  [cursor, query, loaded] = [0, "", opening];
  if (!choices.length) {
    dialog.close();
    return row && notify(say("noQualifiers", row.name));
  }
  byId("qualifiers-title").textContent = say("qualifiersOf", row.name);
  draw();
}

/** Opens at once and fills in its turn, so that what is typed next is not taken for commands. */
export function editQualifiers() {
  filter.value = "";
  fill(list);
  byId("qualifiers-title").textContent = say("qualifiers");
  dialog.showModal();
  const opening = ++opened;
  act(() => load(opening).catch((error) => (dialog.close(), Promise.reject(error))));
}

const inTurn = (change) =>
  act(() => {
    change();
    draw();
  });
const atCursor = (change) => () => shown()[cursor] && change(shown()[cursor]);
const KEYS = {
  ArrowDown: () => (cursor = Math.min(cursor + 1, shown().length - 1)),
  ArrowUp: () => (cursor = Math.max(cursor - 1, 0)),
  " ": atCursor(toggle),
  "*": atCursor(toggleStar),
};

filter.addEventListener("input", () => {
  const typed = plain(filter.value);
  inTurn(() => ([cursor, query] = [0, typed]));
});
filter.addEventListener("keydown", (event) => {
  if (!(event.key in KEYS)) return;
  event.preventDefault();
  filter.select(); // the next letter begins the search for another
  inTurn(KEYS[event.key]);
});
dialog.querySelector("form").addEventListener("submit", () => {
  const opening = opened;
  act(() => {
    const row = selectedRow();
    if (!choices.length || loaded !== opening) return;
    const qualifiers = choices
      .filter(({ chosen }) => chosen)
      .map(({ id, major }) => ({ id, major }));
    // A star that stood on a qualifier goes with it.
    return decide(row, {
      qualifiers,
      major: row.major && !row.qualifiers.some(({ major }) => major),
    });
  });
});
