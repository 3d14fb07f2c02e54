import { DOMAIN_TABLES } from "../../../shared/model/by-domain.ts";
import type { Routes, TableMap } from "../../../shared/model/project.ts";
import { faultAt } from "../../platform/problems.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { columnValue } from "./columns.ts";
import type { ExpressionCompiler } from "./expression-compiler.ts";
import type { ColumnRef } from "./query-builder.ts";

/** The column of each row's domain, and all the `domains` that it holds if they are known. */
type Domain = { domain: string; domains: string[] | null | undefined };

/** Joins the domain of each row's concept from the vocabulary. */
function joinDomain({ builder }: ExpressionCompiler, map: TableMap, concept: ColumnRef): Domain {
  const { compilation } = builder;
  const rows = builder.select("concepts", { concept_id: concept.sql }, { distinct: true });
  const domains = compilation.ask("domains", { rows }, null, map.at);
  const [id, domain] = [compilation.freshName("routed concept"), compilation.freshName("domain")];
  const right = compilation.add("domain", {
    kind: "scan",
    table: { kind: "concepts", alias: "", label: "domains of concepts" },
    columns: [
      { name: id, sql: identifier("concept_id") },
      { name: domain, sql: identifier("domain") },
    ],
  });
  builder.lookUp("domain", right, [{ left: concept.sql, right: id }]);
  return { domain, domains };
}

/** Adds the column `route`, with each row's place in `routes.tables`. No row goes to a table that is not `reached`. */
export function routeRows(
  compiler: ExpressionCompiler,
  map: TableMap,
  { tables, unmapped }: Routes,
): { route: string; reached: string[] } {
  const { builder } = compiler;
  const column = map.columns.find(({ name }) => name === "concept");
  if (!column) throw faultAt(map.at, "required_field", "'to: by_domain' needs a 'concept' under 'columns'.");
  const concept = columnValue(compiler, column, { kind: "integer", type: "INTEGER" });
  // A concept that comes straight from a `concept` directive has its domain beside it.
  const [alias = "", columns] =
    [...builder.aliases].find(
      ([alias, columns]) => columns.get("concept_id")?.sql === concept.sql && !builder.joined.has(alias),
    ) ?? [];
  const beside = columns?.get("domain");
  const { domain, domains } = beside
    ? { domain: beside.sql, domains: builder.domains.get(alias) }
    : joinDomain(compiler, map, concept);

  const placeOf = (table: string | undefined): string =>
    tables.includes(`${table}`) ? String(tables.indexOf(`${table}`)) : "NULL";
  const branches = Object.entries(DOMAIN_TABLES).map(
    ([name, table]) => `WHEN ${domain} = ${literal(name)} THEN ${placeOf(table)}`,
  );
  const route = builder.compute(
    "table",
    `(CASE WHEN coalesce(${concept.sql}, 0) = 0 THEN ${placeOf(unmapped)} ${branches.join(" ")} WHEN ${domain} IS NOT NULL THEN ${placeOf(DOMAIN_TABLES.Observation)} END)::UTINYINT`,
  );
  builder.rowChecks.push(
    ...concept.checks,
    builder.check(
      `(${route} IS NULL AND ${domain} IS NULL)`,
      [concept],
      "is a concept that the vocabulary lacks, so it has no domain",
    ),
    builder.check(
      `${route} IS NULL`,
      [concept],
      "is a concept whose domain's table is not among the map's 'tables'",
    ),
  );
  const tableOf = (name: string): string =>
    `${DOMAIN_TABLES[Object.hasOwn(DOMAIN_TABLES, name) ? name : "Observation"]}`;
  // A row with no route is judged by the first table's fields, as when a privacy policy looks for its person.
  return { route, reached: domains ? [...tables.slice(0, 1), unmapped, ...domains.map(tableOf)] : tables };
}
