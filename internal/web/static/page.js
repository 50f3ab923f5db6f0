// The pages work without this script. It adds keys, the chart's readout and live updates.
"use strict";

const refreshMilliseconds = 5000;
const main = document.querySelector("main");
let served = main.innerHTML;
let submitted = false;

// Each chart is one tab stop, and the arrows move within it.
function prepare() {
  for (const chart of main.querySelectorAll(".chart")) {
    [...chart.querySelectorAll(".column")].at(-1).setAttribute("tabindex", "0");
  }
}

function readOut(event) {
  const point = event.target.closest?.(".chart a");
  if (point) point.closest(".chart").nextElementSibling.textContent = point.querySelector("title").textContent;
}

function pressKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  if (event.target.matches(".column")) {
    const columns = [...event.target.parentNode.querySelectorAll(".column")];
    const at = columns.indexOf(event.target);
    const next = columns[{ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: columns.length - 1}[event.key]];
    if (next) {
      event.preventDefault();
      event.target.setAttribute("tabindex", "-1");
      next.setAttribute("tabindex", "0");
      next.focus();
    }
  }
  // A key that is held down must not label comments that no one has read.
  if (!event.repeat && !submitted) {
    main.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key.toLowerCase())}"]`)?.click();
  }
}

function isBusy() {
  const edited = field => field.matches("select") ? field.selectedIndex > 0 && !field.selectedOptions[0].defaultSelected
    : field.value !== field.defaultValue || field.checked !== field.defaultChecked;
  return document.activeElement.matches("input, select, button") || !getSelection().isCollapsed || [...main.querySelectorAll("input, select")].some(edited);
}

function replaceMain(fresh) {
  const stops = () => [...main.querySelectorAll("a, summary, .scroll")];
  const focused = stops().indexOf(document.activeElement);
  const open = [...main.querySelectorAll("details[open]")].map(details => details.id);
  const scrolled = [...main.querySelectorAll(".scroll")].map(box => box.scrollLeft);
  served = fresh.innerHTML;
  main.replaceChildren(...fresh.childNodes);
  prepare();
  open.forEach(id => document.getElementById(id)?.setAttribute("open", ""));
  main.querySelectorAll(".scroll").forEach((box, i) => box.scrollLeft = scrolled[i] ?? 0);
  stops()[focused]?.focus({preventScroll: true});
}

async function refresh() {
  const started = performance.now();
  if (!document.hidden) {
    const response = await fetch(location.href).catch(() => null);
    const text = response?.ok && await response.text().catch(() => null);
    document.getElementById("offline").hidden = Boolean(text);
    const fresh = text && new DOMParser().parseFromString(text, "text/html").querySelector("main");
    if (fresh && fresh.innerHTML !== served && !isBusy()) replaceMain(fresh);
  }
  // A page that is slow to make is asked for less often, so that it never takes much of the server.
  setTimeout(refresh, Math.max(refreshMilliseconds, 20 * (performance.now() - started)));
}

prepare();
addEventListener("keydown", pressKey);
addEventListener("submit", () => submitted = true);
addEventListener("pageshow", () => submitted = false);
addEventListener("mouseover", readOut);
addEventListener("focusin", readOut);
document.querySelector(".asked")?.scrollIntoView({block: "nearest"});
if ("live" in main.dataset) setTimeout(refresh, refreshMilliseconds);
