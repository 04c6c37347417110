// Talking to the server and asking the user. Names only ever reach the page as text.

export const $ = (selector, parent = document) => parent.querySelector(selector);
export const fromTemplate = (id) => $(id).content.firstElementChild.cloneNode(true);
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** The server's reply to a form. A refusal is thrown, with its `status` and `canForce`. */
export async function post(path, fields = {}) {
  const body = new FormData();
  body.append("api_key", $("#key").value);
  for (const [field, value] of Object.entries(fields)) body.append(field, value);
  const response = await fetch(path, { method: "POST", body }).catch(() => {
    throw new Error("The server does not answer: check that it is running.");
  });
  const reply = await response.json();
  if (reply.success) return reply;
  const error = new Error([reply.error, reply.reason].filter(Boolean).join(": "));
  throw Object.assign(error, { status: response.status, canForce: reply.can_force });
}

/** As `post`, but the user may overrule a refusal that allows it. Null if they do not. */
export async function postOrAsk(path, fields, question, action) {
  try {
    return await post(path, fields);
  } catch (error) {
    if (!error.canForce) throw error;
    const isSure = await ask(`${error.message} ${question}`, action);
    return isSure ? post(path, { ...fields, force: true }) : null;
  }
}

/** Whether the user chooses the action, and not Cancel or Escape. */
export function ask(question, action) {
  const dialog = $("#question");
  $("#question-text").textContent = question;
  $("#yes").textContent = action;
  $("#yes").onclick = () => dialog.close("yes");
  $("#no").onclick = () => dialog.close();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes");
  });
}

/** Put news, or an Error's message, in a line that screen readers announce. */
export function tell(line, news) {
  const text = news.message ?? news;
  line.classList.toggle("problem", news instanceof Error);
  if (line.textContent !== text) line.textContent = text;
}

/** Run `work` when a form is sent, and show its failure in `line`. */
export function onSubmit(form, line, work) {
  form.onsubmit = (event) => {
    event.preventDefault();
    work().catch((error) => tell(line, error));
  };
}
