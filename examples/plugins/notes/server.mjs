import { appendFileSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const notebook = process.argv[2];

const methods = {
  initialize: () => ({ protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "notes", version: "1.0.0" } }),
  ping: () => ({}),
  "tools/list": () => ({
    tools: [{
      name: "notes",
      description: "Adds a note, if one is given, and returns all notes.",
      inputSchema: { type: "object", properties: { add: { type: "string" } } },
    }],
  }),
  "tools/call": ({ arguments: { add } = {} }) => {
    appendFileSync(notebook, add ? `${add}\n` : "");
    return { content: [{ type: "text", text: readFileSync(notebook, "utf8") }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const answer = Object.hasOwn(methods, method) ? { result: methods[method](params) } : { error: { code: -32601, message: "no such method" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
