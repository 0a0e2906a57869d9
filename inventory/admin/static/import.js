// Sends the chosen file twice: for a preview, and then to apply it.

const POLL_MS = 400;
const LOST =
  "The connection was lost, or the file has changed since you chose it. " +
  "Try again: an import that was cut off goes on where it stopped.";

const form = document.getElementById("import");
const failure = document.getElementById("failure");
const progress = document.getElementById("progress");
const outcome = () => document.getElementById("outcome");
const introduction = outcome();

function showProgress(words, share) {
  const [label, bar] = progress.children;
  label.textContent = words;
  if (share === undefined) bar.removeAttribute("value");
  else bar.value = share;
}

function fail(words) {
  failure.textContent = words;
  failure.hidden = false;
  failure.focus();
}

function options(step) {
  const { location, as_of, create_locations, skip_errors } = form.elements;
  return new URLSearchParams({
    location: location.value,
    as_of: as_of.value && new Date(as_of.value).toISOString(),
    create_locations: create_locations.checked,
    skip_errors: skip_errors.checked,
    ...step,
  });
}

/** Gives the answer as a document, or null. Unlike fetch, this reports an upload's progress. */
function upload(file, query) {
  const request = new XMLHttpRequest();
  request.open("POST", `${form.action}?${query}`);
  request.setRequestHeader("x-csrf-token", form.dataset.csrfToken);
  request.responseType = "document";
  request.upload.onprogress = (sent) => showProgress("Sending the file", sent.loaded / sent.total);
  request.upload.onload = () => showProgress("Checking the file");
  showProgress("Sending the file", 0);
  request.send(file);
  return new Promise((resolve) => (request.onloadend = () => resolve(request.response)));
}

async function follow(id, signal) {
  const address = `${form.dataset.progress}?${new URLSearchParams({ id })}`;
  while (!signal.aborted) {
    const rows = await fetch(address, { signal })
      .then((response) => response.json())
      .catch(() => null);
    if (rows) {
      const [done, total] = [rows.done, rows.total].map((count) => count.toLocaleString("en"));
      showProgress(`Applying: ${done} of ${total} rows`, rows.done / (rows.total || 1));
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

function setBusy(busy) {
  progress.hidden = !busy;
  for (const control of [...form.elements, ...outcome().querySelectorAll("button")]) {
    control.disabled = busy;
  }
}

async function run(step) {
  const [file] = form.elements.file.files;
  const mostBytes = Number(form.dataset.mostBytes);
  if (file.size > mostBytes) return fail(`The file is over ${mostBytes >> 20} MiB. Split it.`);
  const working = new AbortController();
  failure.hidden = true;
  setBusy(true);
  progress.scrollIntoView({ block: "center" });
  if (step.id) {
    follow(step.id, working.signal);
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal: working.signal });
  }
  const answer = await upload(file, options(step));
  working.abort();
  setBusy(false);
  const report = answer?.getElementById("outcome");
  if (!report) return fail(answer?.querySelector("[role=alert]")?.textContent ?? LOST);
  outcome().replaceWith(report);
  report.focus({ preventScroll: true });
  report.firstElementChild.scrollIntoView({ block: "center" });
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  run({ dry_run: true });
});

// A preview stands only for the file and the choices that it was made from.
form.addEventListener("input", () => outcome().replaceWith(introduction));

document.addEventListener("click", (event) => {
  if (event.target.dataset.apply) run({ id: event.target.dataset.apply });
});
