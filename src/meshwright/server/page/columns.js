// The dialog in which a spreadsheet's columns are named.

import { byId, element, fill } from "./dom.js";
import { say } from "./language.js";

const dialog = byId("columns");
const form = dialog.querySelector("form");

function choice(field, { headers, columns }) {
  const options = headers.map((header) =>
    element("option", { value: header, selected: header === columns[field] }, header),
  );
  const none = !columns[field] && element("option", { value: "" }, say("noColumn"));
  return element(
    "label",
    { class: "field" },
    element("span", {}, say("fields")[field]),
    element("select", { name: field }, none, options),
  );
}

/** Resolves to the header chosen for each field, or to null if the dialog is dismissed. */
export function askColumns(table) {
  byId("columns-title").textContent = say("columnsOf", table.file);
  fill(
    byId("column-choices"),
    Object.keys(say("fields")).map((field) => choice(field, table)),
  );
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      const isNew = ([field, header]) => header && header !== table.columns[field];
      const chosen = Object.fromEntries([...new FormData(form)].filter(isNew));
      resolve(dialog.returnValue ? chosen : null);
    };
  });
}
