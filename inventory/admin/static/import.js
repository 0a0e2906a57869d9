// Sends the chosen file twice: for a preview, and then to apply it.

const POLL_MS = 400;
const LOST =
  "The connection was lost, or the file has changed since you chose it. " +
  "Try again: an import that was cut off goes on where it stopped.";

const form = document.getElementById("import");
const failure = document.getElementById("failure");
const progress = document.getElementById("progress");
const columns = [...form.querySelectorAll("[data-column]")];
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
  const { as_of, missing, create_locations, skip_errors } = form.elements;
  const chosen = ["location", "quantity_is", "encoding", ...columns.map((each) => each.name)];
  return new URLSearchParams({
    ...Object.fromEntries(chosen.map((name) => [name, form.elements[name].value])),
    as_of: as_of.value && new Date(as_of.value).toISOString(),
    missing: missing.checked ? "zero" : "",
    create_locations: create_locations.checked,
    skip_errors: skip_errors.checked,
    ...step,
  });
}

/** Keeps each choice that is still among the headings. */
function offerColumns(headings) {
  for (const select of columns) {
    const chosen = select.value;
    const offered = headings.map((each) => new Option(each, each, false, each === chosen));
    select.replaceChildren(select.options[0], ...offered);
    select.value = headings.includes(chosen) ? chosen : "";
    select.parentElement.hidden = !headings.length;
  }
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
  offerColumns([...report.querySelectorAll("[data-heading]")].map((cell) => cell.textContent));
  report.focus({ preventScroll: true });
  report.firstElementChild.scrollIntoView({ block: "center" });
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  run({ dry_run: true });
});

// A preview stands only for the file and the choices that it was made from.
form.addEventListener("input", (event) => {
  outcome().replaceWith(introduction);
  if (event.target.name === "file") offerColumns([]);
});

document.addEventListener("click", (event) => {
  const { apply, preview, with: applying } = event.target.dataset;
  const step = (query) => Object.fromEntries(new URLSearchParams(query));
  if (apply) run(step(applying));
  if (preview) run({ ...step(preview), dry_run: true });
});
