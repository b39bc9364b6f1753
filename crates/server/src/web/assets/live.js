// Keeps a page current by fetching it again and changing only what differs, so that focus, scroll
// and half-typed forms survive. It polls, since a source going blind makes no event, and since a
// stream for each tab would use up the six connections that a browser allows a host.

const PAUSE_MS = 3000;
const PATIENCE_MS = 15000;
const page = document.getElementById("page");
const connection = document.getElementById("connection");
let updatedAt = new Date();

function morph(mine, theirs) {
  if (mine.isEqualNode(theirs)) return;
  if (mine.nodeType !== Node.ELEMENT_NODE) {
    mine.nodeValue = theirs.nodeValue;
    return;
  }
  for (const { name } of [...mine.attributes, ...theirs.attributes]) {
    const value = theirs.getAttribute(name);
    if (name === "open" || value === mine.getAttribute(name)) continue;
    if (value === null) mine.removeAttribute(name);
    else mine.setAttribute(name, value);
  }

  const key = (node) => `${node.nodeName}#${node.getAttribute?.("id")}`;
  const spare = Map.groupBy(mine.childNodes, key);
  const pairs = [...theirs.childNodes].map((fresh) => [spare.get(key(fresh))?.shift(), fresh]);
  for (const gone of [...spare.values()].flat()) gone.remove();
  let place = mine.firstChild;
  for (const [kept, fresh] of pairs) {
    // Moving a node would take its focus, so the others move around it.
    if (kept && (kept === place || kept.contains(document.activeElement))) place = kept.nextSibling;
    else mine.insertBefore(kept ?? fresh, place);
    if (kept) morph(kept, fresh);
  }
}

// Returns what is wrong, if anything.
async function refresh() {
  const response = await fetch(page.dataset.live, {
    headers: { Accept: "text/html" },
    redirect: "manual",
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  // An SSO proxy says so with a 403 or a redirect.
  if ([401, 403].includes(response.status) || response.type === "opaqueredirect") return "You are signed out; reload to sign in.";
  if (response.status === 404) return "This no longer exists.";
  if (!response.ok) return "zonedrift cannot answer; trying again.";
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  morph(page, fresh.getElementById("page"));
  document.title = fresh.title;
  updatedAt = new Date();
}

async function watch() {
  const began = performance.now();
  const trouble = await refresh().catch(() => "Connection lost; trying again.");
  const text = trouble ? `${trouble} This page is as it was at ${updatedAt.toLocaleTimeString()}.` : "";
  if (connection.textContent !== text) connection.textContent = text;
  // A page that is slow to make is asked for less often.
  const pause = Math.min(PAUSE_MS + 10 * (performance.now() - began), 10 * PAUSE_MS);
  setTimeout(whenVisible, pause);
}

function whenVisible() {
  if (document.hidden) document.addEventListener("visibilitychange", whenVisible, { once: true });
  else watch();
}

if (page.dataset.live) setTimeout(whenVisible, PAUSE_MS);
