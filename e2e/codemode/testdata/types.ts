import { build, delete_, none, walk } from "#servers/shapes";

none();
build();
build({ constructor: "x" });
delete_({ id: 1 });
delete_({
  id: "1",
  function: { "x-y": true },
  tags: ["a", "b"],
  level: 2,
  note: null,
  point: [1, "a"],
  counts: { any: 1 },
  shape: { kind: "square", side: 1 },
  both: { name: "n", age: 1 },
});
export const size: number = (await walk({ b: "" })).children[0].children[0].size;

// @ts-expect-error
none({ extra: 1 });
// @ts-expect-error
build({ constructor: 1 });
// @ts-expect-error
delete_();
// @ts-expect-error
delete_({ id: true });
// @ts-expect-error
delete_({ id: 1, levle: 1 });
// @ts-expect-error
delete_({ id: 1, function: {} });
// @ts-expect-error
delete_({ id: 1, tags: "a" });
// @ts-expect-error
delete_({ id: 1, tags: ["c"] });
// @ts-expect-error
delete_({ id: 1, level: 3 });
// @ts-expect-error
delete_({ id: 1, note: 1 });
// @ts-expect-error
delete_({ id: 1, point: [1] });
// @ts-expect-error
delete_({ id: 1, point: [1, "a", 2] });
// @ts-expect-error
delete_({ id: 1, counts: { any: "1" } });
// @ts-expect-error
delete_({ id: 1, shape: { kind: "circle", side: 1 } });
// @ts-expect-error
delete_({ id: 1, both: { name: "n" } });
// @ts-expect-error
walk({});
// @ts-expect-error
walk({ a: 1 });
// @ts-expect-error
export const text: string = (await walk({ a: "" })).children[0].size;
