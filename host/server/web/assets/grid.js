// A grid: the same questions asked of each document, filled in as the answers come.

import { marker } from "./answer.js";
import * as api from "./api.js";
import { inWords } from "./claims.js";
import { button, counted, element, find, notice } from "./dom.js";
import { save } from "./download.js";
import { draft, saveDraft } from "./drafts.js";
import { announce, attempt, confirm } from "./feedback.js";
import { markdown } from "./markdown.js";
import { explain } from "./round.js";
import { go } from "./route.js";
import { isNarrow, scopeControl } from "./scope.js";

const OWNER = "/grid";
/** A run that is estimated to cost more US dollars than this asks first, as does one with more cells than this. */
const ASK_ABOVE = { cost: 1, cells: 100 };
/** A run stops when it has cost this many times its estimate, which assumes one search for each cell. */
const LEEWAY = 3;
/** How many rows are drawn. The downloads have them all. */
const MAX_ROWS = 500;

const field = find("grid-questions", HTMLTextAreaElement);
const run = find("grid-run", HTMLButtonElement);
const stop = find("grid-stop", HTMLButtonElement);
const status = find("grid-status", HTMLElement);
const holder = find("grid-table", HTMLElement);

/** Set while cells are being asked. @type {AbortController | undefined} */
let running;
/** The request whose grid is drawn, as JSON. */
let drawn = "";

/** The answers to the draft's questions are saved, so its grid is still there after a reload. */
export async function showGrid() {
  field.value = draft(OWNER).text;
  drawScope();
  const wanted = request();
  if (running || JSON.stringify(wanted) === drawn) return;
  status.replaceChildren();
  holder.replaceChildren();
  if (wanted.questions.length > 0) await follow({ ...wanted, dry_run: true });
}

/** @returns {GridRequest} */
function request() {
  const { text, scope = [] } = draft(OWNER);
  return { questions: text.split("\n").filter((line) => line.trim()), scope };
}

function drawScope() {
  const { scope } = request();
  const widen = () => {
    saveDraft(OWNER, { scope: undefined });
    drawScope();
  };
  const everything = [element("span", {}, ["All documents"]), button("Choose", () => go("#/library"))];
  find("grid-scope", HTMLElement).replaceChildren(
    ...(isNarrow(scope) ? scopeControl(scope, widen) : everything),
  );
}

async function start() {
  const wanted = request();
  const { to_ask: cells, documents, cost_usd: cost } = await follow({ ...wanted, dry_run: true });
  if (cells === 0) return;
  const budget = cost ? Math.max(ASK_ABOVE.cost, cost * LEEWAY) : undefined;
  if (cells > ASK_ABOVE.cells || (cost ?? 0) > ASK_ABOVE.cost) {
    const price =
      cost && budget ? ` It should cost about $${cost.toFixed(2)}, and stops at $${budget.toFixed(2)}.` : "";
    const size = `This asks ${counted(cells, "question")}, of ${counted(documents, "document")}.${price}`;
    if (!(await confirm("Run this grid?", "Run", [element("p", {}, [size])]))) return;
  }
  const { signal } = (running = new AbortController());
  stop.hidden = false;
  try {
    await follow({ ...wanted, max_cost: budget }, signal);
  } catch (error) {
    if (!signal.aborted) throw error;
    await follow({ ...wanted, dry_run: true });
  } finally {
    running = undefined;
    if (document.activeElement === stop) run.focus();
    stop.hidden = true;
  }
  announce(status.querySelector("span")?.textContent ?? "");
}

/**
 * Draws a grid as its events come, and returns its estimate.
 * @param {GridRequest} body @param {AbortSignal} [signal]
 */
async function follow(body, signal) {
  /** @type {Extract<GridEvent, {type: "grid"}> | undefined} */
  let grid;
  let asked = 0;
  for await (const event of api.grid(body, signal)) {
    if (event.type === "grid") {
      grid = event;
      drawn = JSON.stringify({ questions: body.questions, scope: body.scope });
      holder.replaceChildren(...table(event.table));
    }
    if (!grid || event.type === "error") throw new api.Refusal(500, {});
    if (event.type === "done") {
      status.replaceChildren(...conclusion(grid.table, event));
      return grid.estimate;
    }
    if (event.type === "cell") {
      const { document: row, question } = event.cell;
      grid.table.rows[row].cells[question] = event.cell;
      holder.querySelector("tbody")?.rows[row]?.cells[question + 1].replaceWith(cell(event.cell));
      asked += 1;
    }
    const total = grid.estimate.to_ask;
    const progress = element("progress", { value: asked, max: total, ariaLabel: "Cells asked" });
    status.replaceChildren(progress, element("span", { className: "quiet" }, [`${asked} of ${total} asked`]));
  }
  status.replaceChildren();
  throw new Error("The connection was lost, which stops the grid. Run it again to ask only the rest.");
}

/** @param {GridTable} grid @param {Extract<GridEvent, {type: "done"}>} done */
function conclusion({ rows }, { cost_usd: cost, over_budget, files }) {
  const cells = rows.flatMap((row) => row.cells);
  const states = { answered: "answered", not_found: "not found", failed: "failed", not_asked: "not asked" };
  const counts = Object.entries(states).flatMap(([state, words]) => {
    const count = cells.filter(({ status }) => status === state).length;
    return count ? [`${count.toLocaleString("en")} ${words}`] : [];
  });
  /** @param {string} label @param {"xlsx" | "csv"} format */
  const download = (label, format) => {
    const bytes = () => Uint8Array.from(atob(files[format]), (byte) => byte.charCodeAt(0));
    return button(label, () => save(`grid.${format}`, bytes()), { className: "" });
  };
  return [
    element("span", { className: "quiet" }, [
      [...counts, ...(cost ? [`$${cost.toFixed(4)}`] : [])].join(" · "),
    ]),
    download("Download Excel", "xlsx"),
    download("Download CSV", "csv"),
    ...(over_budget ? [notice("warn", "It stopped at its budget. Run it again to ask the rest.")] : []),
  ];
}

/** @param {GridTable} grid */
function table({ questions, rows }) {
  const head = ["Document", ...questions].map((text) => element("th", { scope: "col", dir: "auto" }, [text]));
  const body = rows.slice(0, MAX_ROWS).map(({ name, unread, cells }) => {
    const warning = unread ? [reason(unread)] : [];
    const label = element("th", { scope: "row", dir: "auto" }, [name, ...(cells.length ? warning : [])]);
    const rest = cells.length ? cells.map(cell) : [element("td", { colSpan: questions.length }, warning)];
    return element("tr", {}, [label, ...rest]);
  });
  const parts = [element("thead", {}, [element("tr", {}, head)]), element("tbody", {}, body)];
  const more =
    rows.length > MAX_ROWS
      ? [notice("plain", `The download has ${counted(rows.length - MAX_ROWS, "more row")}.`)]
      : [];
  return [element("table", {}, parts), ...more];
}

/** @param {GridCell} cell */
function cell({ status, answer, value, citations, findings, error, session_id: session }) {
  if (status === "failed") return element("td", {}, [reason(explain(error ?? ""))]);
  if (status !== "answered")
    return element("td", { className: "quiet" }, [status === "not_found" ? "Not found" : "…"]);
  const body = markdown(value || answer);
  (body.querySelector(":scope > p:last-child") ?? body).append(
    " ",
    ...citations.map((it) => marker(session ?? "", it)),
  );
  return element("td", {}, [body, ...findings.map((finding) => reason(inWords(finding)))]);
}

/** @param {string} text */
const reason = (text) => element("p", { className: "reason", dir: "auto" }, [text]);

field.addEventListener("input", () => saveDraft(OWNER, { text: field.value }));
find("grid-form", HTMLElement).addEventListener("submit", async (event) => {
  event.preventDefault();
  if (run.ariaDisabled) return;
  run.ariaDisabled = "true";
  await attempt(start);
  run.ariaDisabled = null;
});
stop.addEventListener("click", () => running?.abort());
addEventListener("beforeunload", (event) => running && event.preventDefault());
