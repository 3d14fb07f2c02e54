// Takes excluded people's rows out of a map. Their keys stay in the index maps, where they lead to EXCLUDED_ID. A lookup
// of such a key therefore succeeds, and the row that it fills is excluded in its turn, while a real orphan still fails.
import type { CdmField } from "../../../../shared/model/cdm.ts";
import { cdmTable, idTypeOf, sqlTypeOf } from "../../../../shared/model/cdm-definition.ts";
import { holdsRowId, ownerField } from "../../../../shared/model/privacy.ts";
import type { PrivacyPolicy, TableMap } from "../../../../shared/model/project.ts";
import type { ExcludeList } from "../../../inputs/privacy/exclude-list.ts";
import { identifier } from "../../../platform/sql.ts";
import type { StepOutput } from "../../../state/store/output.ts";
import type { MapPlan, TablePlan } from "../../compiler/map-plan.ts";
import type { Engine } from "../engine.ts";
import type { MapRows } from "../map-rows.ts";
import type { BoundPlan } from "../planner.ts";
import { people } from "./date-shift.ts";
import { isListed, refuseNearKeys } from "./excluded-people.ts";

/** The lowest 32-bit integer. No sequence gives it, and it is never stored in a table. */
const EXCLUDED_ID = "(-2147483648)";

export type ExclusionJob = {
  engine: Engine;
  policy: PrivacyPolicy;
  map: TableMap;
  earlier: StepOutput[];
  list: ExcludeList;
  /** For a map to location, what `locationUses` gives. */
  locationUses: string | null;
};

/** A field's SQL over a plan's rows, if it is mapped. */
export const valueIn = ({ fields, constants }: TablePlan, name: string): string | undefined =>
  fields[name] ?? constants[name]?.toString();

/** SQL that picks, for each row of a plan, the value that belongs to its table. */
export function byTable({ tables }: MapPlan, sqlOf: (target: TablePlan) => string): string {
  const values = tables.map(sqlOf);
  if (new Set(values).size === 1) return values[0] as string;
  return `CASE coalesce(_table, 0) ${values.map((value, position) => `WHEN ${position} THEN ${value}`).join(" ")} END`;
}

/** Whether an id is that of an excluded row. Where people have ids of their own, a map may give one without a lookup. */
export function isExcludedId({ engine, earlier }: ExclusionJob, field: CdmField, id: string): string {
  const isPerson = field.references === "person" || (field.table === "cohort" && field.name === "subject_id");
  const own = isPerson
    ? ` OR ${id} IN (SELECT person_id FROM ${people(engine, earlier)} WHERE excluded)`
    : "";
  return `coalesce(${id} = ${EXCLUDED_ID}${own}, false)`;
}

/** A person's row goes with that person, or with a row that it cannot do without. Any other row goes with whatever it refers to. */
function refersToExcluded(job: ExclusionJob, target: TablePlan): string {
  const table = cdmTable(job.engine.cdm, target.table);
  const owner = ownerField(table);
  const conditions = table.fields
    .filter(
      (field) => holdsRowId(field) && (!owner || field.name === owner || field.required || field.primaryKey),
    )
    .flatMap((field) => {
      const id = valueIn(target, field.name);
      return id ? [isExcludedId(job, field, id)] : [];
    });
  return `(${conditions.join(" OR ") || "false"})`;
}

/** The rows that one map loses to the exclude list. */
export class Exclusion {
  /** Scratch tables: all the plan's rows, and the (_place) of those that are excluded. */
  #all = "";
  #places = "";
  /** A relation of (key, _place): each key with each row that it leads to. */
  #keys = "";
  readonly #job: ExclusionJob;
  readonly #rows: MapRows;

  constructor(job: ExclusionJob, rows: MapRows) {
    this.#job = job;
    this.#rows = rows;
  }

  /** Sets aside the excluded rows of the table `all`, which has `_place`, and returns a relation of the others. */
  async apply({ plan, sql }: BoundPlan<MapPlan>, all: string): Promise<string> {
    const { engine, policy, map, list, locationUses } = this.#job;
    const { db } = engine.context;
    const [losers] = plan.losers ? await this.#rows.create("losers", sql(plan.losers)) : [];
    const merged = losers
      ? ` UNION ALL SELECT loser._key, _place FROM ${losers} AS loser JOIN ${all} USING (_winner)`
      : "";
    this.#all = all;
    this.#keys = `(SELECT _key AS key, _place FROM ${all}${merged})`;

    let found = `SELECT _place FROM ${all} WHERE ${byTable(plan, (target) => refersToExcluded(this.#job, target))}`;
    if (map.table === "person") {
      await refuseNearKeys(db, policy, list, this.#keys);
      found = `SELECT _place FROM ${this.#keys} AS person WHERE ${isListed(list, "person.key")}`;
    } else if (locationUses) {
      found += ` UNION SELECT _place FROM ${this.#keys} JOIN ${locationUses} USING (key) GROUP BY _place HAVING bool_and(excluded)`;
    }
    [this.#places] = await this.#rows.create("excluded", found);
    const included = `(FROM ${all} ANTI JOIN ${this.#places} USING (_place))`;
    // One source row may make rows for several people. It counts as excluded only if none of them is left.
    const { count } = await db.one<{ count: number }>(
      `SELECT count(DISTINCT _n) AS count FROM ${this.excluded} ANTI JOIN ${included} USING (_n)`,
    );
    this.#rows.excluded = count;
    return included;
  }

  get excluded(): string {
    return `(FROM ${this.#all} SEMI JOIN ${this.#places} USING (_place))`;
  }

  /** The SELECT of (_file, _row) for the source rows that were excluded. */
  get sourceRows(): string {
    return `SELECT DISTINCT _file::VARCHAR AS _file, _row FROM ${this.excluded} ORDER BY ALL`;
  }

  /** The SELECT of the index entries of one table's excluded rows, without the keys that the relation `taken` has. */
  indexEntries(target: TablePlan, position: number, taken: string): string {
    const { engine, map, list } = this.#job;
    const { fields } = cdmTable(engine.cdm, target.table);
    const carried = fields.filter(({ name }) => map.carries.includes(name));
    const values = carried.map((field) => {
      const value = field.primaryKey ? EXCLUDED_ID : (valueIn(target, field.name) ?? "NULL");
      return `, (${value})::${sqlTypeOf(field)} AS ${identifier(field.name)}`;
    });
    const own = `SELECT key, _place${values.join("")} FROM ${this.#keys} JOIN ${this.excluded} USING (_place)
      ${map.routes ? `WHERE coalesce(_table, 0) = ${position}` : ""}`;
    // A listed person may be gone from the file of patients while their events are still delivered.
    const listed = map.table === "person" ? ` UNION ALL BY NAME SELECT key FROM ${list.keys}` : "";
    return `
      SELECT key, ${EXCLUDED_ID}::${idTypeOf(engine.cdm)} AS id${carried.map(({ name }) => `, ${identifier(name)}`).join("")}
      FROM (${own}${listed}) ANTI JOIN ${taken} USING (key) WHERE key IS NOT NULL
      QUALIFY row_number() OVER (PARTITION BY key ORDER BY _place) = 1 ORDER BY key`;
  }
}
