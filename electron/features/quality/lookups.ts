import UNITS from "../../../resources/quality/units.json" with { type: "json" };
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type { Vocabulary } from "../../inputs/vocabulary/vocabulary.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { type Join, type Lookup, type Probe, value } from "./check.ts";
import { type CdmUnderCheck, memoized } from "./subject.ts";

/**
 * What the checks want to know of a row that others point at. Among duplicates, the value that is least likely to fail
 * a check is used.
 */
const EXTRA_COLUMNS: Record<string, string> = {
  person: `, min(gender_concept_id) AS gender,
    min(coalesce(
      birth_datetime::DATE,
      try(make_date(year_of_birth, coalesce(month_of_birth, 1), coalesce(day_of_birth, 1))),
      try(make_date(year_of_birth, 1, 1)))) AS born`,
  death: ", max(death_date) AS died",
  visit_occurrence: ", min(visit_start_date) AS began, max(visit_end_date) AS ended",
};

/** Builds the relations that probes join, each once. */
export class Lookups {
  readonly #subject: CdmUnderCheck;
  readonly #probes: Probe[];
  readonly #table = memoized(async (lookup) => {
    const { db } = this.#subject.context;
    const name = db.scratchName("lookup");
    await db.run(`CREATE TABLE ${name} AS ${await this.#select(JSON.parse(lookup))}`);
    return name;
  });

  /** `probes` are all that will be asked for, so that the vocabulary is searched once, for their concepts only. */
  constructor(subject: CdmUnderCheck, probes: Probe[]) {
    this.#subject = subject;
    this.#probes = probes;
  }

  /** The FROM clause's rows of a table, as `t`, with the joins. */
  async from(table: string, joins: Join[]): Promise<string> {
    const clauses = await Promise.all(
      [...new Map(joins.map((join) => [join.alias, join])).values()].map(
        async ({ alias, field, lookup }) =>
          `LEFT JOIN ${await this.build(lookup)} AS ${alias} ON ${alias}.id = ${value(field)}`,
      ),
    );
    return `${await this.#subject.rowsOf(table)} AS t ${clauses.join(" ")}`;
  }

  build(lookup: Lookup): Promise<string> {
    return this.#table(JSON.stringify(lookup));
  }

  async #select(lookup: Lookup): Promise<string> {
    const subject = this.#subject;
    switch (lookup.kind) {
      case "keys":
      case "repeats":
      case "people": {
        const { primaryKey } = cdmTable(subject.published.cdm, lookup.table);
        const key = identifier((lookup.kind !== "people" && primaryKey) || "person_id");
        const rows = await subject.rowsOf(lookup.table);
        if (lookup.kind === "repeats")
          return `SELECT ${key} AS id FROM ${rows} GROUP BY 1 HAVING count(*) > 1`;
        return `SELECT ${key} AS id ${EXTRA_COLUMNS[lookup.table] ?? ""} FROM ${rows} GROUP BY 1`;
      }
      case "overlaps":
        // If any two periods overlap or touch, so do two that are adjacent in start order.
        return `
          SELECT DISTINCT person_id AS id FROM ${await subject.rowsOf("observation_period")}
          QUALIFY observation_period_start_date - lag(observation_period_end_date) OVER (
            PARTITION BY person_id ORDER BY observation_period_start_date, observation_period_end_date) <= 1`;
      case "units": {
        const rows = JSON.stringify(
          Object.entries(UNITS).map(([id, { units }]) => ({ id: Number(id), units })),
        );
        return `SELECT unnest(${literal(rows)}::JSON::STRUCT(id BIGINT, units BIGINT[])[], max_depth := 2)`;
      }
      case "domains": {
        // A download may come without its DOMAIN file, and then its concepts name the domains.
        const vocabulary = await this.#vocabulary();
        const [domains, concepts] = [await vocabulary.table("domain"), await vocabulary.table("concept")];
        const { any } = await subject.context.db.one<{ any: boolean }>(
          `SELECT count(*) > 0 AS "any" FROM ${domains}`,
        );
        return `SELECT DISTINCT domain_id AS id FROM ${any ? domains : concepts}`;
      }
      case "concepts":
        return `
          SELECT concept_id::BIGINT AS id, min(domain_id) AS domain, min(concept_class_id) AS class,
            bool_or(standard_concept IS NOT DISTINCT FROM 'S' AND invalid_reason IS NULL) AS sound
          FROM ${await (await this.#vocabulary()).table("concept")}
          WHERE concept_id <> 0 AND concept_id IN (${await this.#conceptsInUse()})
          GROUP BY concept_id
          UNION ALL SELECT 0, NULL, NULL, NULL`;
      case "family":
        return `
          SELECT descendant_concept_id::BIGINT AS id FROM ${(await this.#vocabulary()).families}
          WHERE ancestor_concept_id IN (${lookup.ancestors})
          UNION SELECT unnest([${lookup.ancestors}])`;
    }
  }

  async #vocabulary(): Promise<Vocabulary> {
    const vocabulary = await this.#subject.published.vocabulary?.open();
    if (!vocabulary) throw new Error("A check that needs a vocabulary was run without one");
    return vocabulary;
  }

  async #conceptsInUse(): Promise<string> {
    const selects = [];
    for (const [table, probes] of Map.groupBy(this.#probes, (probe) => probe.table)) {
      const joins = probes
        .flatMap((probe) => probe.joins ?? [])
        .filter(({ lookup }) => lookup.kind === "concepts");
      const fields = [...new Set(joins.map(({ field }) => identifier(field)))];
      if (fields.length === 0) continue;
      // Few combinations of concepts occur, so there is little left to unnest.
      const combinations = `SELECT DISTINCT ${fields} FROM ${await this.#subject.rowsOf(table)}`;
      selects.push(`SELECT try_cast(unnest([${fields}]) AS INTEGER) FROM (${combinations})`);
    }
    return selects.join(" UNION ALL ");
  }
}
