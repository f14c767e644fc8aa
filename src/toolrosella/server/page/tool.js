// One tool: its form, its result and its receipt.

import { address, badge, counted, el, failure, fill, notice } from "./dom.js";
import { formOf } from "./forms.js";
import { replyView } from "./results.js";
import { get, run } from "./server.js";

const MEANINGS = {
  confirmed: "On the authors' inputs, this tool gave what their library gave, and their own test checked that result.",
  reproduced: "On the authors' inputs, this tool gave what their library gave.",
  ran: "It ran, but its result could not be checked against the authors' own.",
  untested: "No example of it could be replayed, so nothing is proved.",
};

function receipt(tool) {
  const origin = (each) =>
    el(
      "li",
      {},
      ["hint", "rule", "model"].includes(each.kind)
        ? `An example from a ${each.kind}`
        : el("span.name", {}, each.file + (each.line ? `:${each.line}` : "")),
      each.checked && ", checked by the authors",
    );
  return el(
    "section.card",
    { id: "receipt" },
    el("h2", {}, "Receipt"),
    el("p", {}, MEANINGS[tool.status]),
    tool.tried > 0 && el("p.small.quiet", {}, `${tool.held} of ${counted(tool.tried, "example")} held:`),
    el("ul.small", {}, tool.receipts.map(origin)),
    tool.example_result &&
      el("details", {}, el("summary.small", {}, "What the example gave"), el("pre.wrapped", {}, tool.example_result)),
    tool.notes.map((note) => el("p.small", {}, note)),
    el(
      "p.small.quiet",
      {},
      tool.version,
      tool.converted && `, converted on ${tool.converted}`,
      ". A proof is of faithfulness to the library, not of its science.",
    ),
  );
}

export async function toolView(toolkit, name, qualified) {
  const tool = await get("api/tool", { toolkit, name });
  const { view, calls } = formOf(tool.steps);
  const output = el(
    "div",
    { ariaLive: "polite" },
    el(
      "p.quiet",
      {},
      tool.has_example
        ? "The proved example is filled in. Run it, or change it first."
        : "Fill in the form and run it.",
    ),
  );
  const result = el("section.card", { id: "result" }, el("h2", {}, "Result"), output);
  const [start, stop] = [el("button.primary", {}, "Run"), el("button", { type: "button", hidden: true }, "Cancel")];

  // A result must never stand beside another version's description and receipt.
  async function refuseIfOutdated() {
    if ((await get("api/tool", { toolkit, name })).edition !== tool.edition)
      throw new Error(`Another version of ${toolkit} is served now. Reload this page to see and run it.`);
  }

  async function perform(signal) {
    await refuseIfOutdated();
    const replies = new Map();
    const steps = calls((await get("files")).results.map((each) => each.name.split("/").pop()));
    for (const [at, step] of steps.entries()) {
      const progress = (text) => fill(output, el("p.quiet", {}, steps.length > 1 && `Step ${at + 1}: `, text, "…"));
      progress("Running");
      const reply = await run(qualified(step.tool), step.args(replies), signal, progress);
      replies.set(step.as ?? at, reply);
      if (reply.error || at === steps.length - 1) {
        await refuseIfOutdated();
        const warnings = [...new Set([...replies.values()].flatMap((each) => each.warnings ?? []))];
        const place = at < steps.length - 1 && el("p", {}, `Step ${at + 1} failed.`);
        return [place, replyView({ ...reply, warnings }, qualified("inspect"))];
      }
    }
  }

  async function submit(event) {
    event.preventDefault();
    const stopper = new AbortController();
    [start.disabled, stop.hidden, stop.onclick] = [true, false, () => stopper.abort()];
    fill(
      output,
      await perform(stopper.signal).catch((error) => (stopper.signal.aborted ? notice("Cancelled.") : failure(error))),
    );
    [start.disabled, stop.hidden] = [false, true];
    result.scrollIntoView({ block: "nearest" });
  }

  return [
    el("p.small", {}, el("a", { href: address("toolkit", toolkit) }, `← ${toolkit}`)),
    el("div.title", {}, el("h1.name", {}, tool.name), badge(tool.status)),
    el("p.prose", {}, tool.description),
    tool.risks.map((risk) => notice(`It ${risk}, which needs consent.`)),
    el(
      "div.columns",
      {},
      el(
        "form.card",
        { onsubmit: submit },
        el("h2", {}, "Arguments"),
        view,
        el(
          "div.actions",
          {},
          start,
          stop,
          tool.has_example && el("button.link.small", { type: "reset" }, "Back to the example"),
        ),
      ),
      el(
        "div.stack",
        {},
        result,
        receipt(tool),
        tool.documentation.length > tool.description.length &&
          el("section.card", {}, el("h2", {}, "Documentation"), el("pre.wrapped", {}, tool.documentation)),
      ),
    ),
  ];
}
