// Runs the Agent SDK on the map in MCP_SERVERS, and prints its messages.
import { pathToFileURL } from "node:url";

const { query } = await import(pathToFileURL(process.argv[2]));
const options = { mcpServers: JSON.parse(process.env.MCP_SERVERS), strictMcpConfig: true };
for await (const message of query({ prompt: "hello", options })) console.log(JSON.stringify(message));
