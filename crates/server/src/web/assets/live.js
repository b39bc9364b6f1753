// Keeps a page current by fetching it again and patching only what differs, so that focus, scroll
// position and half-typed forms survive. It polls because an unreadable source produces no event,
// and because a stream for each tab would use up the browser's six connections per host.

const PAUSE_MS = 3000;
const TIMEOUT_MS = 15000;
const DOUBLE_CLICK_MS = 500;
const page = document.getElementById("page");
const connection = document.getElementById("connection");
let updatedAt = new Date();

function morph(current, latest) {
  if (current.isEqualNode(latest)) return;
  if (current.nodeType !== Node.ELEMENT_NODE) {
    current.nodeValue = latest.nodeValue;
    return;
  }
  for (const { name } of [...current.attributes, ...latest.attributes]) {
    const value = latest.getAttribute(name);
    if (name === "open" || value === current.getAttribute(name)) continue;
    if (value === null) current.removeAttribute(name);
    else current.setAttribute(name, value);
  }

  const key = (node) => `${node.nodeName}#${node.getAttribute?.("id")}`;
  const spare = Map.groupBy(current.childNodes, key);
  const pairs = [...latest.childNodes].map((fresh) => [spare.get(key(fresh))?.shift(), fresh]);
  for (const gone of [...spare.values()].flat()) gone.remove();
  let place = current.firstChild;
  for (const [kept, fresh] of pairs) {
    // Moving a node would take its focus, so the others move around it.
    if (kept && (kept === place || kept.contains(document.activeElement))) place = kept.nextSibling;
    else current.insertBefore(kept ?? fresh, place);
    if (kept) morph(kept, fresh);
  }
}

// Returns an error message, or nothing on success.
async function refresh() {
  const response = await fetch(page.dataset.live, {
    headers: { Accept: "text/html" },
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  // An SSO proxy reports an expired session with a 403 or a redirect.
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

// After Back, a browser shows what was typed into the filters, and not what the list was made with.
addEventListener("pageshow", (event) => event.persisted && document.getElementById("filters")?.reset());

// The next page can load between the clicks of a double click, and put another button under the pointer.
page.addEventListener("click", (event) => {
  if (event.detail === 0 || !event.target.matches('form[method="post"] button')) return;
  const [at, x, y] = JSON.parse(sessionStorage.getItem("click") ?? "[]");
  const isRepeat = Date.now() - at < DOUBLE_CLICK_MS && Math.hypot(event.screenX - x, event.screenY - y) < 5;
  if (isRepeat) event.preventDefault();
  else if (event.target.form.checkValidity()) sessionStorage.setItem("click", JSON.stringify([Date.now(), event.screenX, event.screenY]));
});

page.addEventListener("input", () => sessionStorage.removeItem("click"));

page.addEventListener("click", async ({ target }) => {
  if (!target.matches(".copy")) return;
  const code = target.previousElementSibling;
  getSelection().selectAllChildren(code);
  // The clipboard API needs HTTPS or localhost.
  const copying = navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
  target.textContent = (await copying) || document.execCommand("copy") ? "Copied" : "Selected";
});

if (page.dataset.live) setTimeout(whenVisible, PAUSE_MS);
