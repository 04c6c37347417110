// The page: take a photo from a file or the camera, show its faces, and enrol them.

import { $, count, fromTemplate, onSubmit, post, postOrAsk, tell } from "./api.js";
import { clearStage, drawFaces, drawThumbnail, nameOf } from "./drawing.js";
import { showPeople } from "./people.js";

const CAMERA_PAUSE_MS = 100; // between frames, which leaves the server time for other clients

const status = $("#status");
const video = $("#video");
let photo = null; // the file on show
let turn = 0; // rises with each new picture, so that a late reply about an old one is dropped

async function showPhoto(file, news = "") {
  const myTurn = ++turn;
  photo = file;
  stopCamera();
  tell(status, "Looking…");
  try {
    const seen = await post("page/look", { image: file, preview: true });
    if (myTurn !== turn) return;
    $("#picture").src = seen.preview;
    await $("#picture").decode();
    if (myTurn !== turn) return;
    drawFaces(seen);
    const cards = seen.faces.map((face, place) => faceCard(file, face, place, seen.width));
    $("#faces").replaceChildren(...cards);
    tell(status, `${news} ${summary(seen.faces)}`.trim());
  } catch (error) {
    if (myTurn === turn) showFailure(error);
  }
}

function showFailure(error) {
  photo = null;
  stopCamera();
  clearStage();
  $("#faces").replaceChildren();
  tell(status, error);
}

function summary(faces) {
  if (!faces.length) return "No face was found.";
  return `${count(faces.length, "face")}: ${faces.map(nameOf).join(", ")}.`;
}

function faceCard(file, face, place, photoWidth) {
  const card = fromTemplate("#face-card");
  const input = $("input", card);
  card.tabIndex = -1;
  drawThumbnail($("canvas", card), face, photoWidth);
  $("b", card).textContent = nameOf(face);
  $("small", card).textContent = explanation(face);
  $("form", card).hidden = face.flaw !== null;
  $("button", card).textContent = face.person === null ? "Enrol" : "Add photo";
  input.value = face.person ?? "";
  input.ariaLabel = `Name of face ${place + 1}`;

  onSubmit($("form", card), $("p", card), async () => {
    const fields = { image: file, face: place, userid: input.value };
    const question = `Enrol it as ${input.value} all the same?`;
    const reply = await postOrAsk("page/name", fields, question, "Enrol");
    if (!reply) return;
    await showPeople();
    if (file !== photo) return;
    await showPhoto(file, `Enrolled ${reply.name}.`);
    $("#faces").children[place]?.focus();
  });
  return card;
}

function explanation({ flaw, score, threshold }) {
  if (flaw) return `${flaw[0].toUpperCase()}${flaw.slice(1)}.`;
  if (score === null) return "Nobody is enrolled yet.";
  return `Score ${score.toFixed(2)}. A name needs more than ${threshold.toFixed(2)}.`;
}

async function watchCamera() {
  const myTurn = ++turn;
  try {
    if (!navigator.mediaDevices) throw new Error("it needs localhost or HTTPS");
    const stream = await navigator.mediaDevices.getUserMedia({ video: true });
    if (myTurn !== turn) return stream.getTracks().forEach((track) => track.stop());
    video.srcObject = stream;
    await video.play();
  } catch (error) {
    return tell(status, new Error(`The camera cannot be used (${error.message}): choose a photo.`));
  }
  photo = null;
  showCamera(true);
  $("#faces").replaceChildren();
  drawFaces({ width: video.videoWidth, height: video.videoHeight, faces: [] });
  while (myTurn === turn) {
    try {
      const seen = await post("page/look", { image: await cameraFrame() });
      if (myTurn !== turn) return;
      drawFaces(seen);
      tell(status, `${summary(seen.faces)} Take the photo to name a face.`);
    } catch (error) {
      if (myTurn !== turn) return;
      if (error.status !== 503) return showFailure(error);
    }
    await new Promise((resolve) => setTimeout(resolve, CAMERA_PAUSE_MS));
  }
}

function cameraFrame() {
  const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight);
  canvas.getContext("2d").drawImage(video, 0, 0);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.92 });
}

function stopCamera() {
  if (!video.srcObject) return;
  video.srcObject.getTracks().forEach((track) => track.stop());
  video.srcObject = null;
  $("#picture").removeAttribute("src");
  showCamera(false);
}

function showCamera(isOn) {
  video.hidden = !isOn;
  $("#picture").hidden = isOn;
  $("#camera").textContent = isOn ? "Take the photo" : "Use the camera";
}

function takeFile([file]) {
  if (file && !$("main").hidden) showPhoto(file);
}

async function enter() {
  await showPeople();
  $("#unlock").hidden = true;
  $("main").hidden = false;
}

$("#choose").onclick = () => $("#file").click();
$("#file").onchange = ({ target }) => {
  takeFile(target.files);
  target.value = ""; // so that the same file can be chosen again
};
$("#camera").onclick = async () => (video.hidden ? watchCamera() : showPhoto(await cameraFrame()));
document.addEventListener("paste", (event) => takeFile(event.clipboardData.files));
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  takeFile(event.dataTransfer.files);
});
document.addEventListener("peoplechange", () => photo && showPhoto(photo));
window.addEventListener("focus", () => {
  if (!$("main").hidden) showPeople().catch((error) => tell($("#people-status"), error));
});
onSubmit($("#unlock"), $("#unlock p"), async () => {
  await enter();
  $("#choose").focus();
});

enter().catch((error) => {
  const isLocked = error.status === 401;
  $(isLocked ? "#unlock" : "main").hidden = false;
  if (isLocked) $("#key").focus();
  else tell(status, error);
});
