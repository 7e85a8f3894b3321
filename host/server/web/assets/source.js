// The panel that shows a citation's source: beside the answer, or over it on a narrow screen.

import * as api from "./api.js";
import { caveats, cellOf, check, place } from "./citation.js";
import { button, element, find, messageOf, notice } from "./dom.js";
import { save } from "./download.js";
import { excerpt, marked } from "./excerpt.js";
import { PageView } from "./picture.js";

const panel = find("source", HTMLDialogElement);
const facts = find("source-facts", HTMLElement);
const tools = find("source-tools", HTMLElement);
const content = find("passage", HTMLElement);
const narrow = matchMedia("(width < 800px)");
/** The entry in the history that the panel has while it covers the page, so that Back closes it. */
const COVERED = "source";
/** The statuses under which the host's check is still shown, since nothing says that the source has changed. */
const HOLDING = ["current", "edited", "withheld", "quote_only"];

/** What is shown. @type {{control: HTMLElement, pages?: PageView} | undefined} */
let shown;

/** @param {string} session @param {Citation} citation @param {HTMLElement} control */
export async function openSource(session, citation, control) {
  forget();
  const mine = (shown = { control });
  control.classList.add("shown");
  const { path, label } = place(citation);
  const cell = cellOf(citation);
  find("source-title", HTMLElement).textContent = `[${citation.number}] ${label}`;
  facts.replaceChildren(
    element("p", { className: "quiet" }, [[path, ...(citation.origin?.headings ?? [])].join(" › ")]),
  );
  if (cell) facts.append(element("p", { className: "cell", dir: "auto" }, marked(cell)));
  tools.replaceChildren();
  content.replaceChildren(element("p", { className: "quiet" }, ["Loading…"]));
  if (narrow.matches && history.state !== COVERED) history.pushState(COVERED, "");
  if (narrow.matches) panel.showModal();
  else panel.show();
  panel.querySelector("button")?.focus();

  const passage = await api.passage(session, citation.number ?? 0).catch(messageOf);
  if (shown !== mine) return;
  if (typeof passage === "string") {
    facts.append(notice("bad", `Only the recorded quote is shown. ${passage}`));
    return showText(excerpt({ before: "", match: citation.quote ?? "", after: "" }));
  }
  facts.append(...verdict(citation, passage));
  await present(session, citation.number ?? 0, passage);
}

/** @param {Citation} citation @param {Passage} passage */
function verdict(citation, { status, note, masked }) {
  const checked = element("p", { className: `check ${citation.grounding}` }, [check(citation)]);
  return [
    ...(HOLDING.includes(status) ? [checked] : []),
    ...caveats(citation).map((caveat) => element("p", { className: "check" }, [caveat])),
    ...(note ? [notice(status === "quote_only" ? "plain" : "warn", note)] : []),
    ...(masked
      ? [notice("plain", "Some text may be masked here, so the page and the file are not offered.")]
      : []),
  ];
}

/**
 * The page if it can be drawn, and otherwise the text.
 * @param {string} session @param {number} number @param {Passage} passage
 */
async function present(session, number, passage) {
  const mine = shown;
  const { original } = passage;
  if (!mine || !original) return showText(excerpt(passage));
  const fetchFile = () =>
    api.original(session, number).then(
      (file) => save(original.name, file),
      (error) => facts.append(notice("bad", messageOf(error))),
    );
  const download = button("Download", fetchFile, { className: "subtle download", title: original.name });
  if (!original.page) {
    tools.replaceChildren(download);
    return showText(excerpt(passage));
  }

  const pages = (mine.pages = new PageView(session, number, original, original.page));
  /** @param {HTMLElement} chosen */
  const choose = (chosen) => {
    for (const tab of [pageTab, textTab]) tab.ariaPressed = String(tab === chosen);
    pages.controls.hidden = chosen === textTab;
    if (chosen === textTab) return showText(excerpt(passage));
    content.replaceChildren(pages.node);
    pages.reveal();
  };
  /** @type {HTMLElement} */
  const pageTab = button("Page", () => choose(pageTab));
  /** @type {HTMLElement} */
  const textTab = button("Text", () => choose(textTab));
  tools.replaceChildren(element("span", { className: "tabs" }, [pageTab, textTab]), pages.controls, download);
  choose(pageTab);
  const failure = await pages.load().catch(messageOf);
  if (shown !== mine) return pages.release();
  if (!failure) return pages.node.isConnected && pages.reveal();
  facts.append(notice("warn", failure));
  choose(textTab);
}

/** @param {HTMLElement[]} nodes */
function showText(nodes) {
  content.replaceChildren(element("div", { className: "excerpt" }, nodes));
  const cited = content.querySelector("td.cited") ?? content.querySelector("mark");
  cited?.scrollIntoView({ block: "center", inline: "nearest" });
}

function forget() {
  shown?.control.classList.remove("shown");
  shown?.pages?.release();
  shown = undefined;
}

export function closeSource() {
  const control = panel.contains(document.activeElement) ? shown?.control : undefined;
  const wasOpen = shown !== undefined;
  panel.close();
  forget();
  control?.focus();
  if (wasOpen && history.state === COVERED) history.back();
}

panel.addEventListener("close", () => panel.open || closeSource());
panel.addEventListener("submit", (event) => {
  event.preventDefault();
  closeSource();
});
addEventListener("popstate", () => history.state !== COVERED && panel.matches(":modal") && closeSource());
// An open dialog cannot change between modal and not.
narrow.addEventListener("change", closeSource);
document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && !document.querySelector(".prompt[open]")) closeSource();
});
