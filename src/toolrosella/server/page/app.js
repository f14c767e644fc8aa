// The views, chosen by what follows # in the address.

import { address, badge, counted, el, failure, fill, notice, size } from "./dom.js";
import { fileRow } from "./results.js";
import { call, get, remove, SignedOut, upload } from "./server.js";
import { toolView } from "./tool.js";

const main = document.querySelector("main");
const [search, leave] = [document.querySelector("#search"), document.querySelector("#leave")];
let site;
let latest = 0;

// The gateway writes TOOLKIT: before the names of tools and guides.
const qualifier = (toolkit) => (name) => (site.gateway ? `${toolkit}:${name}` : name);
const parted = (name) =>
  site.gateway ? [name.split(":", 1)[0], name.slice(name.indexOf(":") + 1)] : [site.toolkits[0].name, name];

async function ask(tool, args) {
  const reply = await call(tool, args);
  if (reply.error) throw reply.error;
  return reply;
}

function toolCard(toolkit, tool, showsToolkit) {
  return el(
    "a.card",
    { href: address("tool", toolkit, tool.name) },
    el(
      "div.title",
      {},
      el("span.name", {}, tool.name),
      badge(tool.status),
      showsToolkit && el("span.small.quiet", {}, toolkit),
    ),
    el("p.small.quiet", {}, tool.description),
  );
}

function guideCard({ guide, title }) {
  const [toolkit, name] = parted(guide);
  return el(
    "a.card",
    { href: address("guide", toolkit, name) },
    el("strong", {}, title),
    el("p.small.quiet", {}, `${toolkit} · ${name.split("#")[0]}`),
  );
}

const cards = (title, items) => items.length > 0 && [el("h2", {}, title), el("div.cards", {}, items)];

function home() {
  if (!site.gateway && site.toolkits.length) return toolkit(site.toolkits[0].name);
  const card = (each) =>
    el(
      "a.card",
      { href: address("toolkit", each.name) },
      el(
        "div.title",
        {},
        el("span.name", {}, each.name),
        el("span.small.quiet", {}, counted(each.verified, "verified tool")),
      ),
      el("p.small.quiet", {}, each.summary),
    );
  const none = el("p", {}, "There is none yet. Make one with ", el("code", {}, "toolrosella convert SOURCE"), ".");
  return [el("h1", {}, "Toolkits"), site.toolkits.length ? el("div.cards", {}, site.toolkits.map(card)) : none];
}

async function toolkit(name) {
  const [found, guides] = await Promise.all([
    get("api/tools", { toolkit: name }),
    ask("guide", { query: qualifier(name)("") }),
  ]);
  const those = (isListed) =>
    found.tools.filter((tool) => tool.listed === isListed).map((tool) => toolCard(name, tool));
  return [
    site.gateway && el("p.small", {}, el("a", { href: "#/" }, "← Toolkits")),
    el("h1", {}, name),
    el("p.prose", {}, found.summary),
    cards("Main tools", those(true)),
    cards("Guides", guides.result.map(guideCard)),
    cards("More tools", those(false)),
    found.count > found.tools.length && el("p.quiet", {}, `A search finds ${found.count - found.tools.length} more.`),
  ];
}

async function found(query) {
  search.query.value = query;
  const [tools, guides] = await Promise.all([
    ask("find_tools", { query, limit: 12 }),
    ask("guide", { query, limit: 1 }),
  ]);
  const card = (hit) => toolCard(parted(hit.name)[0], { ...hit, name: parted(hit.name)[1] }, site.gateway);
  const doubt = tools.result.length
    ? "No tool clearly fits. These share some of its words."
    : "No tool fits. Try other words.";
  return [
    el("h1", {}, `Results for “${query}”`),
    tools.warnings && notice(doubt),
    cards("Tools", tools.result.map(card)),
    cards("Guides", [...guides.result, ...(guides.more ?? [])].filter((each) => each.guide).map(guideCard)),
  ];
}

async function guide(name, place) {
  const reply = await ask("guide", { query: qualifier(name)(place) });
  const part = (each) =>
    each.code
      ? [el("pre", {}, each.code), el("p.small.quiet", {}, `When it was converted: ${each.outcome}.`)]
      : el("p.prose", {}, each.text);
  const link = (tool) => el("a.name.small", { href: address("tool", ...parted(tool)) }, parted(tool)[1]);
  const section = (each) =>
    el(
      "section.card",
      {},
      el("h2", {}, each.title),
      each.parts.map(part),
      each.tools && el("div.title", {}, el("span.small.quiet", {}, "Try:"), each.tools.map(link)),
    );
  return [
    el("p.small", {}, el("a", { href: address("toolkit", name) }, `← ${name}`)),
    el("h1", {}, place.split("#")[0]),
    el(
      "div.stack",
      {},
      reply.result.map(section),
      reply.next && el("a", { href: address("guide", ...parted(reply.next)) }, "Read on →"),
    ),
  ];
}

async function files() {
  const listing = await get("files");
  const [chooser, status] = [
    el("input", { type: "file", multiple: true, hidden: true }),
    el("div", { role: "status" }),
  ];
  const thenShow = (work) => work().then(show, (error) => fill(status, failure(error)));
  chooser.onchange = () =>
    thenShow(async () => {
      for (const file of chooser.files) {
        fill(status, el("p.quiet", {}, `Sending ${file.name}…`));
        await upload(file);
      }
    });
  const deleting = (name) =>
    el("button.link", { onclick: () => confirm(`Delete ${name}?`) && thenShow(() => remove(name)) }, "Delete");
  const section = (title, key, none) =>
    el(
      "section.card",
      { id: key },
      el("h2", {}, title),
      listing[key].length ? listing[key].map((each) => fileRow(each, deleting(each.name))) : el("p.quiet", {}, none),
      listing[`more_${key}`] && el("p.quiet", {}, `And ${listing[`more_${key}`]} older.`),
    );
  const room = listing.disk_limit ? ` You use ${size(listing.disk_used)} of ${size(listing.disk_limit)}.` : "";
  return [
    el("h1", {}, "Your files"),
    el(
      "p.quiet",
      {},
      `A tool takes an upload by its name, here or from an agent. One may have ${size(listing.upload_limit)}.${room}`,
    ),
    el("div.actions", {}, chooser, el("button.primary", { onclick: () => chooser.click() }, "Upload…")),
    status,
    el(
      "div.columns",
      {},
      section("Uploads", "uploads", "None yet."),
      section("Results", "results", "Files that tools write appear here, the newest first."),
    ),
  ];
}

function signIn(error) {
  const token = el("input", {
    id: "token",
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    autocomplete: "current-password",
  });
  const wasTried = sessionStorage.getItem("token");
  sessionStorage.removeItem("token");
  const onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", token.value.trim());
    show();
  };
  return el(
    "form.card.narrow",
    { onsubmit },
    el("h2", {}, "Sign in"),
    el(
      "div.field",
      {},
      el("label", { htmlFor: "token" }, "Your token"),
      el("div.row", {}, token),
      el("p.small.quiet", {}, "The server's administrator gave you one. This tab keeps it until it is closed."),
    ),
    wasTried && failure(error),
    el("div.actions", {}, el("button.primary", {}, "Sign in")),
  );
}

const VIEWS = new Map(
  Object.entries({ toolkit, guide, files, search: found, tool: (name, tool) => toolView(name, tool, qualifier(name)) }),
);

async function show() {
  const turn = ++latest;
  const waiting = setTimeout(() => turn === latest && fill(main, el("p.quiet", {}, "Loading…")), 300);
  let view;
  try {
    const [name, ...rest] = location.hash.slice(2).split("/").map(decodeURIComponent);
    if (!site || !VIEWS.has(name)) site = await get("api/toolkits");
    view = await (VIEWS.get(name) ?? home)(...rest);
  } catch (error) {
    if (error instanceof SignedOut) site = undefined;
    view =
      error instanceof SignedOut
        ? signIn(error)
        : [failure(error), el("p", {}, el("a", { href: "#/" }, "Back to the start"))];
  }
  clearTimeout(waiting);
  if (turn !== latest) return;
  search.hidden = document.querySelector("header nav").hidden = !site;
  Object.assign(leave, { hidden: !site?.user, textContent: `Sign out ${site?.user}` });
  fill(main, view);
  document.title = [main.querySelector("h1")?.textContent, "ToolRosella"].filter(Boolean).join(" · ");
  (main.querySelector("#token") ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
}

search.onsubmit = (event) => {
  event.preventDefault();
  location.hash = address("search", search.query.value);
};
leave.onclick = () => {
  sessionStorage.removeItem("token");
  location.replace(location.pathname);
};
addEventListener("hashchange", show);
show();
