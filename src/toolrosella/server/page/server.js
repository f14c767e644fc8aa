// Requests to the server. Addresses are relative, so the page works under any prefix of a proxy.

import { el, size } from "./dom.js";

const REVISION = "2026-07-28";
const META = {
  "io.modelcontextprotocol/protocolVersion": REVISION,
  "io.modelcontextprotocol/clientInfo": { name: "toolrosella-page", version: "1" },
  "io.modelcontextprotocol/clientCapabilities": { elicitation: { form: {} } },
};

export class SignedOut extends Error {}

async function request(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server cannot be reached.");
  });
  if (response.status === 401) throw new SignedOut("That token is not known here.");
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error?.message ?? `The server answered with the status ${response.status}.`);
}

export async function get(path, query = {}) {
  return (await request(`${path}?${new URLSearchParams(query)}`)).json();
}

function addressOfFile(name) {
  return `files/${name.replace(/^\//, "").split("/").map(encodeURIComponent).join("/")}`;
}

export async function upload(file) {
  const { upload_limit: limit, uploads } = await get("files");
  if (file.size > limit) throw new Error(`${file.name} is over the limit of ${size(limit)} for an upload.`);
  const isTaken = uploads.some((each) => each.name === file.name);
  if (isTaken && !confirm(`Replace your earlier upload ${file.name}?`)) throw new Error(`${file.name} was not sent.`);
  await request(addressOfFile(file.name) + (isTaken ? "?replace" : ""), { method: "PUT", body: file });
  return file.name;
}

export async function download(name) {
  const href = URL.createObjectURL(await (await request(addressOfFile(name))).blob());
  el("a", { href, download: name.split("/").pop() }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function remove(name) {
  return request(addressOfFile(name), { method: "DELETE" });
}

async function rpc(params, signal) {
  const headers = {
    "Content-Type": "application/json",
    Accept: "application/json, text/event-stream",
    "MCP-Protocol-Version": REVISION,
    "Mcp-Method": "tools/call",
    "Mcp-Name": params.name,
  };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { ...params, _meta: META } });
  const text = await (await request("mcp", { method: "POST", headers, body, signal })).text();
  const message = JSON.parse(
    text.startsWith("{")
      ? text
      : text
          .match(/^data: ?(\{[^\r\n]*)/gm)
          .pop()
          .slice(5),
  );
  if (message.error) throw new Error(message.error.message);
  return message.result;
}

function consent(question) {
  const dialog = document.querySelector("dialog");
  dialog.querySelector("pre").textContent = question;
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

// A reply, with its pictures as `images`. A failure is a reply with `error`.
export async function call(name, args, signal) {
  let result = await rpc({ name, arguments: args }, signal);
  while (result.inputRequests) {
    const allow = await consent(result.inputRequests.consent.params.message);
    const inputResponses = { consent: { action: "accept", content: { allow } } };
    result = await rpc({ name, arguments: args, inputResponses, requestState: result.requestState }, signal);
  }
  return { ...JSON.parse(result.content[0].text), images: result.content.filter((each) => each.type === "image") };
}

// `args` is JSON text, which keeps every digit that was typed. A job is followed to its end, or cancelled.
export async function run(tool, args, signal, onProgress) {
  let reply = await call("call_tool", { tool, args }, signal);
  for (const id = reply.job; reply.job;) {
    onProgress(reply.progress ?? "Running");
    reply = await call("job", { id }, signal).catch(async (error) => {
      if (signal.aborted) await call("job", { id, cancel: true });
      throw error;
    });
  }
  return reply;
}
