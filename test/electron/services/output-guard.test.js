import { readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exportCdm } from "../../../electron/features/export/export.ts";
import { guardOutput } from "../../../electron/features/output-files/guard-output.ts";
import { writeUnmapped } from "../../../electron/services/use-cases/published-cdm.ts";
import { writeReport } from "../../../electron/services/use-cases/report.ts";
import { afterRun, textOf } from "../../support/after-run.js";
import { writeFiles } from "../../support/folders.js";
import { inSnapshot, observations, PEOPLE, projectOf } from "../../support/project.js";

const posix = process.platform !== "win32";

/** Those of `names` that an output may be written to. */
const allowed = (folder, names) =>
  inSnapshot(folder, async (snapshot) => {
    const verdicts = names.map((name) =>
      guardOutput(snapshot, join(folder, name)).then(
        () => [name],
        (error) => (error.problem?.code === "bad_destination" ? [] : Promise.reject(error)),
      ),
    );
    return (await Promise.all(verdicts)).flat();
  });

test("no output replaces what any environment reads or the project keeps", async () => {
  const concept = { concept: "code", code_map: "maps/local.csv" };
  const kept = ["source/unread.csv", "live/patients.csv", "athena/CONCEPT.csv", "athena.zip"];
  kept.push("maps/local.csv", "code-maps/unused.csv", "data/csv_cdm/prod/person.csv");
  const folder = projectOf(
    {
      ...Object.fromEntries([...kept, "unmapped.csv"].map((name) => [name, "a\n"])),
      "steps/events.yaml": { id: "events", maps: [observations({ observation_concept_id: concept })] },
    },
    {
      environments: {
        dev: { source: "source" },
        prod: { source: "live", vocabulary: "athena" },
        old: { source: "gone", vocabulary: "athena.zip" },
      },
    },
  );
  if (posix) {
    symlinkSync(join(folder, "live"), join(folder, "shortcut"));
    kept.push("shortcut/patients.csv");
  }
  kept.push("warren.yaml", "steps/person.yaml", "live", "live/new.csv", "data/report.html");
  const free = ["report.html", "source/report.html", "unmapped.csv", "maps/new.csv", "cdm.duckdb", "cdm"];
  expect(await allowed(folder, [...kept, ...free])).toEqual(free);

  writeFiles(folder, { "steps/events.yaml": "maps: [" });
  expect(await allowed(folder, ["maps/local.csv", "report.html"])).toEqual(["report.html"]);
});

test("a project that is its own source folder takes private outputs, and keeps its data files", async () => {
  const files = {
    "patients.csv": PEOPLE["source/patients.csv"],
    "unread.csv": "a\n",
    "extract/person.parquet": "rows",
    "report.html": "old",
  };
  const folder = projectOf(files, { environment: { source: "." } });
  await afterRun(folder, async (snapshot) => {
    const at = (name) => join(folder, name);
    const exporting = (format, name) => exportCdm(snapshot, { format, path: at(name), force: true });
    for (const attempt of [
      () => writeUnmapped(snapshot, at("unread.csv")),
      () => exporting("duckdb", "patients.csv"),
      () => exporting("duckdb", "unread.csv"),
      () => exporting("parquet", "extract"),
    ]) {
      await expect(attempt()).rejects.toMatchObject({ problem: { code: "bad_destination" } });
    }
    await writeReport(snapshot, at("report.html"), 10);
    await writeUnmapped(snapshot, at("out/unmapped.csv"));
  });
  expect(textOf(folder, "unread.csv")).toBe("a\n");
  expect(textOf(folder, "report.html")).toContain("<html");
  expect(readdirSync(join(folder, "out"))).toEqual(["unmapped.csv"]);
  for (const name of posix ? ["report.html", "out/unmapped.csv"] : [])
    expect(statSync(join(folder, name)).mode & 0o777).toBe(0o600);

  writeFiles(folder, { "extract/_export.json": "{}" });
  expect(await allowed(folder, ["extract"])).toEqual(["extract"]);
});
