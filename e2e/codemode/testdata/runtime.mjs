import assert from "node:assert/strict";
import { call } from "#runtime";
import { meet, reply } from "#servers/stub";

const texts = (...all) => reply({ result: { content: all.map((text) => ({ type: "text", text })) } });

await Promise.all([meet(), meet()]);

assert.deepEqual(await reply({ result: { content: [{ type: "text", text: "no" }], structuredContent: { a: 1 } } }), { a: 1 });
assert.deepEqual(await texts('{"a": [1]}'), { a: [1] });
assert.deepEqual(await texts('{"a":1}', '{"a":2}'), [{ a: 1 }, { a: 2 }]);
assert.equal(await texts("a", "1"), "a\n1");
assert.equal(await texts("42"), 42);
assert.equal(await texts("1.10"), "1.10");
assert.equal(await texts("\u2028 😀 \r\n"), "\u2028 😀 \r\n");
assert.equal(await texts(), "");
const image = { type: "image", data: "AA==", mimeType: "image/png" };
assert.deepEqual(await reply({ result: { content: [image] } }), [image]);

const { id } = await texts('{"id":12345678901234567891}');
assert.equal(id, 12345678901234567891n);
assert.deepEqual((await reply({ id })).arguments, { id });

const failing = { result: { isError: true, content: [{ type: "text", text: "no" }] } };
await assert.rejects(reply(failing), { name: "ToolError", message: "stub: reply failed: no" });
assert.equal((await reply.raw(failing)).isError, true);
for (const content of ["x", [null]]) await assert.rejects(reply({ result: { content } }), { code: "bad_reply" });
await assert.rejects(call("gone", "x"), { code: "server_not_found" });
await assert.rejects(reply({ text: "x".repeat(17 << 20) }), { code: "usage" });

// This call is never answered, and must not keep mcpctl running.
meet();
await reply();
console.log("checked");
process.exit();
