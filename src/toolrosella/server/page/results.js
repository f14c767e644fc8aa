// A reply as tables, figures and files.

import { counted, el, failure, fill, notice, size } from "./dom.js";
import { download, run } from "./server.js";

const TABLE_FILE = /\.(csv|tsv|xlsx|parquet)$/i;
const DIGITS = 6;
const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
const isBoxed = (value) => isObject(value) && typeof value.type === "string" && "value" in value;
const isRounded = (value) =>
  typeof value === "number" && Math.abs(value) < 10 ** DIGITS && Number(value.toPrecision(DIGITS)) !== value;
const isScalar = (value) => value === null || typeof value !== "object";

function cell(value) {
  if (typeof value !== "number") return el("td", {}, text(value));
  return el("td.number", { title: value }, text(isRounded(value) ? Number(value.toPrecision(DIGITS)) : value));
}

function text(value) {
  return value === null || value === undefined ? "–" : typeof value === "string" ? value : JSON.stringify(value);
}

function table(columns, rows, labels) {
  const heading = (name, at) =>
    el(typeof rows[0]?.[at] === "number" ? "th.number" : "th", { scope: "col" }, text(name));
  const head = columns && el("thead", {}, el("tr", {}, labels && el("td"), columns.map(heading)));
  const body = rows.map((row, at) =>
    el("tr", {}, labels && el("th", { scope: "row" }, text(labels[at])), row.map(cell)),
  );
  return [
    el("div.scroll", { tabIndex: 0 }, el("table", {}, head, el("tbody", {}, body))),
    rows.some((row) => row.some(isRounded)) &&
      el("p.small.quiet", {}, `Shown to ${DIGITS} digits. Point at a number for all of them.`),
  ];
}

function shown(value, isNested = false) {
  if (isBoxed(value)) {
    const { handle, type, value: content, shape, dtypes, truncated, ...rest } = value;
    const details = Object.entries(rest).map(([name, each]) => `${name}: ${text(each)}`);
    const about = [type !== "dict" && type, shape?.join?.(" × "), ...details, truncated && "only its start is shown"];
    return [shown(content, isNested), el("p.small.quiet", {}, about.filter(Boolean).join(" · "))];
  }
  if (isScalar(value))
    return text(value).length > 60 || text(value).includes("\n")
      ? el("pre", {}, text(value))
      : el("p.value", {}, text(value));
  if (Array.isArray(value)) {
    if (value.length && value.every(Array.isArray)) return table(null, value);
    if (!value.length || !value.every((each) => isObject(each) && !isBoxed(each)))
      return el("pre.wrapped", {}, `[${value.map((each) => JSON.stringify(each)).join(", ")}]`);
    const columns = [...new Set(value.flatMap(Object.keys))];
    return table(
      columns,
      value.map((row) => columns.map((name) => row[name])),
    );
  }
  if (Array.isArray(value.columns) && Array.isArray(value.data) && value.data.every(Array.isArray))
    return table(value.columns, value.data, value.index);
  if (Array.isArray(value.index) && Array.isArray(value.data))
    return table(
      null,
      value.data.map((each) => [each]),
      value.index,
    );
  const entries = Object.entries(value);
  if (isNested || !entries.length)
    return entries.every(([, each]) => isScalar(each)) && entries.length
      ? pairs(entries)
      : el("pre", {}, JSON.stringify(value, null, 1));
  const isShort = ([, each]) => JSON.stringify(each).length < 60;
  const parts = entries
    .filter((each) => !isShort(each))
    .map(([name, each], at) => el("details", { open: at === 0 }, el("summary.name", {}, name), shown(each, true)));
  return [entries.some(isShort) && pairs(entries.filter(isShort)), parts];
}

function pairs(entries) {
  return table(
    null,
    entries.map(([, each]) => [each]),
    entries.map(([name]) => name),
  );
}

export function fileRow({ name, bytes, time }, ...more) {
  const row = el(
    "div.file",
    {},
    el("span.name", { title: name }, name.startsWith("/") ? name.split("/").pop() : name),
    bytes !== undefined && el("span.small.quiet", {}, `${size(bytes)} · ${time.replace("T", " ")}`),
    el(
      "button.link",
      { type: "button", onclick: () => download(name).catch((error) => row.after(failure(error))) },
      "Download",
    ),
    more,
  );
  return row;
}

// `inspect` is that tool's name on this server.
function written(path, inspect) {
  const place = el("div");
  const show = async (event) => {
    event.target.remove();
    const reply = await run(
      inspect,
      JSON.stringify({ handle: { $kind: "table", value: path } }),
      undefined,
      () => {},
    ).catch((error) => ({ error }));
    fill(place, reply.error ? failure(reply.error) : shown(reply.result));
  };
  return [
    fileRow({ name: path }, TABLE_FILE.test(path) && el("button.link", { type: "button", onclick: show }, "Show")),
    place,
  ];
}

function saving(reply, inspect) {
  const button = el("button.link.small", { type: "button" }, "Download as CSV");
  button.onclick = async () => {
    try {
      const saved = await run(
        inspect,
        JSON.stringify({ handle: reply.handle, save: "result.csv" }),
        undefined,
        () => {},
      );
      if (saved.error) throw saved.error;
      await download(saved.files[0]);
    } catch (error) {
      button.after(failure(error));
    }
  };
  return button;
}

export function replyView(reply, inspect) {
  const result = reply.digits?.truncated ? reply.result : (reply.digits ?? reply.result);
  const hasOther = reply.error || reply.files || reply.stdout || reply.changed;
  const isTable = reply.handle && isBoxed(result) && (result.shape || result.value?.columns);
  return [
    reply.error && failure(reply.error),
    reply.images?.map((each, at) =>
      el("figure", {}, el("img", { src: `data:${each.mimeType};base64,${each.data}`, alt: `Figure ${at + 1}` })),
    ),
    (result !== null || !hasOther) && !reply.error && shown(result),
    isTable && saving(reply, inspect),
    reply.about && el("p.small.quiet", {}, reply.about),
    reply.changed && [el("p.quiet", {}, "It changed its arguments to:"), shown(reply.changed)],
    [reply.unverified, ...(reply.warnings ?? [])].filter(Boolean).map(notice),
    ["stdout", "stderr"].map(
      (name) =>
        reply[name] &&
        el(
          "details",
          { open: name === "stdout" },
          el("summary.small", {}, name === "stdout" ? "Printed" : "Messages"),
          el("pre", {}, reply[name]),
        ),
    ),
    reply.tables?.map((each) =>
      el("details", {}, el("summary.small", {}, `How ${each.file ?? "the table"} was read`), shown(each, true)),
    ),
    reply.files && [
      el("p.small.quiet", {}, `${counted(reply.files.length, "file")} written`),
      reply.files.map((path) => written(path, inspect)),
    ],
  ];
}
