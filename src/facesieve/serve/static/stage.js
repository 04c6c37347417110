// The stage: a photo or the camera's picture, with a box, a name and the dots for each face.

import { isNamed, nameOf } from "./cards.js";
import { $, make } from "./dom.js";

const CANVAS_SIDE = 1600;

let shown = null;

/** Show what `look` gave: over its `preview` or, if it has none, over the camera's picture. */
export function showOnStage(seen) {
  shown = seen;
  $("#stage").hidden = !seen;
  $("#picture").hidden = !seen?.preview;
  $("#picture").src = seen?.preview ?? "data:,";
  if (!seen) return $("#boxes").replaceChildren();
  $("#frame").style.setProperty("--ratio", seen.width / seen.height);
  $(".switch").hidden = seen.faces[0]?.locations.length === 0; // a network that is used whole
  drawBoxes();
  drawLocations(seen);
}

function drawBoxes() {
  if (shown) $("#boxes").replaceChildren(...shown.faces.map((face) => box(face, shown)));
}

/** The style sheet places the outline and its label, from shares of the picture's size. */
function box(face, { width, height }) {
  const element = make("div", { className: isNamed(face) ? "named" : "" });
  element.append(make("i"), make("span", { textContent: nameOf(face), dir: "auto" }));
  element.style.setProperty("--x", `${(100 * face.x_min) / width}cqw`);
  element.style.setProperty("--y", `${(100 * face.y_min) / height}cqh`);
  element.style.setProperty("--width", `${(100 * (face.x_max - face.x_min)) / width}cqw`);
  element.style.setProperty("--height", `${(100 * (face.y_max - face.y_min)) / height}cqh`);
  return element;
}

/** Dots that shrink as they grow many, so that the face shows through. */
function drawLocations({ width, height, faces }) {
  const canvas = $("#locations");
  const scale = CANVAS_SIDE / Math.max(width, height);
  canvas.width = width * scale;
  canvas.height = height * scale;
  const pen = canvas.getContext("2d");
  pen.scale(scale, scale);
  pen.fillStyle = "#fde047";
  pen.strokeStyle = "#000a";
  for (const { x_min, x_max, locations } of faces) {
    const spacing = (x_max - x_min) / Math.sqrt(Math.max(locations.length, 50));
    const radius = spacing / 9;
    pen.lineWidth = radius / 3;
    for (const [x, y] of locations) {
      pen.beginPath();
      pen.arc(x + 0.5, y + 0.5, radius, 0, 2 * Math.PI);
      pen.fill();
      pen.stroke();
    }
  }
}

document.addEventListener("verdicts", drawBoxes);
