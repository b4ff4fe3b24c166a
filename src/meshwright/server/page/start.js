// The start view: paste a text, drop files, or go on with a batch.

import { about, call, get, post } from "./api.js";
import { askColumns } from "./columns.js";
import { byId, element, fill, fillOptions, iconButton } from "./dom.js";
import { date, number, say } from "./language.js";
import { clearError, notify } from "./messages.js";
import { act } from "./state.js";

const PASTED = "text"; // the name of the file that a paste becomes
const text = byId("paste-text");

function formOf(files) {
  const form = new FormData();
  for (const file of files) form.append("files", file);
  return form;
}

async function columnsOf(tables) {
  const doubtful = tables.length > 0 && (await post("batches/columns", formOf(tables)));
  return doubtful ? askColumns(doubtful) : {};
}

function startBatch(files) {
  if (!files.length || text.readOnly) return;
  text.readOnly = true; // one batch at a time, however often Enter is pressed
  act(async () => {
    if (files.reduce((sum, file) => sum + file.size, 0) > about.upload_bytes) {
      throw new Error(say("tooLarge", number(about.upload_bytes / 1e6)));
    }
    clearError();
    const columns = await columnsOf(files.filter(({ name }) => /\.(csv|tsv|xlsx?)$/i.test(name)));
    if (!columns) return;
    const form = formOf(files);
    form.append("columns", JSON.stringify(columns));
    notify(say("reading"), { lasting: true });
    const options = { method: byId("method").value, language: byId("text-language").value };
    const batch = await post("batches", form, options);
    notify("");
    if (files[0].name === PASTED) text.value = "";
    location.hash = `#/${batch.id}/1`;
  }).then(() => (text.readOnly = false));
}

// Sent as a file, so that pasted RIS or MEDLINE records are read as such.
const submitText = () => startBatch([new File([text.value], PASTED)]);

function batchLine(batch) {
  const remove = () =>
    window.confirm(say("confirmDelete", batch.name)) &&
    act(async () => {
      await call("DELETE", `batches/${batch.id}`);
      await showStart();
    });
  const position = Math.min(localStorage.getItem(`position-${batch.id}`) ?? 1, batch.size);
  return element(
    "li",
    {},
    element(
      "a",
      { href: `#/${batch.id}/${position}` },
      element("strong", {}, batch.name),
      element(
        "small",
        {},
        `${date(batch.created)} · ${say("progressText", batch.confirmed, batch.size)}`,
      ),
    ),
    element("progress", { max: batch.size, value: batch.confirmed, "aria-hidden": true }),
    iconButton("delete", say("delete", batch.name), { onclick: remove }),
  );
}

export async function showStart() {
  const { methods, languages, mesh_year: year } = about.model;
  document.title = "Meshwright";
  fillOptions(
    byId("method"),
    methods.map((name) => [name, say("methods")[name]]),
  );
  const named = languages.map((code) => [code, say("languages")[code]]);
  fillOptions(byId("text-language"), [["", say("detect")], ...named]);
  byId("about").textContent = say("about", about.version, year ?? "");
  text.focus();
  const batches = await get("batches");
  byId("recent").hidden = !batches.length;
  fill(byId("batches"), batches.map(batchLine));
}

byId("paste").addEventListener("submit", (event) => {
  event.preventDefault();
  submitText();
});
text.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) text.form.requestSubmit();
});
// A whole citation needs no click. A lone title waits, since its abstract may be pasted next.
text.addEventListener("input", ({ inputType }) => {
  if (inputType === "insertFromPaste" && text.value.length > 300) submitText();
});
byId("example").addEventListener("click", () => {
  text.value = say("example");
  submitText();
});
byId("files").addEventListener("change", ({ target }) => {
  startBatch([...target.files]);
  target.value = "";
});

const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
addEventListener("dragover", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  document.body.classList.remove("dropping");
  startBatch([...event.dataTransfer.files]);
});
