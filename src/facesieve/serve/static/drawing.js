// Drawing over the photo or the camera's picture: a box and a name for each face, and its dots.

import { $ } from "./api.js";

const CANVAS_SIDE = 1600;

export const nameOf = (face) => face.person ?? "Unknown";

/** Show the faces of a picture whose size, in the faces' pixels, is `width` by `height`. */
export function drawFaces({ width, height, faces }) {
  $("#invitation").hidden = true;
  $("#frame").hidden = false;
  $("#frame").style.setProperty("--ratio", width / height);
  $("#boxes").replaceChildren(...faces.map((face) => box(face, width, height)));

  const canvas = $("#locations");
  const scale = CANVAS_SIDE / Math.max(width, height);
  canvas.width = width * scale;
  canvas.height = height * scale;
  const pen = canvas.getContext("2d");
  pen.scale(scale, scale);
  for (const face of faces) drawLocations(pen, face);
}

export function clearStage() {
  $("#invitation").hidden = false;
  $("#frame").hidden = true;
}

/** Fill a canvas with one face of the photo on show. */
export function drawThumbnail(canvas, face, photoWidth) {
  const picture = $("#picture");
  const side = Math.max(face.x_max - face.x_min, face.y_max - face.y_min);
  const left = (face.x_min + face.x_max - side) / 2;
  const top = (face.y_min + face.y_max - side) / 2;
  const scale = picture.naturalWidth / photoWidth;
  const square = [left, top, side, side].map((length) => length * scale);
  canvas.getContext("2d").drawImage(picture, ...square, 0, 0, canvas.width, canvas.height);
}

function box(face, width, height) {
  const outline = document.createElement("div");
  const label = outline.appendChild(document.createElement("span"));
  label.textContent = nameOf(face);
  outline.classList.toggle("named", face.person !== null);
  outline.classList.toggle("at-top", face.y_min < height / 10);
  outline.style.left = `${(100 * face.x_min) / width}%`;
  outline.style.top = `${(100 * face.y_min) / height}%`;
  outline.style.width = `${(100 * (face.x_max - face.x_min)) / width}%`;
  outline.style.height = `${(100 * (face.y_max - face.y_min)) / height}%`;
  return outline;
}

/** Dots that shrink as they grow many, so that the face shows through. */
function drawLocations(pen, face) {
  const spacing = (face.x_max - face.x_min) / Math.sqrt(Math.max(face.locations.length, 50));
  const radius = spacing / 9;
  pen.fillStyle = "#fde047";
  pen.strokeStyle = "#000a";
  pen.lineWidth = radius / 3;
  for (const [x, y] of face.locations) {
    pen.beginPath();
    pen.arc(x + 0.5, y + 0.5, radius, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
  }
}
