// Check calls with Ajv as VS Code and Gemini CLI do. Reads [{name, schema, calls}], and prints each call that is
// refused or changed.
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import Ajv from "ajv";

const options = { vscode: { coerceTypes: true }, gemini: { strictSchema: false } };
const tools = JSON.parse(readFileSync(0, "utf8"));
const faults = [];
for (const [client, settings] of Object.entries(options)) {
  const ajv = new Ajv(settings);
  for (const { name, schema, calls } of tools) {
    const validate = ajv.compile(schema);
    for (const call of calls) {
      const sent = structuredClone(call);
      const refused = !validate(sent);
      if (refused || !isDeepStrictEqual(sent, call)) faults.push({ client, name, call, sent, refused });
    }
  }
}
console.log(JSON.stringify(faults));
