// The files that were chosen, pasted or dropped, each as a `file` and the `folder` that it lay in.

const isHidden = (name) => name.startsWith(".");

/** From a file input or the clipboard. */
export function listed(files) {
  const paths = [...files].map((file) => ({ file, parts: file.webkitRelativePath.split("/") }));
  const shown = paths.filter(({ parts }) => !parts.slice(1).some(isHidden));
  return shown.map(({ file, parts }) => ({ file, folder: parts.slice(0, -1).join("/") }));
}

/** From a drop, with its folders opened. The browser empties a drop as soon as its event ends. */
export async function dropped({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) return listed(files);
  const found = [];
  for (const entry of entries) await collect(entry, "", found);
  return found;
}

async function collect(entry, folder, found) {
  if (entry.isFile) return found.push({ file: await new Promise(entry.file.bind(entry)), folder });
  const reader = entry.createReader();
  const path = folder ? `${folder}/${entry.name}` : entry.name;
  let some;
  while ((some = await new Promise(reader.readEntries.bind(reader))).length) {
    for (const inner of some) if (!isHidden(inner.name)) await collect(inner, path, found);
  }
}
