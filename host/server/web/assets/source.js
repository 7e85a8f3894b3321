// The panel that shows a cited passage: beside the answer, or over it on a narrow screen.

import * as api from "./api.js";
import { element, find, messageOf, notice } from "./dom.js";

const panel = find("source", HTMLDialogElement);
const facts = find("source-facts", HTMLElement);
const text = find("passage", HTMLElement);
const narrow = matchMedia("(width < 800px)");

const FINDINGS = {
  source: "Quote found in the document",
  artifact: "Found only in an extractor's text, not in the document",
  tool: "Found in a tool's result",
};

/** The control whose citation is shown. @type {HTMLElement | undefined} */
let opener;

/** Where a citation points: its file, then its page or the like. @param {Citation} citation */
export function place({ source, origin, locator }) {
  const { page, line } = origin ?? {};
  const position = origin ? { page, ...origin.locator, line: page ? null : line } : locator;
  const parts = Object.entries(position).filter(([, value]) => ["string", "number"].includes(typeof value));
  const path = origin?.file ?? source;
  const name = origin ? path.slice(path.lastIndexOf("/") + 1) || path : path;
  return { path, label: [name, ...parts.map((part) => part.join(" "))].join(", ") };
}

/** @param {Citation} citation */
export const finding = ({ grounding }) => (grounding ? FINDINGS[grounding] : "Not checked");

/** @param {string} session @param {Citation} citation @param {HTMLElement} control */
export async function openSource(session, citation, control) {
  opener?.classList.remove("shown");
  opener = control;
  control.classList.add("shown");
  const { path, label } = place(citation);
  find("source-title", HTMLElement).textContent = `[${citation.number}] ${label}`;
  facts.replaceChildren(
    element("p", { className: "quiet" }, [[path, ...(citation.origin?.headings ?? [])].join(" › ")]),
  );
  text.replaceChildren("Loading…");
  if (narrow.matches) panel.showModal();
  else panel.show();
  panel.querySelector("button")?.focus();

  const passage = await api.passage(session, citation.number ?? 0).catch(messageOf);
  if (opener !== control) return;
  const quote = element("mark", {}, [citation.quote ?? ""]);
  if (typeof passage === "string") {
    facts.append(notice("bad", `Only the recorded quote is shown. ${passage}`));
    text.replaceChildren(quote);
    return;
  }
  if (!["changed", "gone"].includes(passage.status)) {
    facts.append(element("p", { className: `finding ${citation.grounding}` }, [finding(citation)]));
  }
  if (passage.note) facts.append(notice(passage.status === "quote_only" ? "plain" : "warn", passage.note));
  if (passage.match) quote.textContent = passage.match;
  /** @param {string} part */
  const drawn = (part) => (citation.origin?.headings?.length ? withHeadings(part) : [part]);
  text.replaceChildren(...drawn(passage.before), quote, ...drawn(passage.after));
  quote.scrollIntoView({ block: "center" });
}

/** A loader writes a document's headings with Markdown's marks. @param {string} part */
function withHeadings(part) {
  return part.split(/^#{1,6} (.*)/m).map((piece, at) => (at % 2 ? element("strong", {}, [piece]) : piece));
}

export function closeSource() {
  const wasWithin = panel.contains(document.activeElement);
  panel.close();
  opener?.classList.remove("shown");
  if (wasWithin) opener?.focus();
  opener = undefined;
}

panel.addEventListener("close", () => panel.open || closeSource());
panel.addEventListener("submit", (event) => {
  event.preventDefault();
  closeSource();
});
// An open dialog cannot change between modal and not.
narrow.addEventListener("change", closeSource);
document.addEventListener("keydown", (event) => event.key === "Escape" && closeSource());
