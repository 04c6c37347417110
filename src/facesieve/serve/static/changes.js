// Keeping the page in step with the model, whoever changes it.

import { post } from "./api.js";
import { showNews } from "./notices.js";

export const limits = {}; // the server's

const listeners = [];
let version = "";
let queue = Promise.resolve();

/** Have `listener` called with everyone's name and number of photos, whenever the model changes. */
export const onChange = (listener) => listeners.push(listener);

/** Catch up with the model. Calls take turns, so that an old reply never undoes a new one. */
export function refresh({ evenIfUnchanged = false } = {}) {
  const catchUp = async () => {
    const state = await post("page/people", { version: evenIfUnchanged ? "" : version });
    Object.assign(limits, state.limits);
    if (state.people) await Promise.all(listeners.map((listener) => listener(state.people)));
    version = state.version;
  };
  queue = queue.then(catchUp, catchUp);
  return queue;
}

/** Ask for a change, and catch up even if it is refused: that may be for another tab's change. */
export async function change(path, fields) {
  try {
    return await post(path, fields);
  } finally {
    await refresh().catch(() => {}); // the change's own outcome matters more
  }
}

/** Tell what a change did, and offer Undo if its reply allows that. */
export function announce(news, { undo }) {
  if (!undo) return showNews(news);
  const takeBack = async () => {
    await change("page/undo", { undo }).catch((error) => {
      if (error.status === 400) showNews(""); // trying again would not help
      throw error;
    });
    showNews("Undone.");
  };
  showNews(news, takeBack, limits.undo_seconds);
}
