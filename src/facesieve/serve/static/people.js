// The enrolled people. Each opens to show their photos, and can be renamed or forgotten.

import { post } from "./api.js";
import { announce, change, limits, onChange } from "./changes.js";
import { $, ask, count, fromTemplate, inOrder, keepInStep } from "./dom.js";
import { action, showNews, showProblem } from "./notices.js";

export async function removePhoto(person, id) {
  const reply = await change("page/forget", { person, id });
  const forgotten = reply.is_forgotten ? " It was the last, so they are forgotten." : "";
  announce(`Removed a photo of ${person}.${forgotten} ${reply.traces ?? ""}`.trim(), reply);
}

async function forget(person) {
  const question = `Forget ${person}? You can undo this for ${limits.undo_seconds / 60} minutes.`;
  if (!(await ask(question, "Forget"))) return;
  const reply = await change("page/forget", { person });
  announce(`Forgot ${person}. ${reply.traces ?? ""}`.trim(), reply);
}

async function rename(person, name, force = false) {
  if (name.trim() === person) return showNews(`${person} has that name already.`);
  try {
    const reply = await change("page/rename", { person, name, force });
    const deed = force ? `Merged ${person} into` : `Renamed ${person} to`;
    announce(`${deed} ${reply.name}.`, reply);
  } catch (error) {
    if (!error.can_force) throw error;
    const question = `${error.message} Make them and ${person} one person?`;
    if (await ask(question, "Merge")) await rename(person, name, true);
  }
}

function personRow(person) {
  const row = fromTemplate("#person-row");
  $("bdi", row).textContent = person;
  $("input", row).defaultValue = person;
  $("input", row).ariaLabel = `New name for ${person}`;
  $(".forget", row).ariaLabel = `Forget ${person}`;
  $("details", row).ontoggle = () => showPhotos(row).catch(showProblem);
  $("form", row).onsubmit = action(() => rename(person, $("input", row).value));
  $(".forget", row).onclick = action(() => forget(person));
  return row;
}

async function showPhotos(row) {
  if (!$("details", row).open) return;
  const person = row.dataset.key;
  const { photos } = await post("page/photos", { person });
  const keys = photos.map((photo) => JSON.stringify(photo));
  keepInStep($("ul", row), keys, (place) => photoRow(person, photos[place]));
}

function photoRow(person, { id, file, date }) {
  const row = fromTemplate("#photo-row");
  const label = file ?? "A photo with no file name";
  const day = date && new Date(`${date}T00:00`).toLocaleDateString([], { dateStyle: "medium" });
  $("bdi", row).textContent = label;
  $("small", row).textContent = day ? `Enrolled ${day}` : "";
  $("button", row).ariaLabel = `Remove ${label}`;
  $("button", row).onclick = action(() => removePhoto(person, id));
  return row;
}

onChange(async (people) => {
  people.sort((one, other) => inOrder(one.name, other.name));
  const names = people.map(({ name }) => name);
  $("#nobody").hidden = names.length > 0;
  keepInStep($("#names"), names, (place) => new Option("", names[place]));
  const rows = keepInStep($("#people"), names, (place) => personRow(names[place]));
  for (const [place, row] of rows.entries()) {
    $("summary small", row).textContent = count(people[place].photos, "photo");
  }
  for (const row of rows) await showPhotos(row);
});
