import { alternativesOf, startColumnOf } from "../../../shared/model/concept-joins.ts";
import type { Join, Selection } from "../../../shared/model/project.ts";
import { anyFails, checksOf } from "./checks.ts";
import { columnValue } from "./columns.ts";
import type { Compilation } from "./compilation.ts";
import { AS_DATE, type JoinedCodes, joinConcept } from "./concept-join.ts";
import { ExpressionCompiler } from "./expression-compiler.ts";
import { partitionKeys, winnerOrder } from "./keys.ts";
import { joinLookup } from "./lookup-join.ts";
import { type ColumnRef, QueryBuilder } from "./query-builder.ts";
import { joinRows } from "./row-join.ts";
import { unpivot } from "./unpivot.ts";
import { joinsRead, namesUnder, pathsIn, usageOf } from "./usage.ts";

/** A selection's rows: its input, unpivoted, joined and filtered. Each of `codes` names the node that first has its result. */
export function selectRows(
  compilation: Compilation,
  selection: Selection,
): { compiler: ExpressionCompiler; codes: (JoinedCodes & { rows: string })[] } {
  const { cdm, trees, describesCodes, schemaOnly, relations } = compilation.inputs;
  const { input, where, joins } = selection;
  const usage = usageOf(trees, selection, describesCodes);
  const offered =
    selection.passThrough && schemaOnly ? relations.get(input)?.columns.keys() : usage.get(input);
  const builder = new QueryBuilder(compilation, input, offered ?? []);
  const compiler = new ExpressionCompiler(builder);
  if (selection.unpivot) unpivot(builder, selection.unpivot, selection.at);

  // The filter goes right after the last join that it reads, so that later joins see fewer rows.
  const aliases = pathsIn(trees, where).flatMap((path) => path.slice(0, -1));
  const filterAfter = joins.findLastIndex(({ alias }) => aliases.includes(alias));
  const filter = (position: number): void => {
    if (where && position === filterAfter) compiler.filter(trees.treeOf(where), { name: "where", ...where });
  };
  const paths = pathsIn(trees, selection);
  const codes: (JoinedCodes & { rows: string })[] = [];
  const started = new Set<Join>();
  const routing = "routes" in selection ? selection.columns.filter(({ name }) => name === "concept") : [];
  const routedBy = joinsRead(trees, joins, routing);
  // The start date may come from joins that are listed later, and those are then made first.
  const startDate = (): ColumnRef | undefined => {
    const column = startColumnOf(cdm, selection);
    const needed = joinsRead(trees, joins, [column]);
    const unfinished = (join: Join): boolean =>
      started.has(join) && !codes.some((done) => done.join === join);
    if (!column || needed.some((join) => join.kind === "concept" && unfinished(join))) return undefined;
    for (const join of needed) add(join);
    return columnValue(compiler, column, AS_DATE);
  };
  const add = (join: Join): void => {
    if (started.has(join)) return;
    started.add(join);
    if (join.kind === "lookup") joinLookup(compiler, join, namesUnder(paths, join.alias));
    else if (join.kind === "rows") joinRows(compiler, join, usage.get(join.input) ?? new Set());
    else {
      const alternatives = alternativesOf(joins, join);
      for (const alternative of alternatives) started.add(alternative);
      const columns = namesUnder(paths, alternatives.at(-1)?.alias);
      const routes = alternatives.some((alternative) => routedBy.includes(alternative));
      const joined = joinConcept(compiler, alternatives, { columns, routes, startDate });
      codes.push(...joined.map((one) => ({ ...one, rows: builder.last })));
    }
  };
  filter(-1);
  for (const [position, join] of joins.entries()) {
    add(join);
    filter(position);
  }
  const deciding = joinsRead(trees, joins, [where, selection.unique]);
  for (const miss of compilation.misses) miss.filteredOn = deciding.some(({ alias }) => alias === miss.alias);
  return { compiler, codes };
}

/**
 * Keeps one row for each key of `unique`. Returns the node of the rows that lost, with `_winner`, the input row that
 * beat them, and `carry` as `_key`. Only the keys pass through the window, so the rows themselves are not sorted.
 */
export function keepUnique(
  compiler: ExpressionCompiler,
  unique: NonNullable<Selection["unique"]>,
  carry?: ColumnRef,
): string {
  const { builder } = compiler;
  const { compilation, inputRow } = builder;
  const { keys, partitionBy } = partitionKeys(compiler, unique.key, "unique key");
  const by = unique.orderBy && compiler.sortKey(unique.orderBy);
  builder.rowChecks.push(...checksOf([...keys, ...(by ? [by] : []), ...(carry ? [carry] : [])]));

  // A row with a problem must be reported, so it neither loses nor beats another.
  const condition = [
    ...keys.map(({ sql }) => `${sql} IS NOT NULL`),
    `NOT ${anyFails(builder.rowChecks)}`,
  ].join(" AND ");
  const window = { partitionBy, orderBy: winnerOrder(unique, by, inputRow) };
  const sql = `first_value(${inputRow}) OVER (PARTITION BY ${window.partitionBy} ORDER BY ${window.orderBy})`;
  const competing = compilation.add("competing", { kind: "filter", input: builder.last, condition });
  const from = compilation.add("ranked", {
    kind: "compute",
    input: competing,
    columns: [{ name: "_winner", sql, window }],
  });
  const lost = { from, where: `_winner <> ${inputRow}` };
  // With the concept in the key, one of a row's targets may lose while another wins.
  const right = builder.select("losers", { _loser: builder.order }, lost);
  builder.append("winners", (input) => ({
    kind: "join",
    type: "anti",
    input,
    right,
    keys: [{ left: builder.order, right: "_loser" }],
  }));
  return builder.select("lost keys", { _winner: "_winner", _key: carry?.sql ?? "NULL" }, lost);
}
