// Conveniences. Every page but the import works without them.

const REFRESH_MS = 2000;
const PATIENCE_MS = 10000;

// The server writes times and draws days in the browser's zone.
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
document.cookie = `inventory_zone=${zone}; path=/admin; samesite=lax; max-age=31536000`;

// A reload should not announce the last change again.
const address = new URL(location);
if (address.searchParams.has("done")) {
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  // The user may stop the browser and stay on the page.
  setTimeout(() => (form.ariaBusy = null), PATIENCE_MS);
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  const menu = document.querySelector(".menu[open]");
  if (event.key === "/" && search && !event.target.matches("input, select")) {
    event.preventDefault();
    search.focus();
    search.select();
  } else if (event.key === "Escape" && menu) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
});

/** Replaces the regions that have changed, and keeps the keyboard's place in them. */
function update(fresh) {
  for (const region of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(region.id);
    if (region.isEqualNode(next)) continue;
    const focused = region.contains(document.activeElement) && document.activeElement.href;
    region.replaceWith(next);
    if (focused) {
      const links = [...next.querySelectorAll("a")];
      (links.find((link) => link.href === focused) ?? links[0]).focus({ preventScroll: true });
    }
  }
}

async function refresh() {
  const response = await fetch(location, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (response.redirected) return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  update(new DOMParser().parseFromString(await response.text(), "text/html"));
}

async function stayLive(pulse) {
  let paused = false;
  const say = (state) => (pulse.textContent = pulse.dataset.state = paused ? "Paused" : state);
  pulse.hidden = false;
  pulse.addEventListener("click", () => {
    paused = !paused;
    say("Live");
  });
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    if (paused || document.hidden) continue;
    say(await refresh().then(() => "Live", () => "Reconnecting"));
  }
}

const pulse = document.getElementById("pulse");
if (pulse) stayLive(pulse);
