import * as files from "#servers/files";
import * as local from "#servers/local";
import * as remote from "#servers/remote";
import { McpError, ToolError, call, getPrompt, readResource } from "#runtime";

function check(what: string, holds: unknown) {
  if (!holds) throw new Error(what);
}

const weather = await remote.getStructuredContent({ location: "Chicago" });
const sum = await local.getSum({ a: weather.temperature, b: 1 });
await files.writeFile({ path: "sum.txt", content: String(sum) });
const saved = await files.readTextFile({ path: "sum.txt" });
check("the chain", (await remote.echo({ message: saved.content })) === `Echo: The sum of ${weather.temperature} and 1 is ${weather.temperature + 1}.`);

const numbers = [...Array(50).keys()];
const echoes = await Promise.all(numbers.map((n) => (n % 2 ? local : remote).echo({ message: String(n) })));
check("calls at once", echoes.every((echo, n) => echo === `Echo: ${n}`));

const big = "é".repeat(200_000);
await files.writeFile({ path: "big.txt", content: big });
check("data is not compacted", (await files.readTextFile({ path: "big.txt" })).content === big);

check("a secret, in JSON text", ((await local.getEnv()) as { GIVEN: string }).GIVEN.startsWith("canary"));
check("the raw result", (await remote.getTinyImage.raw()).content.some((part) => part.type === "image"));
check("a resource", (await readResource("local", "demo://resource/static/document/architecture.md"))[0].text);
check("a prompt", (await getPrompt("remote", "simple-prompt")).messages.length > 0);

const failed = await files.readTextFile({ path: "missing" }).catch((error) => error);
check("a tool's error", failed instanceof ToolError && failed.result.isError);
const refused = await call("local", "get-tiny-image").catch((error) => error);
check("a denied tool", refused instanceof McpError && refused.code === "tool_refused" && !("getTinyImage" in local));

console.log("chained");
