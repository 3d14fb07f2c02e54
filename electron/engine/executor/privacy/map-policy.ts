// The one place where a privacy policy is applied. Every row of every map passes through it on its way into the store,
// and all that is published or exported is read from the store.
import { cdmTable, idTypeOf } from "../../../../shared/model/cdm-definition.ts";
import { holdsRowId, ownerField, treatmentOf } from "../../../../shared/model/privacy.ts";
import type { PrivacyPolicy, TableMap } from "../../../../shared/model/project.ts";
import { derivedKey } from "../../../inputs/privacy/secret.ts";
import {
  lookupIndexesOf,
  type PolicyFile,
  type StepOutput,
  type Stored,
} from "../../../state/store/output.ts";
import type { MapPlan, TablePlan } from "../../compiler/map-plan.ts";
import type { Engine } from "../engine.ts";
import { type MapRows, problemWith } from "../map-rows.ts";
import type { BoundPlan } from "../planner.ts";
import { rejectsOf } from "../rejects.ts";
import { identified, writeStored } from "../store-rows.ts";
import { offsetFrom, offsetsFor } from "./date-shift.ts";
import { excludeListOf } from "./excluded-people.ts";
import { byTable, Exclusion, type ExclusionJob, isExcludedId, valueIn } from "./exclusion.ts";
import { publishedValue } from "./field-values.ts";
import { type KeyedDigest, keyedDigest } from "./keyed-digest.ts";
import { locationUses } from "./location-uses.ts";

type Job = { map: TableMap; earlier: StepOutput[]; stem: string };

export class MapPolicy {
  #files: PolicyFile[] = [];
  readonly #engine: Engine;
  readonly #policy: PrivacyPolicy;
  readonly #job: Job;
  readonly #excluding: ExclusionJob | null;
  #exclusion: Exclusion | null = null;
  #pseudonyms: KeyedDigest | null = null;
  #screened: MapRows | null = null;

  private constructor(engine: Engine, policy: PrivacyPolicy, job: Job, excluding: ExclusionJob | null) {
    this.#engine = engine;
    this.#policy = policy;
    this.#job = job;
    this.#excluding = excluding;
  }

  /** Null in an environment without a policy. */
  static async prepare(
    engine: Engine,
    job: Job,
    policy = engine.environment.privacy,
  ): Promise<MapPolicy | null> {
    if (!policy) return null;
    const list = await excludeListOf(engine);
    const excluding = list && {
      ...job,
      engine,
      policy,
      list,
      locationUses: await locationUses(engine, list, job.map),
    };
    return new MapPolicy(engine, policy, job, excluding);
  }

  /**
   * Takes the SELECT of a plan's rows, and returns one without excluded people and with each person's offset as `_shift`.
   * It comes before problem rows are rejected, so that nothing of an excluded person is kept among the rejects.
   */
  async screen(bound: BoundPlan<MapPlan>, rows: MapRows, select: string): Promise<string> {
    const { db } = this.#engine.context;
    const policy = this.#policy;
    this.#files = [];
    this.#screened = rows;
    if (policy.pseudonymize) this.#pseudonyms = await keyedDigest(db, rows, derivedKey(policy, "pseudonym"));
    if (!policy.shiftDates && !this.#excluding) return select;

    let [included] = await rows.create(
      "unscreened",
      `SELECT *, row_number() OVER () AS _place FROM (${select})`,
    );
    if (this.#excluding) {
      this.#exclusion = new Exclusion(this.#excluding, rows);
      included = await this.#exclusion.apply(bound, included);
    }
    if (policy.shiftDates) included = await this.#withOffsets(bound.plan, rows, included, policy.shiftDates);
    return `SELECT * EXCLUDE (_place) FROM ${included} ORDER BY _place`;
  }

  /** Takes the SQL of a table's fields over the screened rows, and returns that of the values to publish. */
  protect(name: string, fields: Record<string, string>): Record<string, string> {
    const table = cdmTable(this.#engine.cdm, name);
    const published = { ...fields };
    for (const field of table.fields.filter((one) => one.name in fields)) {
      const value = publishedValue(this.#policy, table, field, fields, this.#pseudonyms);
      // A row that stays may still refer to an excluded one, as a baby's does to its mother's.
      const isOptionalId = holdsRowId(field) && !field.required && !field.primaryKey;
      published[field.name] =
        this.#excluding && isOptionalId
          ? `if(${isExcludedId(this.#excluding, field, value)}, NULL, ${value})`
          : value;
    }
    return published;
  }

  /** Stores what later maps need to know of the people in `rows`, whose ids are `id`. Other tables need nothing. */
  async storePeople(target: TablePlan, rows: string, id: string): Promise<void> {
    if (target.table !== "person" || (!this.#policy.shiftDates && !this.#exclusion)) return;
    const type = idTypeOf(this.#engine.cdm);
    const ownId = valueIn(target, "person_id");
    const shift = this.#policy.shiftDates ? "_shift" : "0";
    const excluded =
      this.#exclusion && ownId
        ? ` UNION SELECT (${ownId})::${type}, 0, true FROM ${this.#exclusion.excluded}`
        : "";
    const select = `SELECT (${id})::${type} AS person_id, ${shift} AS shift, false AS excluded FROM ${rows}${excluded}`;
    await this.#store("people", ["person_id", "shift", "excluded"], `${select} ORDER BY ALL`);
  }

  /** Stores the keys of a table's excluded rows, as a second index map beside `index`. */
  async storeExcludedKeys(
    target: TablePlan,
    position: number,
    index: Stored & { columns: string[] },
  ): Promise<Stored[]> {
    if (!this.#exclusion) return [];
    const engine = this.#engine;
    const { table, carries, columns } = index;
    const taken = engine.store.index([...lookupIndexesOf(this.#job.earlier, table), index]);
    const file = `${this.#job.stem}-${table}.excluded.parquet`;
    const rows = await writeStored(engine, file, this.#exclusion.indexEntries(target, position, taken));
    return [await identified(engine, { table, file, rows, carries, columns, excluded: true }, false)];
  }

  /** Stores which source rows were excluded, and returns all the files that the policy keeps beside the map's own. */
  async finish(): Promise<PolicyFile[]> {
    if (this.#exclusion) await this.#store("excluded rows", ["_file", "_row"], this.#exclusion.sourceRows);
    return this.#files;
  }

  /** A broken line, or a row that was rejected before the map saw it, may be an excluded person's. Its text is dropped. */
  screenRejects(rejects: string): string {
    const rows = this.#screened;
    if (!this.#excluding || !rows) return rejects;
    const isOwn =
      rows.rejected > 0
        ? `(_file, _row) IN (SELECT (_file, _row) FROM (${rejectsOf(rows.problems)}))`
        : "false";
    return `(SELECT * REPLACE (if(_row IS NOT NULL AND ${isOwn}, value, NULL) AS value) FROM ${rejects} ORDER BY rowid)`;
  }

  /** Adds `_shift`. A row with a date and no offset gets a problem, because its date could not be published. */
  async #withOffsets(plan: MapPlan, rows: MapRows, included: string, most: number): Promise<string> {
    const engine = this.#engine;
    const { map, earlier } = this.#job;
    const orProblem = (when: string, problem: string, from: string): string =>
      `(SELECT * REPLACE (coalesce(_problem, CASE WHEN _shift IS NULL AND (${when}) THEN ${problem} END) AS _problem) FROM ${from})`;
    if (map.table === "person") {
      // The offset comes from the person's key, because their id may move from run to run.
      const digest = await keyedDigest(engine.context.db, rows, derivedKey(this.#policy, "shift"));
      const from = `(SELECT * EXCLUDE (_digest), ${offsetFrom("_digest", most)} AS _shift FROM (SELECT *, ${digest("_key")} AS _digest FROM ${included}))`;
      return orProblem(
        "true",
        problemWith(
          `${map.indexKey?.text}`,
          "_key",
          "cannot be a person's key, which shifting their dates needs",
        ),
        from,
      );
    }
    const tableOf = ({ table }: TablePlan) => cdmTable(engine.cdm, table);
    const datesOf = (target: TablePlan): string[] =>
      tableOf(target)
        .fields.filter((field) => treatmentOf(this.#policy, tableOf(target), field) === "shifted")
        .flatMap(({ name }) => target.fields[name] ?? []);
    const dated = plan.tables.find((target) => datesOf(target).length > 0);
    if (!dated) return included;
    const field = ownerField(tableOf(dated)) as string;
    const owner = byTable(plan, (target) => valueIn(target, field) ?? "NULL::INTEGER");
    return orProblem(
      byTable(
        plan,
        (target) =>
          `(${
            datesOf(target)
              .map((date) => `${date} IS NOT NULL`)
              .join(" OR ") || "false"
          })`,
      ),
      problemWith(field, owner, "leads to no person, so the row's dates cannot be shifted"),
      `${included} LEFT JOIN ${offsetsFor(engine, earlier, dated.table)} ON _owner = ${owner}`,
    );
  }

  async #store(kind: PolicyFile["kind"], columns: string[], select: string): Promise<void> {
    const { map, stem } = this.#job;
    const file = `${stem}.${kind.replace(" ", "-")}.parquet`;
    const rows = await writeStored(this.#engine, file, select);
    this.#files.push(await identified(this.#engine, { kind, table: map.table, file, rows, columns }, true));
  }
}
