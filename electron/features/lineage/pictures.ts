import { type Pictures, SEXES } from "../../../shared/model/report.ts";
import type { Coverage } from "../../../shared/model/unmapped.ts";
import { literal } from "../../platform/sql.ts";
import { countCoverage } from "../../state/store/totals.ts";
import { cached, type ManifestReader, tableRows } from "./manifest-reader.ts";

const EVENTS = [
  ["Visit", "visit_occurrence", "visit_concept_id", "visit_start_date"],
  ["Condition", "condition_occurrence", "condition_concept_id", "condition_start_date"],
  ["Drug", "drug_exposure", "drug_concept_id", "drug_exposure_start_date"],
  ["Procedure", "procedure_occurrence", "procedure_concept_id", "procedure_date"],
  ["Device", "device_exposure", "device_concept_id", "device_exposure_start_date"],
  ["Measurement", "measurement", "measurement_concept_id", "measurement_date"],
  ["Observation", "observation", "observation_concept_id", "observation_date"],
  ["Specimen", "specimen", "specimen_concept_id", "specimen_date"],
] as const;

const TOP = 10;
const [FEMALE, MALE] = [8532, 8507];

/** How many of each domain's published rows have no concept. */
export function measureCoverage(reader: ManifestReader): Promise<Coverage[]> {
  return cached(reader, "coverage", () => countCoverage(reader));
}

function countAges(reader: ManifestReader): Promise<Pictures["ages"]> {
  const [female, male, other] = SEXES.map(literal);
  return reader.db.all(`
    SELECT CASE WHEN age >= 0 THEN least(age // 10, 9) * 10 END::INTEGER AS "from",
      CASE gender_concept_id WHEN ${FEMALE} THEN ${female} WHEN ${MALE} THEN ${male} ELSE ${other} END AS sex,
      count(*) AS people
    FROM (
      SELECT gender_concept_id, year(last_day) - year_of_birth - ((month(last_day), day(last_day)) <
        (coalesce(month_of_birth, month(birth_datetime), 1), coalesce(day_of_birth, day(birth_datetime), 1)))::INTEGER AS age
      FROM ${tableRows(reader, "person")} LEFT JOIN (
        SELECT person_id, max(observation_period_end_date) AS last_day
        FROM ${tableRows(reader, "observation_period")} GROUP BY person_id) USING (person_id))
    GROUP BY ALL ORDER BY ALL`);
}

async function countEvents(reader: ManifestReader): Promise<Pick<Pictures, "years" | "concepts">> {
  const counted = await Promise.all(
    EVENTS.map(async ([domain, table, concept, date]) => {
      const count = <Row>(key: string, rest: string): Promise<Row[]> =>
        reader.db.all(`
          SELECT ${literal(domain)} AS domain, ${key}, count(*) AS rows, count(DISTINCT person_id) AS people
          FROM ${tableRows(reader, table)} ${rest}`);
      return {
        years: await count<Pictures["years"][number]>(`year(${date}) AS year`, "GROUP BY ALL ORDER BY year"),
        concepts: await count<Pictures["concepts"][number]>(
          `${concept} AS id`,
          `WHERE ${concept} <> 0 GROUP BY ALL ORDER BY rows DESC, id LIMIT ${TOP}`,
        ),
      };
    }),
  );
  return {
    years: counted.flatMap(({ years }) => years),
    concepts: counted.flatMap(({ concepts }) => concepts),
  };
}

export async function drawPictures(reader: ManifestReader): Promise<Pictures> {
  const { ages, years, concepts } = await cached(reader, "pictures", async () => ({
    ages: await countAges(reader),
    ...(await countEvents(reader)),
  }));
  // If the vocabulary cannot be opened, the charts still show the concepts, by id.
  const vocabulary = await reader.engine.vocabulary().catch(() => null);
  const known = (await vocabulary?.concepts(concepts.map(({ id }) => id))) ?? [];
  const names = new Map(known.map(({ id, name }) => [id, name]));
  return {
    people: ages.reduce((sum, { people }) => sum + people, 0),
    ages,
    years,
    concepts: concepts.map((concept) => ({ ...concept, name: names.get(concept.id) ?? null })),
    coverage: await measureCoverage(reader),
  };
}
