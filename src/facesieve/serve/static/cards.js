// A card for each face: who it is, what is odd about it, and the ways to enrol it.

import { post } from "./api.js";
import { announce, change, onChange } from "./changes.js";
import { $, ask, count, fromTemplate, sentence } from "./dom.js";
import { action } from "./notices.js";
import { removePhoto } from "./people.js";

const faceOf = new WeakMap(); // by card

export const nameOf = ({ verdict }) => verdict?.enrolled?.name ?? verdict?.person ?? "Unknown";
export const isNamed = ({ verdict }) => Boolean(verdict?.enrolled ?? verdict?.person);
export const facesIn = (part) => [...part.querySelectorAll(".face")].map((card) => faceOf.get(card));

/** The card of a face that `look` gave, which keeps the face's `verdict` up to date. */
export function newCard(face, file, caption) {
  const card = fromTemplate("#face-card");
  faceOf.set(card, Object.assign(face, { file, card }));
  $("img", card).src = face.thumbnail;
  $(".caption", card).textContent = caption;
  $(".thumbnail", card).ariaLabel = `Show ${caption}`;
  $("input", card).ariaLabel = `Name for ${caption}`;
  $("input", card).oninput = () => ($(".problem", card).textContent = "");
  $("form", card).onsubmit = action(() => enrol([face], $("input", card).value));
  $(".offer", card).onclick = action(() => enrol([face], face.verdict.closest));
  $(".remove", card).onclick = action(() => {
    const { name, id } = face.verdict.enrolled;
    return removePhoto(name, id);
  });
  fill(face);
  return card;
}

/** Enrol faces under one name. Each that is left out says why on its card. */
export async function enrol(faces, name, force = false) {
  const reply = await change("page/enrol", { faces: asFile(faces), name, force });
  const [first] = reply.refused;
  if (faces.length === 1 && first?.can_force) {
    const question = `${sentence(first.reason)} Enrol it as ${name} all the same?`;
    return (await ask(question, "Enrol")) && enrol(faces, name, true);
  }
  for (const [place, { card }] of faces.entries()) {
    const refusal = reply.refused.find((each) => each.place === place);
    $(".problem", card).textContent = refusal ? `Not enrolled: ${refusal.reason}.` : "";
    if (!refusal) $("form", card).reset();
  }
  announce(outcome(reply, faces), reply);
}

function outcome({ name, added, moved_from: others, refused }, faces) {
  const nKnown = faces.length - added - refused.length;
  const nOdd = faces.filter(({ verdict }) => verdict?.warnings.length).length;
  const clauses = [
    added && !others.length && `Enrolled ${count(added, "photo")} of ${name}.`,
    others.length && `Moved the photo from ${others.join(" and ")} to ${name}.`,
    nKnown && `${name} already has ${faces.length === 1 ? "this photo" : `${nKnown} of these`}.`,
    refused.length && `Left out ${count(refused.length, "photo")}.`,
    (refused.length || nOdd) && `See the note beside ${count(refused.length + nOdd, "face")}.`,
  ];
  return clauses.filter(Boolean).join(" ");
}

function fill(face) {
  const { card, flaw, verdict } = face;
  const canEnrol = Boolean(verdict && !flaw);
  $("b", card).textContent = nameOf(face);
  $(".explanation", card).textContent = explanation(face);
  $(".warning", card).textContent = verdict?.warnings.join(" ") ?? "";
  $(".problem", card).textContent = "";
  $("form", card).hidden = !canEnrol;
  $("input", card).defaultValue = isNamed(face) ? nameOf(face) : ""; // which yields to typing
  $("form button", card).textContent = verdict?.enrolled ? "Change" : "Enrol";
  $(".remove", card).hidden = !verdict?.enrolled;
  $(".offer", card).hidden = !canEnrol || isNamed(face) || !verdict.closest;
  $(".offer bdi", card).textContent = verdict?.closest;
}

function explanation({ flaw, verdict }) {
  if (flaw) return sentence(flaw);
  if (!verdict) return "The model was trained again: load this photo again.";
  if (verdict.enrolled) return "Enrolled from this photo.";
  if (verdict.person) return "Recognised.";
  if (verdict.closest) return `Closest to ${verdict.closest}, but not close enough to be named.`;
  return "Nobody is enrolled yet.";
}

function asFile(faces) {
  return new Blob([JSON.stringify(faces.map(({ record, file }) => ({ record, file })))]);
}

onChange(async () => {
  const faces = facesIn(document);
  if (!faces.length) return;
  const { verdicts } = await post("page/judge", { faces: asFile(faces) });
  for (const [place, face] of faces.entries()) {
    if (JSON.stringify(face.verdict) === JSON.stringify(verdicts[place])) continue;
    face.verdict = verdicts[place];
    fill(face);
  }
  document.dispatchEvent(new Event("verdicts"));
});
