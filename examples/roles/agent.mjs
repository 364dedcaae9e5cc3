// Needs `npm install @anthropic-ai/claude-agent-sdk`. Run it under `mcpctl exec`.
import { readFileSync } from "node:fs";
import { query } from "@anthropic-ai/claude-agent-sdk";

const { mcpServers } = JSON.parse(readFileSync(process.env.MCPCTL_MCP_CONFIG, "utf8"));

for await (const message of query({ prompt: "Which tools do you have?", options: { mcpServers, strictMcpConfig: true } })) {
  if (message.type === "result") console.log(message.result);
}
