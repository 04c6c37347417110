// Talking to the server.

import { $, pause } from "./dom.js";
import { endOutage } from "./notices.js";

const BUSY_TRIES = 5;

let key = "";
let keyEntered = null; // a promise, while the key is being asked for

/** The server's reply to a form. A refusal is thrown, with the reply's fields and its `status`. */
export async function post(path, fields = {}, triesLeft = BUSY_TRIES) {
  const keySent = key;
  const { status, reply } = await send(path, { api_key: keySent, ...fields });
  if (status === 401) {
    if (keySent === key) await askForKey();
    return post(path, fields, triesLeft);
  }
  if (status === 503 && triesLeft) {
    await pause(1);
    return post(path, fields, triesLeft - 1);
  }
  if (!reply.success) throw Object.assign(new Error(reply.error), reply, { status });
  return reply;
}

async function send(path, fields) {
  const body = new FormData();
  for (const [field, value] of Object.entries(fields)) body.append(field, value);
  try {
    const response = await fetch(path, { method: "POST", body });
    const reply = await response.json();
    endOutage();
    return { status: response.status, reply };
  } catch {
    const error = new Error("The server does not answer: check that it is running.");
    throw Object.assign(error, { isOutage: true });
  }
}

function askForKey() {
  keyEntered ??= new Promise((resolve) => {
    const dialog = $("#unlock");
    $(".problem", dialog).textContent = key && "The server does not accept the key that was given.";
    $("form", dialog).onsubmit = (event) => {
      event.preventDefault();
      dialog.close();
    };
    dialog.onclose = () => {
      key = $("#key").value;
      $("#key").value = "";
      keyEntered = null;
      resolve();
    };
    dialog.showModal();
  });
  return keyEntered;
}
