import type { ConceptJoin, Join } from "../../../shared/model/project.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { type Check, check, checksOf } from "./checks.ts";
import type { Target } from "./conversion.ts";
import type { ExpressionCompiler } from "./expression-compiler.ts";
import { textKey } from "./keys.ts";
import { ORDER } from "./plan.ts";
import type { ColumnRef, QueryBuilder } from "./query-builder.ts";

/** What a `concept` gives under `with`, with DuckDB's types. */
export const CONCEPT_COLUMNS = {
  concept_id: "INTEGER",
  source_concept_id: "INTEGER",
  domain: "VARCHAR",
  value_concept_id: "INTEGER",
  unit_concept_id: "INTEGER",
  nth: "INTEGER",
};

export const AS_DATE: Target = { kind: "date", type: "DATE" };

const NEEDS_DATE =
  "has had several meanings over time, and the row has no date to choose one by; set 'date' in its 'concept'";

/** The SQL for each column of the table of concepts. A code with one meaning has it for all time. */
const FIELDS = {
  ...Object.fromEntries(
    ["system", "code", "problem", ...Object.keys(CONCEPT_COLUMNS)].map((name) => [name, identifier(name)]),
  ),
  dated: `"valid_from" IS NOT NULL`,
  from: `coalesce("valid_from", DATE '-infinity')`,
  to: `coalesce("valid_to", DATE 'infinity')`,
};

type Field = keyof typeof CONCEPT_COLUMNS | keyof typeof FIELDS | "system" | "code" | "problem";

/** The codes that one `concept` looked up. Both `code` and `found` are null in rows that did not need it. */
export type JoinedCodes = {
  join: Join & ConceptJoin;
  code: ColumnRef;
  system?: ColumnRef;
  description?: ColumnRef;
  /** The names of the columns that the join added. */
  found: Record<Field, string>;
  /** Whether some code has made several rows of one, and whether some has done so for one concept. */
  addsRows: boolean;
  hasSeveralValues: boolean;
  /** The domains of the concepts that were found, if they were asked for and are known. */
  domains: string[] | null;
  checks: Check[];
};

export type ConceptUse = {
  /** The columns that the mapping reads of the result. */
  columns: string[];
  /** Whether its concepts pick the table of a `by_domain` map. */
  routes: boolean;
  /** The row's start date. It is asked for only if some code has several meanings. */
  startDate(): ColumnRef | undefined;
};

const onlyWhen = (condition: string, checks: Check[]): Check[] =>
  checks.map(({ when, detail }) => ({ when: `(${condition} AND ${when})`, detail }));

/** Gives each of a row's concepts its own place in source order. */
function renumber(builder: QueryBuilder, targets: number, nth: string): void {
  const order = `${ORDER} * ${targets} + coalesce(${nth}, 1) - 1`;
  builder.append("renumbered", (input) => ({ kind: "compute", input, columns: [], renumber: order }));
  builder.fansOut = true;
}

/** Joins each row's code to its concepts, making a row for each. With `needed`, only the rows that meet it take part. */
function joinCodes(
  compiler: ExpressionCompiler,
  join: Join & ConceptJoin,
  use: ConceptUse,
  needed?: string,
): JoinedCodes {
  const { builder } = compiler;
  const { compilation } = builder;
  const given = textKey(compiler, join.code, "code");
  const code = needed
    ? { ...given, sql: builder.compute("code", `CASE WHEN ${needed} THEN ${given.sql} END`) }
    : given;
  const system = join.system && compiler.text(join.system, "system");
  const description =
    join.description && compilation.inputs.describesCodes
      ? compiler.text(join.description, "description")
      : undefined;
  const ownDate = join.date && compiler.expression(join.date, "date", AS_DATE);

  const pairs = { system: system?.sql ?? "NULL::VARCHAR", code: code.sql };
  const rows = builder.select("codes", pairs, { where: `${code.sql} IS NOT NULL`, distinct: true });
  const [usesValue, usesUnit] = [
    use.columns.includes("value_concept_id"),
    use.columns.includes("unit_concept_id"),
  ];
  const assumed = { targets: 1, hasSeveralValues: false, dated: false, problems: false, domains: null };
  const asks = { rows, join, usesValue, usesUnit, tellsDomains: use.routes };
  const facts = compilation.ask("concepts", asks, assumed, join.at);
  const addsRows = facts.targets > 1;
  const date = facts.dated ? (ownDate ?? use.startDate()) : undefined;

  const columns = Object.entries(FIELDS).map(([field, sql]) => ({
    field,
    name: compilation.freshName(field),
    sql,
  }));
  const found = Object.fromEntries(columns.map(({ field, name }) => [field, name])) as JoinedCodes["found"];
  const label = `concepts of ${join.codeMap?.file ?? join.vocabularies.join(" or ")}`;
  let right = compilation.add("concept", {
    kind: "scan",
    table: { kind: "concepts", alias: join.alias, label },
    columns: columns.map(({ name, sql }) => ({ name, sql })),
  });
  // A code with no concept may still have several values, but an alternative that loses must add no rows.
  if (join.alternative && addsRows)
    right = compilation.add("concept", {
      kind: "filter",
      input: right,
      condition: `${found.concept_id} <> 0 OR ${found.nth} = 1`,
    });

  const keys = [
    { left: code.sql, right: found.code },
    ...(system ? [{ left: system.sql, right: found.system, nullsMatch: true }] : []),
  ];
  // A row with no date joins only the code's latest meaning, so that it is reported once.
  const dateSql = date?.sql ?? "NULL::DATE";
  const day = facts.dated && builder.compute("day", `coalesce(${dateSql}, DATE 'infinity')`);
  const byDate = day ? { condition: `${day} >= ${found.from} AND ${day} <= ${found.to}` } : {};
  if (addsRows) {
    if (builder.inputRow === ORDER) builder.inputRow = builder.compute("input row", ORDER);
    builder.countedRow ??= builder.inputRow;
  }
  builder.append("with concept", (input) => ({
    kind: "join",
    type: "left",
    input,
    right,
    keys,
    unique: !addsRows,
    ...byDate,
  }));
  if (addsRows) renumber(builder, facts.targets, found.nth);

  const ofCode = checksOf(system ? [code, system] : [code]);
  const problem = (when: string, reason: string): Check =>
    check(when, builder.cellOf([code]), code.sql, reason);
  const checks = [
    ...(needed ? onlyWhen(needed, ofCode) : ofCode),
    ...(facts.dated
      ? onlyWhen(found.dated, [...(date?.checks ?? []), problem(`${dateSql} IS NULL`, literal(NEEDS_DATE))])
      : []),
    ...(facts.problems ? [problem(`${found.problem} IS NOT NULL`, found.problem)] : []),
  ];
  const { hasSeveralValues, domains } = facts;
  return { join, code, system, description, found, addsRows, hasSeveralValues, domains, checks };
}

/**
 * Joins a `concept`, or each alternative of a `first_of` in turn, and names the result after the last.
 * The first alternative that gives a concept wins. If none does, the first that knows the code gives the source concept.
 */
export function joinConcept(
  compiler: ExpressionCompiler,
  alternatives: (Join & ConceptJoin)[],
  use: ConceptUse,
): JoinedCodes[] {
  const { builder } = compiler;
  const tried: JoinedCodes[] = [];
  for (const join of alternatives) {
    const needed = tried.map(({ found }) => `coalesce(${found.concept_id}, 0) = 0`).join(" AND ");
    tried.push(joinCodes(compiler, join, use, needed || undefined));
  }

  const preferences = [
    ...tried.map(({ found }) => ({ found, when: `${found.concept_id} <> 0` })),
    ...tried.map(({ found }) => ({ found, when: `${found.source_concept_id} <> 0` })),
    ...tried.map(({ found }) => ({ found, when: `${found.code} IS NOT NULL` })),
  ];
  const [first, last] = [tried[0], tried.at(-1)] as [JoinedCodes, JoinedCodes];
  const chosen = (field: Field): string =>
    first === last
      ? first.found[field]
      : builder.compute(
          field,
          `CASE ${preferences.map(({ found, when }) => `WHEN ${when} THEN ${found[field]}`).join(" ")} END`,
        );
  const checks = checksOf(tried);
  const columns = Object.entries(CONCEPT_COLUMNS).map(([field, type]): [string, ColumnRef] => [
    field,
    { name: first.code.name, sql: chosen(field as Field), type, checks, alphabetical: true },
  ]);
  builder.aliases.set(last.join.alias, new Map(columns));
  if (tried.every(({ domains }) => domains))
    builder.domains.set(
      last.join.alias,
      tried.flatMap(({ domains }) => domains ?? []),
    );
  return tried;
}
