// Usage: node client.cjs URL KEY. Lists the tools, calls each and prints what it got. The SDK
// checks every result against the tool's output schema.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

async function main(url, key) {
  const client = new Client({ name: "test", version: "1" });
  client.onerror = (error) => console.log("error", error.code);
  const requestInit = { headers: { Authorization: `Bearer ${key}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  for (const { name, annotations, outputSchema } of (await client.listTools()).tools) {
    const result = await client.callTool({ name, arguments: { projectId: "p", query: "deploying -friday", limit: 1000 } });
    const contents = result.structuredContent.observations.map((observation) => observation.content);
    console.log(name, annotations.readOnlyHint, outputSchema.type, JSON.stringify(contents));
  }
  const { isError, content } = await client.callTool({ name: "recent" });
  console.log(isError, content[0].text);
  await client.close();
}

main(...process.argv.slice(2)).catch((error) => console.log("failed", error.code));
