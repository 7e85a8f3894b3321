// Shows who is signed in, and signs them out.

import * as api from "./api.js";
import { counted, find } from "./dom.js";
import { attempt, inBackground } from "./feedback.js";
import { token } from "./token.js";

/** The id of the user whom the page has been showing things to. @type {string | undefined} */
let shownId;

export async function showAccount() {
  const { user, spent_today, daily_budget } = await api.me();
  if (!user) return;
  // Another person has taken over the tab, and must not see what is on it.
  if (shownId !== undefined && shownId !== user.id) return location.replace(location.pathname);
  shownId = user.id;
  const { runs, cost_usd } = daily_budget;
  const spent = [
    runs === null ? "" : `${spent_today.runs} of ${counted(runs, "run")}`,
    cost_usd === null ? "" : `$${spent_today.cost_usd.toFixed(2)} of $${cost_usd.toFixed(2)}`,
  ].filter(Boolean);
  const groups = user.groups.join(", ");
  Object.assign(find("account-name", HTMLElement), { textContent: user.name, title: user.name });
  Object.assign(find("account-groups", HTMLElement), { textContent: groups, title: groups });
  find("account-spent", HTMLElement).textContent = spent.length > 0 ? `Today: ${spent.join(", ")}` : "";
  find("account", HTMLElement).hidden = false;
}

async function signOut() {
  // A token that was typed in only has to be forgotten. A sign-in is ended at the server, and then at the provider.
  const next = token() === null ? (await api.signOut()).next : location.pathname;
  sessionStorage.clear();
  location.replace(next);
}

/** Follows a run, which has changed what is spent, or a new token, which may be another user's. */
function refresh() {
  if (shownId !== undefined) inBackground(showAccount);
}

find("sign-out", HTMLElement).addEventListener("click", () => attempt(signOut));
addEventListener("reigner:account", refresh);
