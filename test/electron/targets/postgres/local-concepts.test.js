import { join } from "node:path";
import { expect, test } from "vitest";
import { editFile, tempFolder } from "../../../support/folders.js";
import { hasPostgres, staleSteps, usePostgres } from "../../../support/postgres.js";
import { observations, projectOf } from "../../../support/project.js";
import { testQueryContext } from "../../../support/query-context.js";
import { ATHENA } from "../../../support/vocabulary.js";

const server = usePostgres();

// Both are longer than the CDM's fields allow.
const [SYSTEM, CODE] = ["our_hospital_ward_observations", "a long local code ".repeat(4).trim()];

test.skipIf(!hasPostgres)("local concepts and code maps reach PostgreSQL and exports, uncut", async () => {
  const local = tempFolder({
    "ward.csv": `concept_name,source_concept_id,source_vocabulary_id,source_domain_id,concept_code,target_concept_id
Ward note,2000000001,${SYSTEM},Observation,${CODE},3\n`,
  });
  const pg = {
    source: "source",
    vocabulary: tempFolder(ATHENA),
    backend: "postgres",
    schema: "cdm",
    load_vocabulary: true,
  };
  const map = observations(
    { observation_concept_id: "t.concept_id", observation_source_concept_id: "t.source_concept_id" },
    { with: { t: { concept: "code", vocabulary: SYSTEM, code_map: "ours.csv" } } },
  );
  const project = projectOf(
    {
      "source/events.csv": `code\n${CODE}\nx\n`,
      "steps/events.yaml": { id: "events", maps: [map] },
      "ours.csv": "sourceCode,mappingStatus,conceptId\nx,APPROVED,1\ny,UNCHECKED,1\n",
    },
    { environments: { pg }, local_vocabulary: local },
  );
  const site = await server.site(project);
  const rows = async (sql) => (await site.sql(`${sql} ORDER BY 1`)).map((row) => Object.values(row));
  const maps = "SELECT source_code, source_vocabulary_id, target_concept_id FROM";

  await site.succeed("run");
  expect(
    await rows(`SELECT observation_concept_id, vocabulary_id, concept_code
      FROM cdm.observation JOIN cdm.concept ON concept_id = observation_source_concept_id`),
  ).toEqual([[3, SYSTEM, CODE]]);

  editFile(project, "ours.csv", "APPROVED,1", "APPROVED,2");
  expect(Object.keys(staleSteps(await site.succeed("status")))).toEqual(["events"]);
  await site.succeed("rerun", "--stale", "--yes");
  const expected = [
    [CODE, SYSTEM, 3],
    ["x", "ours", 2],
  ];
  expect(await rows(`${maps} cdm.source_to_concept_map`)).toEqual(expected);

  const out = tempFolder();
  await site.succeed("export", "--format", "parquet", "--out", join(out, "cdm"));
  const { db } = await testQueryContext([out]);
  const exported = await db.all(`${maps} '${join(out, "cdm/source_to_concept_map.parquet")}' ORDER BY 1`);
  expect(exported.map(Object.values)).toEqual(expected);

  // Nobody has touched the database, though its vocabulary is now out of date.
  editFile(local, "ward.csv", "Ward note", "Ward remark");
  expect((await site.succeed("diff")).altered).toEqual([]);
});
