// The list of enrolled people, who can be renamed and forgotten.

import { $, ask, count, fromTemplate, onSubmit, post, postOrAsk, tell } from "./api.js";

const status = $("#people-status");
let shown = "";

/** Bring the list up to date. If nothing has changed, an edit that is under way stays open. */
export async function showPeople() {
  const { people } = await post("page/people");
  if (JSON.stringify(people) === shown) return;
  shown = JSON.stringify(people);
  people.sort((one, other) => one.name.localeCompare(other.name, undefined, { numeric: true }));
  $("#nobody").hidden = people.length > 0;
  $("#people").replaceChildren(...people.map(personRow));
}

function personRow({ name, photos }) {
  const row = fromTemplate("#person-row");
  const form = $("form", row);
  const input = $("input", row);
  $("bdi", row).textContent = name;
  $("small", row).textContent = count(photos, "photo");
  $(".rename", row).ariaLabel = `Rename ${name}`;
  $(".forget", row).ariaLabel = `Forget ${name}`;
  input.ariaLabel = `New name for ${name}`;
  input.defaultValue = name;

  function setEditing(isEditing) {
    form.hidden = !isEditing;
    $("div", row).hidden = isEditing;
    (isEditing ? input : $(".rename", row)).focus();
    if (isEditing) input.select();
  }
  $(".rename", row).onclick = () => setEditing(true);
  form.onreset = () => setEditing(false);
  form.onkeydown = (event) => {
    if (event.key === "Escape") form.reset();
  };
  onSubmit(form, status, async () => {
    await rename(name, input.value);
    form.reset();
  });
  $(".forget", row).onclick = () => forget(name).catch((error) => tell(status, error));
  return row;
}

async function rename(old, name) {
  const question = `Make them and ${old} one person? This cannot be undone.`;
  const reply = await postOrAsk("page/rename", { userid: old, name }, question, "Join them");
  if (reply) await changed(`${old} is now ${reply.name}.`);
}

async function forget(name) {
  if (!(await ask(`Forget ${name}? This cannot be undone.`, "Forget"))) return;
  await post("v1/vision/face/delete", { userid: name });
  await changed(`Forgot ${name}.`);
}

async function changed(news) {
  await showPeople();
  tell(status, news);
  $("#people-title").focus();
  document.dispatchEvent(new Event("peoplechange"));
}
