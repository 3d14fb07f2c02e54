import { ProblemError } from "../../../shared/model/problem.ts";
import type {
  ConceptJoin,
  Join,
  LookupJoin,
  Missing,
  RowJoin,
  Winner,
} from "../../../shared/model/project.ts";
import { resolveCodes } from "../../inputs/vocabulary/resolve.ts";
import { faultAt } from "../../platform/problems.ts";
import { identifier } from "../../platform/sql.ts";
import type { Engine } from "../executor/engine.ts";
import { rejectsOf } from "../executor/rejects.ts";
import { kindOf } from "./conversion.ts";
import { ORDER } from "./expression/tree.ts";
import {
  anyFails,
  type Check,
  check,
  checksOf,
  firstProblem,
  QueryBuilder,
  type Slot,
} from "./query-builder.ts";
import type { Relation } from "./relation.ts";
import type { Values } from "./values.ts";

export type JoinContext = {
  engine: Engine;
  values: Values;
  /** There are no rows: SQL is only checked and printed. */
  dry: boolean;
  /** A table's index map, as a relation of (key, id) and the carried `fields`. */
  indexOf(table: string, fields: string[]): string;
  /** Scratch tables to drop once the query has run. */
  scratch: string[];
  /** Sees each concept join as soon as the frame has it. */
  onConcept?(
    join: Join & ConceptJoin,
    frame: QueryBuilder,
    slots: { code: Slot; system?: Slot; description?: Slot },
  ): void;
};

export const CONCEPT_COLUMNS = {
  concept_id: "INTEGER",
  source_concept_id: "INTEGER",
  domain: "VARCHAR",
  value_concept_id: "INTEGER",
  unit_concept_id: "INTEGER",
  nth: "INTEGER",
};

/** Descriptions are long and no part of the CDM, so a run checks them but never reads them. */
export const describesCodes = ({ dry, onConcept }: Pick<JoinContext, "dry" | "onConcept">): boolean =>
  dry || onConcept !== undefined;

/** An ORDER BY list that puts the winner first. */
export function winnerOrder(winner: Winner, by: Slot | undefined, row: string): string {
  const direction = winner.keep === "first" ? "ASC" : "DESC";
  return `${by ? `${by.sql} ${direction} NULLS LAST, ` : ""}${row} ${direction}`;
}

function whenMissing(
  frame: QueryBuilder,
  missing: Missing,
  keys: Slot[],
  matched: string,
  reason: string,
): void {
  const unmatched = `(${keys.map(({ sql }) => `${sql} IS NOT NULL AND `).join("")}${matched} IS NULL)`;
  if (missing === "skip") frame.keep(`NOT ${unmatched}`, []);
  if (missing === "reject") frame.rowChecks.push(keyCheck(unmatched, keys, reason));
}

function keyCheck(when: string, keys: Slot[], reason: string): Check {
  return check(
    when,
    keys.map(({ name }) => name).join(", "),
    `concat_ws(', ', ${keys.map(({ sql }) => sql)})`,
    reason,
  );
}

/** The fields that every map which stores a table's index map has it carry. */
function carriedFields({ project }: Engine, table: string): string[] {
  const maps = project.steps
    .flatMap((step) => step.maps)
    .filter((map) => map.table === table && map.indexKey);
  return maps[0]?.carries.filter((field) => maps.every(({ carries }) => carries.includes(field))) ?? [];
}

/** `used` are the names that the mapping asks of the lookup. */
export async function joinLookup(
  { engine, values, indexOf, dry }: JoinContext,
  join: Join & LookupJoin,
  used: string[],
): Promise<void> {
  const { frame } = values;
  const carried = carriedFields(engine, join.table);
  const wanted = [...new Set([...used, ...join.on.map(({ column }) => column)])].filter(
    (name) => name !== "id",
  );
  const lacking = wanted.find((name) => !carried.includes(name));
  if (lacking) {
    const message = `The index map of ${join.table} gives ${["id", ...carried].join(", ")}, but no '${lacking}'.`;
    throw faultAt(
      join.at,
      "unknown_column",
      message,
      `Correct the name, or list it under 'index_carries' where ${join.table} is written.`,
    );
  }
  const key = await values.text(join.key, `${join.table} key`);
  const matching: [string, Slot][] = [["key", key]];
  for (const { column, value } of join.on) {
    matching.push([column, await values.expression(value, column, { kind: "integer", type: "INTEGER" })]);
  }

  const checks = checksOf(matching.map(([, slot]) => slot));
  const slot = (name: string): Slot => ({
    name: key.name,
    sql: frame.freshName(name),
    type: "INTEGER",
    checks,
  });
  const id = slot(`${join.table}_id`);
  const slots = new Map([["id", id], ...wanted.map((name) => [name, slot(name)] as const)]);
  // An index with no entries has no such columns.
  const padding = wanted.map((name) => `NULL::INTEGER AS ${identifier(name)}`).join(", ");
  const entries = indexOf(join.table, wanted);
  const index =
    padding && !dry ? `(FROM ${entries} UNION ALL BY NAME SELECT ${padding} WHERE false)` : entries;
  const taken = [...slots].map(([name, { sql }]) => `_index.${identifier(name)} AS ${sql}`).join(", ");
  frame.stage(`with ${join.table}`, (rows) => {
    const condition = matching
      .map(([name, { sql }]) => `_index.${identifier(name)} = ${rows}.${sql}`)
      .join(" AND ");
    return `SELECT ${rows}.*, ${taken}\n  FROM ${rows} LEFT JOIN ${index} AS _index ON ${condition}`;
  });
  whenMissing(frame, join.missing, [key], id.sql, `is not a known key of ${join.table}`);
  frame.aliases.set(join.alias, slots);
}

export async function joinConcept(context: JoinContext, join: Join & ConceptJoin): Promise<void> {
  const { engine, values } = context;
  const { frame } = values;
  const code = await values.text(join.code, "code");
  const system = join.system && (await values.text(join.system, "system"));
  const description =
    join.description && describesCodes(context)
      ? await values.text(join.description, "description")
      : undefined;

  let [table, targets] = [
    identifier(`concepts of ${join.codeMap?.file ?? join.vocabularies.join(" or ")}`),
    1,
  ];
  if (!context.dry) {
    const resolved = await resolveCodes(engine.context, {
      codesSql: frame.select(
        [`DISTINCT ${system?.sql ?? "NULL"} AS system`, `${code.sql} AS code`],
        `WHERE ${code.sql} IS NOT NULL`,
      ),
      vocabulary: await engine.vocabulary(),
      vocabularies: join.vocabularies,
      codeMap: join.codeMap,
      projectFolder: engine.project.folder,
    }).catch((error: unknown) => {
      if (!(error instanceof ProblemError) || error.problem.file) throw error;
      throw faultAt(join.at, error.problem.code, error.message, error.problem.remedy);
    });
    table = resolved.table;
    context.scratch.push(table);
    if (resolved.fansOut)
      ({ targets } = await engine.context.db.one<{ targets: number }>(
        `SELECT max(nth) AS targets FROM ${table}`,
      ));
  }

  const checks = checksOf(system ? [code, system] : [code]);
  const slots = new Map(
    Object.entries(CONCEPT_COLUMNS).map(([name, type]) => [
      name,
      { name: code.name, sql: frame.freshName(name), type, checks },
    ]),
  );
  const taken = [...slots].map(([name, slot]) => `_concept.${name} AS ${slot.sql}`).join(", ");
  if (targets > 1 && frame.inputRow === ORDER) frame.inputRow = frame.add("input row", ORDER);
  const renumber =
    targets > 1 ? ` REPLACE (${ORDER} * ${targets} + coalesce(_concept.nth, 1) - 1 AS ${ORDER})` : "";
  frame.stage("with concept", (rows) => {
    const sameSystem = system ? ` AND _concept.system IS NOT DISTINCT FROM ${rows}.${system.sql}` : "";
    return `SELECT ${rows}.*${renumber}, ${taken}\n  FROM ${rows} LEFT JOIN ${table} AS _concept ON _concept.code = ${rows}.${code.sql}${sameSystem}`;
  });
  frame.fansOut ||= targets > 1;
  frame.aliases.set(join.alias, slots);
  context.onConcept?.(join, frame, { code, system, description });
}

/** The two sides of each condition, with text converted where the other side is a date or number. */
async function pairKeys(
  left: Values,
  right: Values,
  join: Join & RowJoin,
): Promise<{ ours: Slot[]; theirs: Slot[] }> {
  const [ours, theirs]: [Slot[], Slot[]] = [[], []];
  for (const { column, value } of join.on) {
    const purpose = { name: `${join.alias}.${column}`, at: value.at, text: column };
    const like = async (values: Values, slot: Slot, other: Slot): Promise<Slot> => {
      if (slot.type !== "VARCHAR" || other.type === "VARCHAR") return slot;
      const kind = kindOf(other.type);
      if (!kind)
        throw faultAt(
          value.at,
          "invalid_expression",
          `Text cannot be matched with ${other.type}. Cast one side.`,
        );
      return values.converted(slot, purpose, { kind, type: other.type });
    };
    const their = await right.tree({ kind: "column", path: [column] }, purpose);
    const our = await left.expression(value, purpose.name);
    ours.push(await like(left, our, their));
    theirs.push(await like(right, their, our));
  }
  return { ours, theirs };
}

/** Whether two rows may share a key. Mostly none do, and the join is then spared a sort. */
async function hasRepeats({ context }: Engine, frame: QueryBuilder, keys: Slot[]): Promise<boolean> {
  const { key, records, fansOut } = frame.relation;
  if (keys.length === 0 || !key) return fansOut || records > 1;
  const filled = keys.map(({ sql }) => `${sql} IS NOT NULL`).join(" AND ");
  const sql = frame.select(
    [`count(*) > count(DISTINCT hash(${keys.map((slot) => slot.sql)})) AS repeats`],
    `WHERE ${filled}`,
  );
  const asked = ["repeats", key, keys.map(({ name, type }) => [name, type])];
  return (await context.cache.entry(asked, () => context.db.one<{ repeats: boolean }>(sql))).facts.repeats;
}

export async function joinRows(
  context: JoinContext,
  join: Join & RowJoin,
  relation: Relation,
  used: Set<string>,
): Promise<void> {
  const { values, engine } = context;
  const { frame } = values;
  const other = new QueryBuilder(relation, used, frame);
  const otherValues = values.over(other);
  const { ours, theirs } = await pairKeys(values, otherValues, join);
  const by = join.winner?.orderBy && (await otherValues.expression(join.winner.orderBy, "order_by"));

  // A row whose key is unreadable matches nothing, so no row of ours would carry its problem.
  const keyChecks = checksOf(theirs);
  frame.strays.push(...other.strays);
  if (keyChecks.length > 0) {
    frame.strays.push(
      rejectsOf(
        `(${other.select(["_file", "_row", `${firstProblem(keyChecks)} AS _problem`], `WHERE ${anyFails(keyChecks)}`)})`,
      ),
    );
  }

  const checks = [...checksOf(ours), ...other.rowChecks];
  const ownChecks: Check[] = [];
  const keyList = theirs.map(({ sql }) => sql).join(", ");
  if (context.dry || (await hasRepeats(engine, other, theirs))) {
    const partition = keyList && `PARTITION BY ${keyList}`;
    if (!join.winner) {
      const matches = other.add("matches", `count(*) OVER (${partition})`);
      ownChecks.push(
        keyCheck(`${matches} > 1`, ours, `matches several rows of ${relation.label}; 'keep' would pick one`),
      );
    }
    const undecided = by?.checks.length ? `${anyFails(by.checks)} DESC, ` : "";
    const order = winnerOrder(join.winner ?? { keep: "first" }, by, ORDER);
    other.stage(
      "winning",
      (rows) =>
        `SELECT * FROM ${rows} QUALIFY row_number() OVER (${partition} ORDER BY ${undecided}${order}) = 1`,
    );
    ownChecks.push(...(by?.checks ?? []));
  }

  const matched = frame.freshName(`${join.alias} found`);
  const theirRows = other.select(["* EXCLUDE (_k, _n, _file, _row)", `true AS ${matched}`]);
  const condition =
    ours.map(({ sql }, position) => `${sql} = ${theirs[position]?.sql}`).join(" AND ") || "true";
  frame.stage(
    `with ${join.alias}`,
    (rows) => `SELECT * FROM ${rows} LEFT JOIN (${theirRows}) ON ${condition}`,
  );
  whenMissing(frame, join.missing, ours, matched, `matches no row of ${relation.label}`);
  frame.rowChecks.push(...ownChecks);
  const joined = [...other.columns].filter(([, slot]) => slot.origin);
  frame.aliases.set(
    join.alias,
    new Map(
      joined.map(([name, slot]) => [
        name,
        { ...slot, name: `${join.alias}.${name}`, checks: [...checks, ...ownChecks, ...slot.checks] },
      ]),
    ),
  );
}
