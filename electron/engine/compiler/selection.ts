import type { Expression, Input, Selection } from "../../../shared/model/project.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { faultAt } from "../../platform/problems.ts";
import { literal } from "../../platform/sql.ts";
import type { Engine } from "../executor/engine.ts";
import { canonical, nodesOf, ORDER } from "./expression/tree.ts";
import { describesCodes, type JoinContext, joinConcept, joinLookup, joinRows, winnerOrder } from "./joins.ts";
import {
  anyFails,
  type Check,
  carried,
  checksOf,
  firstProblem,
  QueryBuilder,
  type Slot,
} from "./query-builder.ts";
import { type Relation, unpivoted } from "./relation.ts";
import { namesUnder, pathsIn, usageOf } from "./usage.ts";
import { Values } from "./values.ts";

export type SelectionOptions = Pick<JoinContext, "dry" | "indexOf" | "scratch" | "onConcept"> & {
  guarded: boolean;
  relationOf(input: Input, used: Set<string>): Promise<Relation>;
  /** Runs one column's compilation. Validation goes on after a fault, to find the others. */
  attempt<T>(work: () => Promise<T>): Promise<T | undefined>;
};

function withUnpivot(relation: Relation, { unpivot, at }: Selection): Relation {
  if (!unpivot) return relation;
  const unknown = unpivot.columns.find((name) => !relation.columns.has(name.toLowerCase()));
  if (unknown) {
    throw faultAt(
      at,
      "unknown_column",
      `${relation.label} has no column '${unknown}' to unpivot.${didYouMean(unknown, relation.columns.keys())}`,
    );
  }
  const taken = [unpivot.name, unpivot.value].find((name) => relation.columns.has(name) && !relation.absent);
  if (taken || unpivot.name === unpivot.value) {
    throw faultAt(
      at,
      "invalid_format",
      `'${taken ?? unpivot.name}' is already a column. Give unpivot another name for it.`,
    );
  }
  return unpivoted(relation, unpivot);
}

async function applyWhere(values: Values, where: Expression): Promise<void> {
  const condition = await values.expression(where, "where");
  if (condition.type !== "BOOLEAN") {
    throw faultAt(
      where.at,
      "invalid_expression",
      `'where' must be true or false, as in code = 'x', but this gives ${condition.type}.`,
    );
  }
  values.frame.keep(condition.sql, condition.checks);
}

/** A selection's rows: its input, unpivoted, joined and filtered. */
export async function selectRows(
  engine: Engine,
  selection: Selection,
  options: SelectionOptions,
): Promise<Values> {
  const usage = usageOf(await engine.preparedParser(selection), selection, describesCodes(options));
  const usedOf = (input: Input): Set<string> => usage.get(input) ?? new Set();
  const { input, unpivot, where } = selection;
  const made = unpivot ? [unpivot.name, unpivot.value] : [];
  const relation = await options.relationOf(input, usedOf(input).difference(new Set(made)));
  const values = new Values(
    engine,
    new QueryBuilder(withUnpivot(relation, selection), usedOf(input)),
    options.guarded,
  );
  const context = { ...options, engine, values };

  // Filtering as early as its aliases allow spares the joins the rows that do not matter.
  const aliases = pathsIn(engine.parser, where).flatMap((path) => path.slice(0, -1));
  const filterAfter = selection.joins.findLastIndex(({ alias }) => aliases.includes(alias));
  if (where && filterAfter < 0) await applyWhere(values, where);
  for (const [position, join] of selection.joins.entries()) {
    if (join.kind === "lookup")
      await joinLookup(context, join, namesUnder(pathsIn(engine.parser, selection), join.alias));
    else if (join.kind === "concept") await joinConcept(context, join);
    else
      await joinRows(
        context,
        join,
        await options.relationOf(join.input, usedOf(join.input)),
        usedOf(join.input),
      );
    if (where && position === filterAfter) await applyWhere(values, where);
  }
  return values;
}

/**
 * The condition for a row to survive `unique`, and a SELECT of those that do not: their `_loser` and `_winner` input
 * rows, and `carry` as `_key`. Only the keys pass through the window, so the rows themselves keep their order.
 */
export async function findWinners(
  values: Values,
  unique: NonNullable<Selection["unique"]>,
  carry?: Slot,
): Promise<{ wins: string; losers: string }> {
  const { frame } = values;
  const keys: Slot[] = [];
  for (const key of unique.key) keys.push(await values.expression(key, "unique key"));
  const by = unique.orderBy && (await values.expression(unique.orderBy, "order_by"));
  frame.rowChecks.push(...checksOf([...keys, ...(by ? [by] : []), ...(carry ? [carry] : [])]));

  // A row with a problem must be reported, so it neither loses nor beats another.
  const row = frame.inputRow;
  const competes = [...keys.map(({ sql }) => `${sql} IS NOT NULL`), `NOT ${anyFails(frame.rowChecks)}`].join(
    " AND ",
  );
  const window = `PARTITION BY ${keys.map(({ sql }) => sql).join(", ")} ORDER BY ${winnerOrder(unique, by, row)}`;
  const losers = frame.select(
    [
      `${row} AS _loser`,
      `first_value(${row}) OVER (${window}) AS _winner`,
      ...(carry ? [`${carry.sql} AS _key`] : []),
    ],
    `WHERE ${competes} QUALIFY _winner <> _loser`,
  );
  return { wins: `${row} NOT IN (SELECT _loser FROM (${losers}))`, losers };
}

/** Turns the frame's rows into one for each group, holding the keys and the aggregates that `columns` use. */
export async function groupRows(
  engine: Engine,
  values: Values,
  selection: Selection,
  groupBy: Expression[],
): Promise<void> {
  const { frame } = values;
  const keys = new Map<string, Slot>();
  for (const key of groupBy)
    keys.set(canonical(await engine.parser.parse(key)), await values.expression(key, "group_by"));
  const aggregates = new Map<string, Slot>();
  for (const column of selection.columns) {
    const expression =
      column.kind === "expression" ? column.value : column.kind === "values" ? column.key : null;
    if (column.kind === "joined") {
      throw faultAt(
        column.at,
        "invalid_format",
        "With 'group_by', put the concept under 'with', and group by it or aggregate it.",
      );
    }
    if (!expression) continue;
    for (const node of nodesOf(await engine.parser.parse(expression), ({ kind }) => kind !== "aggregate")) {
      if (node.kind === "aggregate")
        aggregates.set(canonical(node), await values.overRows(node, { name: column.name, ...expression }));
    }
  }

  const keyList = [...new Set([...keys.values()].map(({ sql }) => sql))];
  const { onlyFile } = frame.relation;
  const selected = [
    `coalesce(min(${ORDER}), 0) AS _first`,
    `${onlyFile === null ? `arg_min(_file, ${ORDER})` : literal(onlyFile)} AS _first_file`,
    `${onlyFile === null ? `arg_min(_row, ${ORDER})` : "min(_row)"} AS _first_row`,
  ];
  const take = (name: string, sql: string): string => {
    const column = frame.freshName(name);
    selected.push(`${sql} AS ${column}`);
    return column;
  };
  const firstOf = (checks: Check[]): Check[] =>
    checks.length > 0 ? [carried(take("problem", `arg_min(${firstProblem(checks)}, ${ORDER})`))] : [];
  // A row whose key is unreadable would be missed from its group, whichever columns a map uses.
  frame.rowChecks = firstOf([...frame.rowChecks, ...checksOf([...keys.values()])]);
  frame.grouped = new Map(
    [...keys, ...aggregates].map(([text, slot]) => [
      text,
      {
        ...slot,
        origin: slot.origin && { ...slot.origin, byFile: false },
        sql: take(slot.name, slot.sql),
        checks: firstOf(slot.checks),
      },
    ]),
  );
  frame.restart();
  frame.stage(
    "grouped",
    (rows) => `SELECT * RENAME (_first AS _k, _first_file AS _file, _first_row AS _row), _first AS _n FROM (
    SELECT ${selected.join(", ")} FROM ${rows}${keyList.length > 0 ? ` GROUP BY ${keyList.join(", ")}` : ""})`,
  );
  frame.fansOut = false;
}
