// Small helpers for the document. Names only ever reach it as text.

export const $ = (selector, parent = document) => parent.querySelector(selector);
export const fromTemplate = (id) => $(id).content.firstElementChild.cloneNode(true);
export const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const sentence = (clause) => `${clause[0].toUpperCase()}${clause.slice(1)}.`;
export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
export const inOrder = new Intl.Collator(undefined, { numeric: true }).compare;

/** Give a list one row for each key. A row that stays keeps its focus, and what is typed in it. */
export function keepInStep(list, keys, newRow) {
  const wanted = new Set(keys);
  const rows = new Map([...list.children].map((row) => [row.dataset.key, row]));
  for (const [key, row] of rows) if (!wanted.has(key)) row.remove();
  let next = list.firstElementChild;
  return keys.map((key, place) => {
    const row = rows.get(key) ?? newRow(place);
    row.dataset.key = key;
    if (row === next) next = row.nextElementSibling;
    else list.insertBefore(row, next);
    return row;
  });
}

/** Whether the user chooses the action, and not Cancel or Escape. */
export function ask(question, action) {
  const dialog = $("#question");
  $("#question-text").textContent = question;
  $("#yes").textContent = action;
  $("#yes").onclick = () => dialog.close("yes");
  $("#no").onclick = () => dialog.close();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes");
  });
}
