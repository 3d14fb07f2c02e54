// Enforces the import rules of docs/architecture.md. Type imports count too.
import { globSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { repository } from "./support/folders.js";

/** From the top down. */
const LAYERS = "hosts services features orchestrator targets engine state inputs platform".split(" ");

const imports = globSync("{electron,renderer,shared}/**/*.{ts,tsx}", { cwd: repository }).flatMap((path) => {
  const from = path.replaceAll("\\", "/");
  const found = readFileSync(join(repository, path), "utf8").matchAll(/(?:from |import ?\(?)"(\.[^"]+)"/g);
  return [...found].map(([, target]) => ({ from, to: posix.join(posix.dirname(from), target) }));
});

function isAllowed({ from, to }) {
  const [[top, layer], [otherTop, otherLayer]] = [from.split("/"), to.split("/")];
  if (top !== otherTop) return ["shared", "resources", "package.json"].includes(otherTop);
  if (top !== "electron") return true;
  if (layer === "hosts") return ["hosts", "services"].includes(otherLayer) || to.endsWith("/thread-pool.ts");
  if (layer === "engine" && otherLayer === "engine") return !/compiler.* .*executor/.test(`${from} ${to}`);
  return LAYERS.includes(layer) && LAYERS.indexOf(otherLayer) >= LAYERS.indexOf(layer);
}

/** The first cycle among some [from, to] pairs, or undefined. */
function findCycle(pairs) {
  const targets = Map.groupBy(pairs, ([from]) => from);
  const cleared = new Set();
  const visit = (node, trail) => {
    if (trail.includes(node)) return [...trail.slice(trail.indexOf(node)), node];
    if (cleared.has(node)) return undefined;
    for (const [, next] of targets.get(node) ?? []) {
      const cycle = next !== node && visit(next, [...trail, node]);
      if (cycle) return cycle;
    }
    cleared.add(node);
  };
  return [...targets.keys()].map((node) => visit(node, [])).find(Boolean);
}

test("imports run downward", () => {
  expect(imports.length).toBeGreaterThan(1000);
  expect(imports.filter((one) => !isAllowed(one))).toEqual([]);
});

test("no files import each other in a cycle", () => {
  expect(findCycle(imports.map(({ from, to }) => [from, to]))).toBeUndefined();
});

test("no folders of a layer import each other in a cycle", () => {
  const folder = (path) => path.split("/").slice(0, 3).join("/");
  const inMain = imports.filter(({ from }) => from.startsWith("electron/"));
  expect(findCycle(inMain.map(({ from, to }) => [folder(from), folder(to)]))).toBeUndefined();
});

test("the rules catch an upward import and a cycle", () => {
  expect(isAllowed({ from: "electron/engine/executor/a.ts", to: "electron/features/diff/b.ts" })).toBe(false);
  expect(isAllowed({ from: "electron/engine/compiler/a.ts", to: "electron/engine/executor/b.ts" })).toBe(
    false,
  );
  expect(isAllowed({ from: "electron/hosts/cli/a.ts", to: "electron/features/diff/b.ts" })).toBe(false);
  expect(isAllowed({ from: "renderer/a.ts", to: "electron/platform/b.ts" })).toBe(false);
  expect(findCycle(["ab", "bc", "ca"].map((pair) => [...pair]))).toEqual(["a", "b", "c", "a"]);
});
