// Asks about every generated tool file, and prints only the three largest.
import { getFileInfo, searchFiles } from "#servers/files";

const found = await searchFiles({ path: "codemode/servers", pattern: "**/tools/*.ts" });
const files = await Promise.all(
  found.content.split("\n").map(async (path) => {
    const info = await getFileInfo({ path });
    return { path, size: Number(/^size: (\d+)/m.exec(info.content)?.[1]) };
  }),
);
for (const { path, size } of files.sort((a, b) => b.size - a.size).slice(0, 3)) {
  console.log(size, path);
}
