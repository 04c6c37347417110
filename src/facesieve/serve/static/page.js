// The page's start: what each button does, and the regular look for others' changes.

import { cameraFrame, isCameraOn, runCamera, stopCamera } from "./camera.js";
import { refresh } from "./changes.js";
import { $ } from "./dom.js";
import { dropped, listed } from "./files.js";
import { action, showProblem } from "./notices.js";
import { clearPhotos, readPhotos } from "./photos.js";
import { showVisits } from "./visits.js";

const POLL_SECONDS = 3;

/** Read files, which may be still to come, in place of whatever is on show. */
function take(files) {
  clearPhotos();
  Promise.resolve(files).then(readPhotos).catch(showProblem);
}

async function catchUp() {
  if (!document.hidden) await refresh().then(showVisits).catch(showProblem);
}

async function poll() {
  await catchUp();
  setTimeout(poll, 1000 * POLL_SECONDS);
}

for (const [button, input] of [["#choose", "#files"], ["#choose-folder", "#folder"]]) {
  $(button).onclick = () => $(input).click();
  $(input).onchange = ({ target }) => {
    take(listed(target.files));
    target.value = ""; // so that the same files can be chosen again
  };
}
$("#clear").onclick = clearPhotos;
$("#camera").onclick = () => {
  if (isCameraOn()) return stopCamera();
  clearPhotos();
  runCamera().catch(showProblem);
};
$("#take").onclick = action(async () => take(listed([await cameraFrame()])));

document.addEventListener("paste", ({ clipboardData: { files } }) => {
  if (files.length) take(listed(files));
});
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  if (event.dataTransfer.types.includes("Files")) take(dropped(event.dataTransfer));
});
document.addEventListener("visibilitychange", () => (document.hidden ? stopCamera() : catchUp()));

poll();
