import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createSyntheaProject } from "../../../../electron/features/templates/create.ts";
import { audit } from "../../../support/audit.js";
import { hasSharedData, repository, tempFolder } from "../../../support/folders.js";
import { runProject } from "../../../support/project.js";
import { readTables, readVocabulary, writeTables } from "../../../support/synthea-export.js";
import { EXPORT_30, readCdm, VOCABULARY } from "../../../support/synthmas.js";

/** The export with its encounters renamed one for one, to ids on which DuckDB's hash() collides. */
function withCollidingIds() {
  const tables = readTables(EXPORT_30);
  const renamed = new Map(
    tables.encounters.map(({ Id }, at) => [Id, `SITE000${(at % 9) + 1}-000${1000 + Math.floor(at / 9)}`]),
  );
  for (const row of Object.values(tables).flat()) {
    for (const [column, value] of Object.entries(row)) row[column] = renamed.get(value) ?? value;
  }
  return tables;
}

test.skipIf(!hasSharedData).each([
  ["the template", []],
  ["a project made from the 0.1.0 template, which calls hash(),", ["synthmas-0.1.0"]],
])("%s keeps apart encounters whose ids have one hash", async (_, overlays) => {
  const source = withCollidingIds();
  const request = { folder: tempFolder(), source: writeTables(source), vocabulary: VOCABULARY };
  const project = await createSyntheaProject(request);
  for (const overlay of overlays)
    cpSync(join(repository, "test/fixtures", overlay), project, { recursive: true });

  expect((await runProject(project)).status).toBe("succeeded");
  const cdm = readCdm(project);
  expect(audit({ source, cdm, vocabulary: readVocabulary(VOCABULARY) })).toEqual([]);
  expect(cdm.cost.reduce((sum, row) => sum + Number(row.total_paid), 0)).toBeCloseTo(1103503.95, 2);
});
