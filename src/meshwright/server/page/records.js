// The batch: its list of records, its progress, and the way from one record to the next.

import { get } from "./api.js";
import { byId, element, fill, icon } from "./dom.js";
import { number, say } from "./language.js";
import { showError } from "./messages.js";
import { act, onChange, open, state, turn, viewKey } from "./state.js";

const PAGE_SIZE = 100;
let start = 1;
let listed = null; // what the list was last drawn for

function showDrawer(shown) {
  byId("review").classList.toggle("drawer", shown);
  byId("show-records").setAttribute("aria-expanded", shown);
}

function recordLine({ position, id, title, status }) {
  const onclick = () => act(() => open(state.sheet.batch.id, position));
  const mark = { confirmed: icon("accept"), failed: "!" }[status];
  const current = position === state.sheet.position;
  return element(
    "li",
    {},
    element(
      "button",
      {
        class: status,
        "aria-current": current,
        tabindex: current || position === start ? 0 : -1,
        onclick,
      },
      element("span", { class: "mark", role: "img", "aria-label": say("statuses")[status] }, mark),
      element(
        "span",
        { class: "title" },
        element("b", {}, `${number(position)}.`),
        " ",
        status === "failed" ? id : title || id,
      ),
    ),
  );
}

async function listFrom(first) {
  const { batch } = state.sheet;
  const wanted = listed;
  const summaries = await get(`batches/${batch.id}/records`, { start: first, count: PAGE_SIZE });
  if (wanted !== listed || !state.sheet) return;
  start = first;
  fill(byId("record-list"), summaries.map(recordLine));
  byId("record-list").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  byId("pager").hidden = batch.size <= PAGE_SIZE;
  byId("page-range").textContent = `${number(start)}–${number(start + summaries.length - 1)}`;
  byId("earlier").disabled = start === 1;
  byId("later").disabled = start + PAGE_SIZE > batch.size;
}

onChange((sheet) => {
  const { batch, position } = sheet;
  document.title = `${batch.name} · Meshwright`;
  byId("review").classList.toggle("single", batch.size === 1);
  byId("batch-name").textContent = batch.name;
  byId("saved").className = `in-review ${state.saved ? "" : "unsaved"}`;
  byId("saved").textContent = say(state.saved ? "saved" : "notSaved");
  byId("progress-text").textContent = say("progressText", batch.confirmed, batch.size);
  Object.assign(byId("progress"), { max: batch.size, value: batch.confirmed });
  byId("position").textContent = `${number(position)} / ${number(batch.size)}`;
  byId("previous").disabled = position === 1;
  byId("next").disabled = position === batch.size;
  const wanted = [viewKey(sheet), batch.confirmed, batch.reviewed].join();
  if (wanted === listed) return;
  listed = wanted;
  listFrom(position - ((position - 1) % PAGE_SIZE)).catch(showError);
});

byId("previous").addEventListener("click", () => act(() => turn(-1)));
byId("next").addEventListener("click", () => act(() => turn(1)));
byId("earlier").addEventListener("click", () => listFrom(start - PAGE_SIZE).catch(showError));
byId("later").addEventListener("click", () => listFrom(start + PAGE_SIZE).catch(showError));
addEventListener("click", ({ target }) => {
  const isOpen = byId("review").classList.contains("drawer");
  if (target.closest("#show-records")) showDrawer(!isOpen);
  else if (!target.closest("#pager")) showDrawer(false);
});
addEventListener("hashchange", () => showDrawer(false));
