// The live camera, whose faces are named as they appear.

import { post } from "./api.js";
import { $, pause } from "./dom.js";
import { showOnStage } from "./stage.js";

const PAUSE_SECONDS = 0.1; // between frames, which leaves the server time for other clients
const CAUSES = {
  NotAllowedError: "The browser does not let this page use the camera",
  NotFoundError: "No camera was found",
};

const video = $("#video");
let session = null; // stands for one use of the camera, from the tap that asks for it

export const isCameraOn = () => session !== null;

/** Run the camera until it is stopped or fails. */
export async function runCamera() {
  const mine = (session = {});
  $("#camera").textContent = "Stop the camera";
  try {
    const stream = await openCamera();
    if (session !== mine) return release(stream);
    video.srcObject = stream;
    await video.play();
    showOnStage({ width: video.videoWidth, height: video.videoHeight, faces: [] });
    video.hidden = $("#take").hidden = false;
    while (session === mine && stream.active) {
      const seen = await post("page/look", { image: await cameraFrame() });
      if (session === mine) showOnStage(seen);
      await pause(PAUSE_SECONDS);
    }
  } catch (error) {
    if (session === mine) throw error;
  } finally {
    if (session === mine) stopCamera();
  }
}

export function stopCamera() {
  if (!session) return;
  session = null;
  release(video.srcObject);
  video.srcObject = null;
  video.hidden = $("#take").hidden = true;
  $("#camera").textContent = "Use the camera";
  showOnStage(null);
}

/** The camera's picture now, as a file that is named after the time. */
export async function cameraFrame() {
  const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight);
  canvas.getContext("2d").drawImage(video, 0, 0);
  const jpeg = await canvas.convertToBlob({ type: "image/jpeg", quality: 0.92 });
  const time = new Date().toTimeString().slice(0, 8).replaceAll(":", ".");
  return new File([jpeg], `camera ${time}.jpg`);
}

async function openCamera() {
  const remedy = "choose a photo instead.";
  if (!navigator.mediaDevices) throw new Error(`The camera needs localhost or HTTPS: ${remedy}`);
  return navigator.mediaDevices.getUserMedia({ video: true }).catch(({ name }) => {
    throw new Error(`${CAUSES[name] ?? "The camera cannot be started"}: ${remedy}`);
  });
}

function release(stream) {
  for (const track of stream?.getTracks() ?? []) track.stop();
}
