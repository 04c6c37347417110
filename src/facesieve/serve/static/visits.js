// The door's recent visits, each as the card of its visitor's face.

import { post } from "./api.js";
import { newCard } from "./cards.js";
import { $, keepInStep, make } from "./dom.js";
import { action } from "./notices.js";
import { enlarge } from "./photos.js";

const WHEN = { weekday: "short", day: "numeric", month: "short", hour: "numeric", minute: "2-digit" };

/** Bring the list up to date. A visit gets a better picture while it lasts, but not under typing. */
export async function showVisits() {
  const { visits } = await post("page/visits");
  $("#door").hidden = !visits;
  if (!visits) return;
  $("#no-visits").hidden = visits.length > 0;
  const rows = keepInStep($("#visits"), visits.map(({ file }) => file), () => make("div"));
  for (const [place, row] of rows.entries()) {
    if (row.dataset.stamp === visits[place].stamp || isInUse(row)) continue;
    const card = await visitCard(visits[place]);
    if (isInUse(row)) continue;
    row.replaceChildren(card);
    row.dataset.stamp = visits[place].stamp;
  }
}

function isInUse(row) {
  const input = $("input", row);
  return input && input.value !== input.defaultValue;
}

async function visitCard({ file, time, camera }) {
  const caption = `${camera}, ${new Date(time).toLocaleString([], WHEN)}`;
  const { faces } = await post("page/visit", { file }).catch((error) => {
    if (error.status === 400) return { faces: [] };
    throw error;
  });
  if (!faces.length) return make("p", { className: "panel", textContent: `${caption}: no clear face.` });
  const card = newCard(faces[0], file, caption);
  const look = () => post("page/visit", { file, preview: true });
  $(".thumbnail", card).onclick = action(() => enlarge(look(), faces.slice(0, 1)));
  return card;
}
