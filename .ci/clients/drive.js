// Drive a server with the TypeScript SDK, and print what it saw: node drive.js auto|legacy URL|COMMAND...
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [mode, command, ...args] = process.argv.slice(2);
const transport = command.startsWith("http://")
  ? new StreamableHTTPClientTransport(new URL(command))
  : new StdioClientTransport({ command, args, env: process.env });
const client = new Client(
  { name: "drive", version: "1" },
  { versionNegotiation: { mode }, capabilities: { elicitation: { form: {} } } },
);
client.setRequestHandler("elicitation/create", async () => ({ action: "accept", content: { allow: true } }));
await client.connect(transport);

const call = (name, values, options) => client.callTool({ name, arguments: values }, options);
const tools = (await client.listTools()).tools.map((tool) => tool.name);
const { handle } = (await call("tally", { total: 1 })).structuredContent;
const link = (await call("write", { path: "note.txt", text: "kept" })).content[1];
const progress = [];
await call("nap", { seconds: 1.5 }, { onprogress: (note) => progress.push(note.message) });
const seen = {
  revision: client.getNegotiatedProtocolVersion(),
  tools,
  progress,
  total: (await call("tally_add", { self: handle, amount: 2 })).structuredContent.result,
  noisy: (await call("noisy", {})).structuredContent.result,
  approved: (await call("calculate", { formula: "1+1" })).structuredContent.result,
  resource: (await client.readResource({ uri: link.uri })).contents[0].text,
  crashIsError: (await call("segfault", {})).isError,
  afterCrash: (await call("add", { a: 1 })).structuredContent.error.type,
};
await client.close();
console.log(JSON.stringify(seen));
