// Times the first and later previews of every map of a project: node test/bench/design-preview.js PROJECT
import "../../electron/platform/thread-pool.ts";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { loadProject } from "../../electron/inputs/project/load.ts";
import { createApi } from "../../electron/services/api.ts";

const REPEATS = 3;
const folder = resolve(process.argv[2] ?? ".");
const settingsFolder = mkdtempSync(join(tmpdir(), "warren-bench-"));
const api = createApi({ kind: "browser", settingsFolder, documentsFolder: settingsFolder }, { folder });

async function timed(file, position, text) {
  const [start, cpu] = [performance.now(), process.cpuUsage()];
  const result = await api.dispatch("previewDraft", {
    file,
    position,
    drafts: { [file]: text },
    sampleRows: 1000,
  });
  if (!result.ok) throw new Error(result.problem.message);
  const { user, system } = process.cpuUsage(cpu);
  return {
    ms: Math.round(performance.now() - start),
    cpu: Math.round((user + system) / 1000),
    ...result.value,
  };
}

const results = [];
for (const { id, file, maps } of (await loadProject(folder)).steps) {
  const text = readFileSync(join(folder, file), "utf8");
  for (const [position, { table }] of maps.entries()) {
    const first = await timed(file, position, text);
    const edits = [];
    for (let edit = 0; edit < REPEATS; edit++) edits.push(await timed(file, position, `${text}\n# ${edit}`));
    const { ms, cpu } = edits.sort((a, b) => a.ms - b.ms)[1];
    const rows = first.output?.counts.written ?? first.faults[0]?.problem.code;
    results.push({
      step: id,
      table,
      "first ms": first.ms,
      "first CPU ms": first.cpu,
      "next ms": ms,
      "next CPU ms": cpu,
      rows,
    });
  }
}
console.table(results);
await api.close();
rmSync(settingsFolder, { recursive: true });
