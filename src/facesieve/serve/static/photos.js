// Reading photos one after another, and laying their faces out in an album for each folder.

import { post } from "./api.js";
import { stopCamera } from "./camera.js";
import { enrol, facesIn, newCard } from "./cards.js";
import { limits, refresh } from "./changes.js";
import { $, count, fromTemplate, inOrder, make } from "./dom.js";
import { action, showProblem } from "./notices.js";
import { showOnStage } from "./stage.js";

const MAX_FILES = 1000;
const FORM_BYTES = 10_000; // ample for what a request holds beside its photo
const MAX_UNFOLDED = 3; // files that were left out

let turn = 0; // rises as the photos are cleared, so that a late reply about an old one is dropped

export function clearPhotos() {
  turn++;
  stopCamera();
  showOnStage(null);
  showProblem(null);
  $("#albums").replaceChildren();
  $("#left-out ul").replaceChildren();
  $("#status").textContent = "";
  $("#left-out").hidden = $("#reading").hidden = $("progress").hidden = true;
}

/** Show the faces of these files, in place of those on show. */
export async function readPhotos(files) {
  clearPhotos();
  if (!files.length) throw new Error("That holds no files: choose photos, or a folder of them.");
  if (files.length > MAX_FILES) {
    throw new Error(`The page takes ${MAX_FILES} files at a time, not ${files.length}: choose fewer.`);
  }
  files.sort((one, other) => inOrder(pathOf(one), pathOf(other)));
  const myTurn = turn;
  const albums = new Map();
  let nRead = 0;
  try {
    for (const each of files) {
      showProgress(`Reading photo ${nRead + 1} of ${files.length}…`, nRead / files.length);
      const seen = await look(each.file, files.length === 1);
      if (myTurn !== turn) return;
      nRead++;
      if (seen.preview) showOnStage(seen);
      if (!seen.faces.length) leaveOut(each, seen.reason ?? "no face was found");
      else addFaces(albums, each, seen);
    }
  } finally {
    const unread = nRead < files.length ? ` ${count(files.length - nRead, "file")} not read.` : "";
    const found = `${count(facesIn($("#albums")).length, "face")} in ${count(nRead, "file")}.`;
    if (myTurn === turn) showProgress(found + unread, 1);
  }
  await refresh({ evenIfUnchanged: true }); // the model may have changed between two photos
}

/** Put a card's photo on the stage, unless the user has moved on by the time that it comes. */
export async function enlarge(looking, faces) {
  const myTurn = turn;
  const seen = await looking;
  if (myTurn !== turn) return;
  if (!seen.preview) throw new Error(`The photo cannot be shown: ${seen.reason}.`);
  stopCamera();
  showOnStage({ ...seen, faces });
  $("#reading").hidden = false; // for its Clear button
  $("#stage").scrollIntoView({ block: "nearest" });
}

/** What the server sees in a file, or the `reason` why the file is of no use. */
async function look(file, preview) {
  const unfit = (reason) => ({ faces: [], reason });
  if (file.size + FORM_BYTES > limits.max_bytes) {
    return unfit(`larger than ${limits.max_bytes / 1e6} MB`);
  }
  const content = await file.arrayBuffer().catch(() => null);
  if (!content) return unfit("the browser cannot open it");
  return post("page/look", { image: new Blob([content]), preview }).catch((error) => {
    if (error.status === 400) return unfit(error.reason ?? error.message);
    throw error;
  });
}

function addFaces(albums, { file, folder }, { faces }) {
  if (!albums.has(folder)) albums.set(folder, newAlbum(folder));
  faces.sort((one, other) => one.x_min - other.x_min);
  for (const [place, face] of faces.entries()) {
    const caption = faces.length > 1 ? `${file.name}, face ${place + 1}` : file.name;
    const card = newCard(face, file.name, caption);
    $(".thumbnail", card).onclick = action(() => enlarge(look(file, true), faces));
    $(".faces", albums.get(folder)).append(card);
  }
}

function newAlbum(folder) {
  const album = $("#albums").appendChild(fromTemplate("#album"));
  $("h3", album).textContent = folder;
  $("input", album).defaultValue = folder.split("/").at(-1);
  $("form", album).onsubmit = action(() => enrol(toEnrol(album), $("input", album).value));
  return album;
}

/** Each photo's one clear face, unless it is enrolled. Those of a group are named one by one. */
function toEnrol(album) {
  const isFit = ({ is_subject, flaw, verdict }) => is_subject && !flaw && verdict?.enrolled === null;
  return facesIn(album).filter(isFit);
}

function offerBatches() {
  for (const album of $("#albums").children) {
    const number = toEnrol(album).length;
    $("form", album).hidden = number < 2 || !$("progress").hidden;
    $("form button", album).textContent = `Enrol ${number} photos`;
  }
}

function leaveOut(each, reason) {
  const list = $("#left-out ul");
  list.append(make("li", { textContent: `${pathOf(each)}: ${reason}.` }));
  $("#left-out summary").textContent = `${count(list.children.length, "file")} left out`;
  $("#left-out").open = list.children.length <= MAX_UNFOLDED;
  $("#left-out").hidden = false;
}

function showProgress(text, share) {
  $("#reading").hidden = false;
  $("#status").textContent = text;
  Object.assign($("progress"), { value: share, hidden: share === 1 });
  if (share === 1) offerBatches();
}

function pathOf({ file, folder }) {
  return folder ? `${folder}/${file.name}` : file.name;
}

document.addEventListener("verdicts", offerBatches);
