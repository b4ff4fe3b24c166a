// The record under review, and every way to change it.
//
// Actions run one at a time, in the order given, and the page shows only what the server has
// answered. So fast typing loses nothing, and what is on screen is on disk.

import { get, labels, post } from "./api.js";
import { language, say } from "./language.js";
import { clearError, notify, showError } from "./messages.js";

const SECTIONS = ["major", "other", "check_tag", "publication_type", "supplementary", "below"];
const SHOWN_BELOW = 10;

export const state = {
  sheet: null,
  selected: null, // a row's key
  sliding: null, // the cut-off while its slider is held
  saved: true,
};

const listeners = [];
let queue = Promise.resolve();
let waiting = 0;
let era = 0; // ends with each failure
let changed = []; // positions in this batch, in the order of their changes

export const onChange = (listener) => listeners.push(listener);
export const redraw = () => state.sheet && listeners.forEach((listener) => listener(state.sheet));

/** Keys typed behind a failed action are dropped, since they would fall on the wrong row. */
export function act(action) {
  const givenIn = era;
  waiting += 1;
  document.body.setAttribute("aria-busy", true);
  queue = queue
    .then(() => givenIn === era && action())
    .catch((error) => {
      era += 1;
      showError(error);
    })
    .then(() => {
      waiting -= 1;
      redraw();
      document.body.setAttribute("aria-busy", waiting > 0);
    });
  return queue;
}

// Keys that were typed ahead of a slow server would be lost with the page.
addEventListener("beforeunload", (event) => waiting > 0 && !state.saved && event.preventDefault());

export const keyOf = (row) => `${row.kind}-${row.id}`;
export const selectedRow = () => state.sheet?.rows.find((row) => keyOf(row) === state.selected);
export const viewKey = (sheet) => `${sheet.batch.id}/${sheet.position}/${language}`;

export function isChosen(row) {
  const slides = state.sliding !== null && row.kind === "heading" && !row.verdict && !row.own;
  return slides ? row.score >= state.sliding : row.chosen;
}

/** [name, rows] for each section that has any. */
export function sections() {
  const sectionOf = (row) => (isChosen(row) || row.verdict ? row.section : "below");
  const rows = state.sheet.rows.toSorted((one, other) => (other.score ?? 2) - (one.score ?? 2));
  return SECTIONS.map((name) => {
    const members = rows.filter((row) => sectionOf(row) === name);
    return [name, name === "below" ? members.slice(0, SHOWN_BELOW) : members];
  }).filter(([, members]) => members.length);
}

const shownKeys = () => sections().flatMap(([, rows]) => rows.map(keyOf));
const recordPath = (batch, position) => `batches/${batch}/records/${position}`;

function neighbour(step) {
  const keys = shownKeys();
  return keys[keys.indexOf(state.selected) + step] ?? state.selected;
}

function show(sheet) {
  state.sheet = sheet;
  clearError();
  if (!shownKeys().includes(state.selected)) state.selected = shownKeys()[0] ?? null;
}

export async function open(batch, position) {
  const sheet = await get(recordPath(batch, position), { labels: labels() });
  if (sheet.batch.id !== state.sheet?.batch.id) changed = [];
  if (sheet.position !== state.sheet?.position) state.selected = null;
  show(sheet);
  history.replaceState(null, "", `#/${batch}/${position}`);
  localStorage.setItem(`position-${batch}`, position);
}

export function close() {
  Object.assign(state, { sheet: null, selected: null });
}

export async function turn(step) {
  const { batch, position } = state.sheet;
  if (position + step >= 1 && position + step <= batch.size) await open(batch.id, position + step);
}

export function select(key) {
  state.selected = key;
}

export const move = (step) => select(neighbour(step));

async function send(endpoint, change) {
  const { batch, position } = state.sheet;
  state.saved = false;
  show(await post(`${recordPath(batch.id, position)}/${endpoint}`, change, { labels: labels() }));
  state.saved = true;
}

async function save(change) {
  await send("changes", change);
  changed.push(state.sheet.position);
}

export function decide({ kind, id, major, qualifiers }, changes) {
  return save({ type: "decide", kind, id, major, qualifiers, verdict: "accepted", ...changes });
}

/** Give the selected row its verdict, and go on to the next. */
export async function judge(verdict) {
  const [row, next] = [selectedRow(), neighbour(1)];
  if (row && row.verdict !== verdict) await decide(row, { verdict });
  select(next);
}

/** A second click on a verdict puts the row back as it was suggested. */
export async function toggleVerdict(verdict) {
  const row = selectedRow();
  if (row?.verdict === verdict) await save({ type: "withdraw", kind: row.kind, id: row.id });
  else if (row) await decide(row, { verdict });
}

export async function star() {
  const row = selectedRow();
  if (!row) return;
  if (!row.starrable) return notify(say("neverMajor", row.name));
  const qualifiers = row.qualifiers.map(({ id }) => ({ id, major: false }));
  await decide(row, { major: !row.major, qualifiers });
}

export async function add(id) {
  const find = () => state.sheet.rows.find((row) => row.id === id);
  await decide(find() ?? { id });
  select(keyOf(find()));
}

export async function cut(threshold) {
  state.sliding = null;
  await save({ type: "cut", threshold });
}

export async function confirm() {
  if (!state.sheet.error && !state.sheet.confirmed)
    await save({ type: "confirm", confirmed: true });
  const { batch, position } = state.sheet;
  if (position === batch.size) notify(say("progressText", batch.confirmed, batch.size));
  await turn(1);
}

export const reopen = () => save({ type: "confirm", confirmed: false });

/** The last change made here, on whichever record; after a reload, this record's last. */
export async function undo() {
  const position = changed.at(-1) ?? state.sheet.position;
  if (position !== state.sheet.position) await open(state.sheet.batch.id, position);
  const { changes, rows } = state.sheet;
  if (changes) await send("undo");
  changed.pop();
  const before = new Set(rows.map((row) => JSON.stringify(row)));
  const restored = state.sheet.rows.filter((row) => !before.has(JSON.stringify(row)));
  if (restored.length === 1 && shownKeys().includes(keyOf(restored[0]))) select(keyOf(restored[0]));
  notify(say(changes ? "undone" : "nothingToUndo"));
}

export const canUndo = () => changed.length > 0 || state.sheet.changes > 0;
