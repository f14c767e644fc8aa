// A form from a tool's schema, with a part for each step of its proved example.

import { el, fill } from "./dom.js";
import { upload } from "./server.js";

const FEW_FIELDS = 6;
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
let count = 0;

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

// How a value is typed: text without its quotes, unless it would then read as something else.
function typed(field, json) {
  const value = parsed(json);
  const isPlain =
    typeof value === "string" &&
    value !== "" &&
    (field.type === "string" || asJson(field, value) === JSON.stringify(value));
  return isPlain ? value : json;
}

function asJson(field, text) {
  if (field.type === "string") return JSON.stringify(text);
  if (parsed(text) !== undefined) return text;
  if (NUMBER.test(text) && !/^[-+]?0\d/.test(text)) return String(Number(text));
  if (/^\s*[[{]/.test(text))
    throw new Error(`${field.name} is not valid JSON. If it is text, put it in double quotes.`);
  return JSON.stringify(text);
}

function control(field) {
  const choices = field.type === "boolean" ? ["true", "false"] : field.choices;
  if (choices.length) {
    const unset = el("option", { value: "" }, field.default ? `default: ${typed(field, field.default)}` : "");
    const all = [...new Set([...choices, field.example].filter(Boolean))];
    const options = all.map((json) =>
      el("option", { value: json, defaultSelected: json === field.example }, typed(field, json)),
    );
    return el("select", {}, unset, options);
  }
  const defaultValue = field.example ? typed(field, field.example) : "";
  const terms = {
    defaultValue,
    placeholder: field.default ? typed(field, field.default) : "",
    spellcheck: false,
    autocapitalize: "off",
  };
  return defaultValue.length > 48 || defaultValue.includes("\n")
    ? el("textarea", { ...terms, rows: 3 })
    : el("input", terms);
}

// The name of the upload takes the place of the value, or of the `value` of a kind such as a table.
function picker(field, input, status) {
  const chooser = el("input", { type: "file", hidden: true });
  chooser.onchange = async () => {
    if (!chooser.files.length) return;
    fill(status, `Sending ${chooser.files[0].name}…`);
    try {
      const name = await upload(chooser.files[0]);
      const earlier = parsed(input.value);
      input.value =
        typeof earlier?.value === "string"
          ? JSON.stringify({ ...earlier, value: name })
          : typed(field, JSON.stringify(name));
      fill(status, `${name} is uploaded.`);
    } catch (error) {
      fill(status, el("strong", {}, error.message));
    }
    chooser.value = "";
  };
  return [
    chooser,
    el(
      "button",
      { type: "button", ariaLabel: `Choose a file for ${field.name}`, onclick: () => chooser.click() },
      "File…",
    ),
  ];
}

// A call replaces the result that it names, but the example's name for an output is not the user's choice.
function free(name, taken) {
  const [, folder, stem, ending] = name.match(/^(.*\/)?(.[^.]*)(.*)$/s) ?? [];
  const isTaken = (start) => taken.some((each) => each === start + ending || each.startsWith(`${start + ending}.`));
  if (!stem || !isTaken(stem)) return name;
  let number = 2;
  while (isTaken(`${stem}-${number}`)) number++;
  return `${folder ?? ""}${stem}-${number}${ending}`;
}

function fieldOf(field, steps) {
  const input = Object.assign(control(field), { id: `field-${count++}`, name: field.name, required: field.required });
  const reference = parsed(field.example);
  const earlier = steps.findIndex((step) => step.as && step.as === reference?.$step);
  const status = el("p.small.quiet", { role: "status" });
  if (earlier >= 0) {
    Object.assign(input, { defaultValue: "", required: false, placeholder: `the result of step ${earlier + 1}` });
  }
  const takesFiles =
    input.tagName !== "SELECT" &&
    /string|any value/.test(field.takes) &&
    !field.is_output &&
    !/^"\w+"$/.test(field.default);
  const isTelling = field.takes !== "any value" && !field.choices.length && field.takes.split(" or ").length < 3;
  const view = el(
    "div.field",
    {},
    el("label.name", { htmlFor: input.id }, field.name),
    " ",
    el("span.small.quiet", {}, [isTelling && field.takes, !field.required && "optional"].filter(Boolean).join(", ")),
    el("div.row", {}, input, takesFiles && picker(field, input, status)),
    field.description && el("p.small.quiet", {}, field.description),
    status,
  );
  const json = (taken) => {
    if (input.value === input.defaultValue && field.example)
      return field.is_output && typeof reference === "string" ? JSON.stringify(free(reference, taken)) : field.example;
    return input.value === "" || input.tagName === "SELECT" ? input.value : asJson(field, input.value);
  };
  return { field, view, json };
}

// As the runtime resolves `{"$step": NAME}`, but in text, so that no other value is touched.
function resolved(json, replies) {
  return json.replace(/\{\s*"\$step":\s*("[^"]*")(?:,\s*"path":\s*("(?:[^"\\]|\\.)*"))?\s*\}/g, (found, name, path) => {
    const reply = replies.get(JSON.parse(name));
    if (!reply) return found;
    const whole = JSON.stringify(reply.handle ?? reply.result);
    return path ? `{"$kind": "part", "value": ${whole}, "path": ${path}}` : whole;
  });
}

export function formOf(steps) {
  const parts = steps.map((step) => ({ step, fields: step.fields.map((field) => fieldOf(field, steps)) }));
  const view = parts.map(({ step, fields }, at) => {
    const isFolded = ({ field }) =>
      !field.required && !field.example && (fields.length > FEW_FIELDS || at < steps.length - 1);
    const more = fields.filter(isFolded);
    return el(
      "fieldset",
      {},
      steps.length > 1 && el("legend", {}, `Step ${at + 1}: `, el("span.name", {}, step.tool)),
      fields.filter((each) => !isFolded(each)).map((each) => each.view),
      more.length > 0 &&
        el(
          "details",
          {},
          el("summary.small", {}, `${more.length} more`),
          more.map((each) => each.view),
        ),
      !fields.length && el("p.quiet", {}, "It takes no arguments."),
    );
  });
  // The steps that the last one still needs: a file or a value given in place of a result spares those before it.
  const calls = (results) => {
    const all = parts.map(({ step, fields }, at) => {
      const taken = at === parts.length - 1 ? results : []; // later steps read the files of earlier ones by name
      const members = fields.map((each) => [each.field.name, each.json(taken)]).filter(([, json]) => json);
      const text = `{${members.map(([name, json]) => `${JSON.stringify(name)}: ${json}`).join(", ")}}`;
      return { ...step, text, args: (replies) => resolved(text, replies) };
    });
    return all.at(-1).text.includes('"$step"') || !steps.at(-1).fields.some((each) => each.example?.includes('"$step"'))
      ? all
      : all.slice(-1);
  };
  return { view, calls };
}
