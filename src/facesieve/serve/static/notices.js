// The two lines at the foot of the screen: what has just been done, and what has gone wrong.

import { $ } from "./dom.js";

const NEWS_SECONDS = 8;

let problem = null;
let newsTimer;

/** Tell what was done. With `undo`, offer that for as long as the news stays. */
export function showNews(text, undo = null, seconds = NEWS_SECONDS) {
  $("#news p").textContent = text;
  $("#undo").hidden = !undo;
  $("#undo").onclick = undo && action(undo);
  clearTimeout(newsTimer);
  if (!text) return;
  newsTimer = setTimeout(() => showNews(""), 1000 * seconds);
  // The button that was pressed may have gone with the change.
  if (document.activeElement === document.body) $("#news").focus();
}

export function showProblem(error) {
  problem = error;
  const text = error?.message ?? "";
  if ($("#problem p").textContent !== text) $("#problem p").textContent = text;
}

export function endOutage() {
  if (problem?.isOutage) showProblem(null);
}

/** A handler that clears the last problem, does its work once at a time, and shows any failure. */
export function action(work) {
  let isBusy = false;
  return async (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    showProblem(null);
    await work().catch(showProblem);
    isBusy = false;
  };
}

$("#news .close").onclick = () => showNews("");
$("#problem .close").onclick = () => showProblem(null);
