import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withEngine } from "../../../../electron/orchestrator/with-engine.ts";
import { writeFiles } from "../../../support/folders.js";
import { eventsProject, inSnapshot, observations, runProject } from "../../../support/project.js";

const project = () =>
  eventsProject("code\nx\ny\n", observations({ value_as_string: "code" }, { where: "code <> 'void'" }));

const storedRows = (folder) =>
  inSnapshot(folder, (snapshot) =>
    withEngine(snapshot, async ({ store, context }) => {
      const rows = await context.db.all(
        store.tableQuery(snapshot.manifest.outputs, "observation", { origins: true }),
      );
      return rows.map((row) => `${row.value_as_string} from row ${row._row}`);
    }),
  );

test("rows that come out the same from other source rows remember the new ones", async () => {
  const { folder } = await runProject(project());
  await runProject(folder);
  expect(await storedRows(folder)).toEqual(["x from row 1", "y from row 2"]);

  writeFiles(folder, { "source/events.csv": "code\nvoid\nx\ny\n" });
  await runProject(folder);
  expect(await storedRows(folder)).toEqual(["x from row 2", "y from row 3"]);
});

test("a full run mends a damaged file in the store", async () => {
  const { folder } = await runProject(project());
  writeFileSync(join(folder, "data/store/1/events/1-observation.parquet"), "damaged");

  expect((await runProject(folder)).status).toBe("succeeded");
  expect(await storedRows(folder)).toEqual(["x from row 1", "y from row 2"]);
});
