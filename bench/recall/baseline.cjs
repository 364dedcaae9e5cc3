// The stateless server of the TypeScript SDK's documentation, with a tool that returns a constant.
const { createServer } = require("node:http");
const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { StreamableHTTPServerTransport } = require("@modelcontextprotocol/sdk/server/streamableHttp.js");

const listener = createServer(async (request, response) => {
  const server = new McpServer({ name: "baseline", version: "1" });
  server.registerTool("constant", {}, () => ({ content: [{ type: "text", text: "createdAtEpoch" }] }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
  response.on("close", () => server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response);
});
listener.listen(0, "127.0.0.1", () => {
  console.error(JSON.stringify({ url: `http://127.0.0.1:${listener.address().port}` }));
});
