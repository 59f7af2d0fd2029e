// Live updates, forms that post in place, and keys. Every page works without it.
"use strict";

const one = (selector, within = document) => within.querySelector(selector);

// Patching: change only what differs, so that typing, focus, selection and scroll stay.

function holdsTyping(node) {
  return [...(node.querySelectorAll?.("textarea") ?? [])].some(
    (box) => box.value !== box.defaultValue || box === document.activeElement,
  );
}

function patchAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    // These two say what the person is doing, which the server does not know.
    if (name === "open" || name === "aria-busy") continue;
    const value = fresh.getAttribute(name);
    if (value === null) old.removeAttribute(name);
    else if (value !== old.getAttribute(name)) old.setAttribute(name, value);
  }
}

function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  patchAttributes(old, fresh);
  if (old.nodeName === "TEXTAREA") return;

  // Each fresh child takes the first old one of its kind and id that is still to come.
  const waiting = [...old.childNodes];
  const drop = (nodes) => nodes.filter((node) => !mustStay(node)).forEach((node) => node.remove());
  for (const child of [...fresh.childNodes]) {
    if (child.nodeType === Node.TEXT_NODE && waiting[0]?.nodeType !== Node.TEXT_NODE) {
      old.insertBefore(child, waiting[0] ?? null);
      continue;
    }
    const at = waiting.findIndex((node) => node.nodeName === child.nodeName && node.id === child.id);
    if (at < 0) {
      old.insertBefore(child, waiting[0] ?? null);
    } else {
      drop(waiting.splice(0, at));
      patch(waiting.shift(), child);
    }
  }
  drop(waiting);
}

function mustStay(node) {
  if (node.nodeName === "OPTION") return node.selected && holdsTyping(node.form);
  return holdsTyping(node) || node.id === "refusal";
}

// With the task in the address, an update cannot put another task under the Accept key.
function keepAddress() {
  if (location.pathname + location.search !== one("main").dataset.url) {
    history.replaceState(null, "", one("main").dataset.url);
  }
}

function show(page) {
  document.title = page.title;
  patch(one("#bar"), one("#bar", page));
  patch(one("main"), one("main", page));
  keepAddress();
}

function notify(text, tone) {
  const line = Object.assign(document.createElement("p"), { className: `callout ${tone}`, textContent: text });
  one("#notice").replaceChildren(...(text ? [line] : []));
}

const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
const problem = (page, response) => one("#problem", page)?.textContent.trim() ?? response.statusText;

// Live updates

let posts = 0;
let refreshing = false;
let stale = false;

async function refresh() {
  stale = true;
  if (refreshing || one("[aria-busy]")) return;
  refreshing = true;
  while (stale) {
    stale = false;
    const postsBefore = posts;
    try {
      const response = await fetch(location.href, { headers: { "X-Live": "1" } });
      const page = await parse(response);
      // A page that was asked for before a change would bring back what the change removed.
      if (posts !== postsBefore) break;
      one("#notice .outdated")?.remove();
      if (response.ok) show(page);
      else notify(problem(page, response), "bad outdated");
    } catch {
      one("#link").dataset.state = "lost";
    }
  }
  refreshing = false;
}

let stream;

// A browser allows a host only six connections, so a tab that is out of sight gives its own up.
function listen() {
  stream?.close();
  if (document.hidden) return;
  stream = new EventSource("/events");
  stream.onopen = () => (one("#link").dataset.state = "live");
  stream.onerror = () => (one("#link").dataset.state = "lost");
  for (const name of document.body.dataset.follows.split(" ")) stream.addEventListener(name, refresh);
}

// Forms

function arrive(page, form) {
  const here = one("main").dataset.url;
  const there = one("main", page).dataset.url;
  form.reset();
  form.closest("details")?.removeAttribute("open");
  one("#refusal")?.remove();
  if (form.contains(document.activeElement)) one("main").focus({ preventScroll: true });
  if (there !== here) {
    history.pushState(null, "", there);
    one("main").replaceChildren();
    scrollTo(0, 0);
  }
  show(page);
  one("#notice").replaceChildren(...one("#notice", page).childNodes);
  one("#refusal")?.focus();
  showPlaceInQueue();
}

async function post(event) {
  event.preventDefault();
  if (one("[aria-busy]")) return;
  const form = event.target;
  const body = new URLSearchParams(new FormData(form, event.submitter));
  const address = event.submitter?.getAttribute("formaction") ?? form.action;
  posts += 1;
  form.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(address, { method: "POST", body });
    const page = await parse(response);
    if (one("#bar", page)) arrive(page, form);
    else notify(problem(page, response), "bad");
  } catch {
    notify("The server did not answer. What you typed is still here.", "bad");
  }
  form.removeAttribute("aria-busy");
  if (stale) refresh();
}

// Keys

function press(event) {
  const field = event.target.closest("textarea, input, select");
  if (event.key === "Escape") {
    notify("");
    const opened = one(".verdict details[open]");
    opened?.removeAttribute("open");
    opened?.firstElementChild.focus();
  } else if (field && event.key === "Enter" && (event.metaKey || event.ctrlKey)) {
    field.form.requestSubmit(one("button", field.form));
  } else if (!(field || event.metaKey || event.ctrlKey || event.altKey || event.repeat)) {
    const control = one(`[data-key="${CSS.escape(event.key)}"]`);
    if (!control) return;
    event.preventDefault();
    control.click();
    if (control.parentElement.open) one("textarea", control.parentElement).focus();
  }
}

function showPlaceInQueue() {
  const current = one(".queue [aria-current]");
  if (current) one(".queue").scrollTop = current.offsetTop - one(".queue").clientHeight / 2;
}

keepAddress();
addEventListener("popstate", () => location.pathname + location.search !== one("main").dataset.url && location.reload());
document.addEventListener("visibilitychange", listen);
document.addEventListener("submit", post);
document.addEventListener("keydown", press);
showPlaceInQueue();
listen();
