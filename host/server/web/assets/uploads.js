// Adding files to the library, following them as they are read, and removing them.

import * as api from "./api.js";
import { catalog, refreshCatalog } from "./catalog.js";
import { button, counted, element, find, messageOf, notice } from "./dom.js";
import { announce, attempt, confirm } from "./feedback.js";
import { go } from "./route.js";

const STOPPED = {
  over_budget:
    "The budget for reading documents is spent, so some are left unread. Whoever runs the server can renew it.",
  failed: "The library could not be updated. The server's log says why.",
};
const PASSED_OVER = "It seems to hold a secret, or the library is set to ignore it.";

const picker = find("files", HTMLInputElement);

/** 0 if the server takes no uploads. */
let maxBytes = 0;
/** The files that have not reached the server, by their paths. @type {Map<string, {label: string, error?: string}>} */
const sending = new Map();

/** @param {number} limit */
export function allowUploads(limit) {
  maxBytes = limit;
  document.body.classList.add("uploads");
  find("add", HTMLElement).hidden = false;
}

/** Takes files that are picked, or dropped anywhere on the page. @param {() => string} folder Where they go. */
export function acceptFiles(folder) {
  find("add", HTMLElement).addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    const files = [...(picker.files ?? [])].map((file) => ({ path: folder() + file.name, file }));
    picker.value = "";
    attempt(() => sendAll(files));
  });
  /** @param {DragEvent} event */
  const hasFiles = (event) => event.dataTransfer?.types.includes("Files");
  // Left to itself, the browser would leave the page to show a dropped file.
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dropping"));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove("dropping");
    const items = [...(event.dataTransfer?.items ?? [])].map(
      (item) => item.webkitGetAsEntry() ?? item.getAsFile(),
    );
    const into = find("library", HTMLElement).hidden ? "" : folder();
    if (maxBytes) go("#/library");
    attempt(async () => {
      if (!maxBytes) throw new Error("This server does not take uploads.");
      await sendAll((await Promise.all(items.map((item) => filesIn(item, into)))).flat());
    });
  });
}

/**
 * @param {FileSystemEntry | File | null} item @param {string} folder
 * @returns {Promise<{path: string, file: File}[]>}
 */
async function filesIn(item, folder) {
  if (!item) return [];
  const path = folder + item.name;
  if (item instanceof File) return [{ path, file: item }];
  if (item.isFile)
    return [
      {
        path,
        file: await new Promise((...settle) => /** @type {FileSystemFileEntry} */ (item).file(...settle)),
      },
    ];
  const reader = /** @type {FileSystemDirectoryEntry} */ (item).createReader();
  const found = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const entries = await new Promise((...settle) => reader.readEntries(...settle));
    if (entries.length === 0) return found;
    for (const entry of entries)
      if (!/^(\.|~\$)/.test(entry.name)) found.push(...(await filesIn(entry, `${path}/`)));
  }
}

/** Those that are there already are sent again only if the user says so. @param {{path: string, file: File}[]} files */
async function sendAll(files) {
  const known = new Set(
    catalog.entries?.filter(({ status }) => status !== "withdrawn").map(({ path }) => path),
  );
  const taken = files.filter(({ path }) => known.has(path));
  const fresh = files.filter(({ path }) => !known.has(path));
  for (const { path } of fresh) sending.set(path, { label: "Waiting" });
  for (const upload of fresh) if ((await send(upload, false)) === "taken") taken.push(upload);
  if (taken.length === 0) return;
  const names = element(
    "ul",
    {},
    taken.map(({ path }) => element("li", { dir: "auto" }, [path])),
  );
  const title =
    taken.length === 1
      ? "Replace the file of this name?"
      : `Replace the ${taken.length} files of these names?`;
  if (await confirm(title, "Replace", [names])) for (const upload of taken) await send(upload, true);
}

/** @param {{path: string, file: File}} upload @param {boolean} replace */
async function send({ path, file }, replace) {
  sending.set(path, { label: "Sending…" });
  draw();
  try {
    if (file.size > maxBytes) throw new Error(`It is over this server's limit of ${maxBytes / 2 ** 20} MiB.`);
    await api.upload(path, file, replace);
    sending.delete(path);
    await refreshCatalog().catch(() => undefined);
  } catch (error) {
    sending.delete(path);
    if (error instanceof api.Refusal && error.status === 409) return "taken";
    sending.set(path, { label: "Not added", error: messageOf(error) });
  } finally {
    draw();
  }
}

/** It is shown only if the server allows it. @param {string} path */
export function removeButton(path) {
  const remove = async () => {
    const warning = element("p", { dir: "auto" }, [`${path} will be deleted from the server, for everyone.`]);
    if (!(await confirm("Remove this file?", "Remove", [warning]))) return;
    control.textContent = "Removing…";
    await api.removeDocument(path).finally(() => (control.textContent = "Remove"));
    announce(`Removed ${path}`);
    await refreshCatalog();
  };
  const control = button("Remove", () => attempt(remove), {
    className: "subtle remove",
    ariaLabel: `Remove ${path}`,
  });
  return control;
}

function draw() {
  const { waiting, passed_over, progress, stopped } = catalog.status;
  /** @param {string} path @param {string} label @param {import("./dom.js").Child[]} rest */
  const row = (path, label, rest) =>
    element("li", {}, [
      element("span", { className: "name", dir: "auto" }, [path]),
      element("span", { className: rest.length > 0 ? "state failed" : "state busy" }, [label]),
      ...rest,
    ]);
  /** @param {string} path */
  const dismiss = (path) => button("Dismiss", () => sending.delete(path) && draw());
  const isStuck = stopped === "failed" && !progress;
  const rows = [
    ...waiting.map((path) =>
      row(path, isStuck ? "Waiting" : "Reading…", isStuck ? [removeButton(path)] : []),
    ),
    ...passed_over.map((path) =>
      row(path, "Not read", [removeButton(path), element("small", {}, [PASSED_OVER])]),
    ),
    ...[...sending].map(([path, { label, error }]) =>
      row(path, label, error ? [dismiss(path), element("small", {}, [error])] : []),
    ),
  ];
  find("uploads", HTMLElement).replaceChildren(...rows);
  const scanned = progress?.scanned_pages ? `, ${counted(progress.scanned_pages, "page")} by OCR` : "";
  const reading = progress &&
    progress.total > 0 && [
      element("progress", { value: progress.done, max: progress.total, ariaLabel: "Documents read" }),
      element("span", { className: "quiet" }, [
        `Reading: ${progress.done} of ${progress.total} done${scanned}`,
      ]),
    ];
  find("activity", HTMLElement).replaceChildren(
    ...(reading || (stopped ? [notice("warn", STOPPED[stopped])] : [])),
  );
}

catalog.addEventListener("status", draw);
addEventListener(
  "beforeunload",
  (event) => [...sending.values()].some(({ error }) => !error) && event.preventDefault(),
);
