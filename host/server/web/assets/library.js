// The library's documents, by folder or by search, and choosing some to ask about.

import { catalog, folded, followCatalog, refreshCatalog } from "./catalog.js";
import { button, counted, element, find, sentence } from "./dom.js";
import { saveDraft } from "./drafts.js";
import { go, route } from "./route.js";
import { globOf } from "./scope.js";
import { acceptFiles, removeButton } from "./uploads.js";

/** @typedef {import("./catalog.js").Entry} Entry */
/** @typedef {{path: string, entries: Entry[]}} Folder An archive or a mail with attachments is one too. */

/** How many more rows are drawn at a time. */
const BATCH = 200;
const STATES = { ready: "Ready", failed: "Failed", unsupported: "Not read", withdrawn: "File gone" };
/** The server's warning for a file of an unknown kind. A reader cannot add a loader, so the page rewords it. */
const NO_LOADER = "no loader takes it";

const list = find("documents", HTMLElement);
const filter = find("library-filter", HTMLInputElement);
const state = find("library-state", HTMLSelectElement);
const more = find("more", HTMLButtonElement);

/** The paths of documents and folders. @type {Set<string>} */
const chosen = new Set();
/** The open folder, with a slash at its end unless it is the top. */
let folder = "";
let shown = BATCH;

export async function showLibrary() {
  try {
    await refreshCatalog();
  } finally {
    follow();
  }
}

const follow = () => followCatalog(() => route().view === "library");

/** @param {Entry} entry */
const needsAttention = ({ status, warnings }) => status !== "ready" || warnings.length > 0;

function draw() {
  const all = catalog.entries ?? [];
  const unread = all.filter(({ status }) => status === "failed" || status === "unsupported").length;
  const counts = [counted(all.filter(({ status }) => status === "ready").length, "document")];
  if (unread) counts.push(`${unread.toLocaleString("en")} not read`);
  find("library-count", HTMLElement).textContent = counts.join(" · ");

  const words = folded(filter.value).split(/\s+/).filter(Boolean);
  const isSearch = words.length > 0 || state.value !== "";
  if (!all.some(({ path }) => path.startsWith(folder))) folder = "";
  const matches = (/** @type {Entry} */ entry) =>
    words.every((word) => entry.key.includes(word)) && (!state.value || needsAttention(entry));
  const { folders, files } = isSearch ? { folders: [], files: all.filter(matches) } : contents(all);
  const rows = [
    ...folders.slice(0, shown).map(folderRow),
    ...files
      .slice(0, Math.max(shown - folders.length, 0))
      .map((entry) => fileRow(entry, isSearch ? "" : folder)),
  ];
  const nothing = element("li", { className: "quiet" }, [
    all.length ? "No document matches." : "No documents yet.",
  ]);
  const focused = list.contains(document.activeElement) ? document.activeElement?.ariaLabel : undefined;
  list.replaceChildren(...(rows.length ? rows : [nothing]));
  if (focused)
    [...list.querySelectorAll("input, button")]
      .filter(isControl)
      .find((it) => it.ariaLabel === focused)
      ?.focus();
  more.hidden = folders.length + files.length <= shown;
  more.textContent = `Show more (${(folders.length + files.length - shown).toLocaleString("en")} left)`;
  find("crumbs", HTMLElement).replaceChildren(...(isSearch || !folder ? [] : crumbs()));
  find("chosen", HTMLElement).hidden = chosen.size === 0;
  find("chosen-count", HTMLElement).textContent = `${chosen.size} chosen`;
}

/** @param {Element} node */
const isControl = (node) => node instanceof HTMLElement;

/** What is directly in the open folder. @param {Entry[]} all */
function contents(all) {
  /** @type {Map<string, Folder>} */
  const folders = new Map();
  const files = [];
  for (const entry of all.filter(({ path }) => path.startsWith(folder))) {
    const slash = entry.path.includes("://") ? -1 : entry.path.indexOf("/", folder.length);
    const path = entry.path.slice(0, slash);
    if (slash < 0) files.push(entry);
    else if (folders.has(path)) folders.get(path)?.entries.push(entry);
    else folders.set(path, { path, entries: [entry] });
  }
  return { folders: [...folders.values()], files };
}

function crumbs() {
  const names = folder.split("/").slice(0, -1);
  const steps = names.map((name, at) => button(name, () => open(`${names.slice(0, at + 1).join("/")}/`)));
  return [button("All documents", () => open("")), ...steps.flatMap((step) => ["›", step])];
}

/** @param {string} path */
function open(path) {
  folder = path;
  shown = BATCH;
  draw();
  list.querySelector("input")?.focus();
}

/** @param {Folder} folder */
function folderRow({ path, entries }) {
  const name = path.slice(folder.length);
  const attention = entries.filter(needsAttention).length;
  const isFile = entries.some((entry) => entry.container === path);
  return element("li", {}, [
    checkbox(
      path,
      entries.some(({ status }) => status === "ready"),
    ),
    button(`${name}/`, () => open(`${path}/`), {
      className: "name folder",
      ariaLabel: `Open ${path}`,
      dir: "auto",
    }),
    element("span", { className: "quiet" }, [counted(entries.length, "file")]),
    element("span", { className: attention ? "state failed" : "state" }, [
      attention ? `${attention} to check` : "",
    ]),
    isFile ? removeButton(path) : "",
  ]);
}

/** @param {Entry} entry @param {string} within The part of its path that goes without saying. */
function fileRow({ path, status, pages, warnings, container }, within) {
  return element("li", {}, [
    checkbox(path, status === "ready"),
    element("span", { className: "name", dir: "auto" }, [path.slice(within.length)]),
    element("span", { className: "quiet" }, [pages ? counted(pages, "page") : ""]),
    element("span", { className: `state ${status}` }, [STATES[status]]),
    container || path.includes("://") ? "" : removeButton(path),
    ...warnings.map((warning) =>
      element("small", {}, [warning === NO_LOADER ? "This kind of file cannot be read." : sentence(warning)]),
    ),
  ]);
}

/** @param {string} path @param {boolean} canBeAsked */
function checkbox(path, canBeAsked) {
  const isInChosen = [...chosen].some((above) => path.startsWith(`${above}/`));
  const onchange = () => {
    for (const below of chosen) if (below.startsWith(`${path}/`)) chosen.delete(below);
    if (!chosen.delete(path)) chosen.add(path);
    draw();
  };
  const checked = chosen.has(path) || (isInChosen && canBeAsked);
  const disabled = isInChosen || (!canBeAsked && !checked);
  return element("input", { type: "checkbox", ariaLabel: `Choose ${path}`, checked, disabled, onchange });
}

/** Hands what is chosen to a draft, and goes there. @param {string} owner @param {string} hash */
function use(owner, hash) {
  saveDraft(owner, { scope: [...chosen].map(globOf) });
  chosen.clear();
  draw();
  go(hash);
}

for (const control of [filter, state])
  control.addEventListener("input", () => {
    shown = BATCH;
    draw();
  });
more.addEventListener("click", () => {
  shown += BATCH;
  draw();
});
find("choose-none", HTMLElement).addEventListener("click", () => {
  chosen.clear();
  draw();
  filter.focus();
});
find("ask-chosen", HTMLElement).addEventListener("click", () => use("", ""));
find("grid-chosen", HTMLElement).addEventListener("click", () => use("/grid", "#/grid"));
catalog.addEventListener("entries", draw);
catalog.addEventListener("status", follow);
acceptFiles(() => folder);
