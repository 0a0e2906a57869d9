// Renders the OpenAPI document. Its text only ever becomes text nodes.
const [form, nav, main] = ["form", "nav", "main"].map((tag) => document.querySelector(tag));
let schemas;

function h(name, ...children) {
  const [tag, className] = name.split(".");
  const element = Object.assign(document.createElement(tag), className && { className });
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const link = (id, text) => Object.assign(h("a", text), { href: `#${id}` });
const section = (id, ...children) => Object.assign(h("section", children), { id });
const prose = (text = "") => text.split("`").map((part, at) => (at % 2 ? h("code", part) : part));
const paragraphs = (text = "") => text.split("\n\n").map((each) => each && h("p", prose(each)));
const joined = (parts, word) => parts.flatMap((part, at) => (at ? [word, part] : [part]));
const nameOf = (schema) => schema.$ref.split("/").pop();
const titleOf = (name) => name.replace(/^(\w+?)_(\w+)_$/, "$1 of $2");
const example = (value) =>
  value && h("pre", typeof value === "string" ? value : JSON.stringify(value, null, 2));

function typeOf(schema) {
  if (schema.$ref) return link(`type-${nameOf(schema)}`, titleOf(nameOf(schema)));
  if (schema.anyOf) return joined(schema.anyOf.map(typeOf), " or ");
  if (schema.enum) return joined(schema.enum.map((value) => h("code", value)), ", ");
  if (schema.items) return ["list of ", typeOf(schema.items), bounds(schema, "Items", " items")];
  const range = bounds(schema, "imum", "") || bounds(schema, "Length", " characters");
  return [schema.format ?? schema.type ?? "anything", range];
}

function bounds(schema, suffix, unit) {
  const [least, most] = [schema[`min${suffix}`] ?? 0, schema[`max${suffix}`]];
  return most && h("span.quiet", ` (${least.toLocaleString()} to ${most.toLocaleString()}${unit})`);
}

function field(name, schema, ...notes) {
  if (schema.default != null) notes.push(`default ${JSON.stringify(schema.default)}`);
  const about = h("div.quiet", notes.filter(Boolean).join(", "), " ", prose(schema.description));
  return h("tr", h("td", h("code", name)), h("td", typeOf(schema), about));
}

function fields(schema) {
  const { properties, required = [], description } = schema.$ref ? schemas[nameOf(schema)] : schema;
  if (!properties) return h("p", typeOf(schema));
  const rows = Object.entries(properties).map(([name, each]) =>
    field(name, each, !required.includes(name) && "optional"),
  );
  return h("div", paragraphs(description), h("table", rows));
}

const contents = (content) =>
  Object.entries(content).map(([mediaType, media]) => [
    h("code.quiet", mediaType),
    h("div.pair", fields(media["x-data-schema"] ?? media.schema), example(media.example)),
  ]);

function response([status, { description, content = {}, headers = {} }]) {
  const named = Object.entries(headers).map(([name, header]) =>
    h("p.quiet", h("code", name), ": ", header.description),
  );
  const fold = (kind, text, body) =>
    h("details", h("summary", h(`b.${kind}`, status), " ", prose(text)), named, body);
  if (status < 400) return fold("answered", description, contents(content));
  if (!content["application/problem+json"]) return fold("refused", description, contents(content));
  const examples = Object.values(content["application/problem+json"].examples);
  const meanings = description.split("\n");
  return examples.map(({ value }, at) => fold("refused", meanings[at].slice(2), example(value)));
}

function operation({ method, path, parameters = [], requestBody, responses, ...about }) {
  const rows = parameters.map((each) =>
    field(each.name, each.schema, `in the ${each.in}`, !each.required && "optional"),
  );
  return section(
    about.operationId,
    h("h3", h("b", method.toUpperCase()), " ", path),
    paragraphs(about.summary),
    h("p.quiet", prose(about.description)),
    rows.length && [h("h4", "Parameters"), h("table", rows)],
    requestBody && [h("h4", "Body"), contents(requestBody.content)],
    h("h4", "Answers"),
    Object.entries(responses).map(response),
  );
}

function finder() {
  const input = Object.assign(h("input"), { type: "search", placeholder: "Find a route" });
  input.ariaLabel = input.placeholder;
  input.oninput = () => {
    for (const each of nav.querySelectorAll("a")) {
      each.hidden = !`${each.text} ${each.title}`.toLowerCase().includes(input.value.toLowerCase());
    }
  };
  return input;
}

function render({ info, tags, paths, components }) {
  schemas = components.schemas;
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, rest]) => ({ method, path, ...rest })),
  );
  const entry = ({ operationId, path }) =>
    Object.assign(link(operationId, operationId.replaceAll("_", " ")), { title: path });
  nav.append(finder());
  main.append(h("h1", `${info.title} API `, h("span.quiet", info.version)));
  main.append(...paragraphs(info.description));
  for (const { name } of tags) {
    const tagged = operations.filter((each) => each.tags?.includes(name));
    nav.append(h("div", h("h2", name), tagged.map(entry)));
    main.append(h("h2", name), ...tagged.map(operation));
  }
  main.append(h("h2", "Types"));
  for (const name of Object.keys(schemas).sort()) {
    main.append(section(`type-${name}`, h("h3", titleOf(name)), fields(schemas[name])));
  }
  form.remove();
  nav.hidden = main.hidden = false;
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const button = form.querySelector("button");
  button.disabled = true;
  try {
    const headers = { Authorization: `Bearer ${form.elements.key.value.trim()}` };
    const answer = await fetch("openapi.json", { headers });
    const body = await answer.json();
    if (!answer.ok) throw new Error(body.detail);
    render(body);
  } catch (error) {
    form.querySelector("[role=alert]").textContent = error.message;
  }
  button.disabled = false;
};
