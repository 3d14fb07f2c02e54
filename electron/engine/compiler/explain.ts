// A plan in words, for `warren explain` and the step's modal.
import { ORDER, type Plan, type PlanColumn, type PlanNode, type Table } from "./plan.ts";
import { prune, QUOTED } from "./plan-sql.ts";
import type { Question } from "./questions.ts";

const LONGEST = 160;
const BARE_ORDER = new RegExp(`\\b${ORDER}\\b( ASC)?`, "g");
const JOIN_TYPES = { left: "Left", inner: "Inner", anti: "Anti", asof: "As-of" };

const unquoted = (name: string): string => name.replace(/^"(.*)"$/, "$1");
const shortened = (text: string): string =>
  (text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text).replace(/\s+/g, " ");

/** The names of the columns that a mapping knows. Those that track a value's origin or problem are left out. */
function userColumns(names: string[]): string {
  const own = names.filter((name) => /^"(?!_(which|file|row|problem) )/.test(name));
  return own.map(unquoted).join(", ") || "no columns";
}

/** What goes before a table's columns, so that the two sides of a join can be told apart. */
function qualifier(table: Table): string {
  if (table.kind === "index") return `${table.table}.`;
  if (table.kind === "concepts") return "concept.";
  return table.position === 0 ? "" : `${table.label.replace(/^.*\/|\..*/g, "")}.`;
}

/** Makes a function that shows SQL in the mapping's terms: each generated name is replaced by what it stands for. */
function inMappingTerms(nodes: PlanNode[]): (sql: string) => string {
  const meanings = new Map<string, string>();
  const readable = (sql: string): string =>
    shortened(
      sql
        .replace(/^nullif\(("[^"]*")::VARCHAR, ''\)$/, "$1")
        .replace(QUOTED, (token) => meanings.get(token) ?? unquoted(token))
        .replace(BARE_ORDER, "source order"),
    );
  for (const node of nodes) {
    if (node.kind === "values") meanings.set(node.names[0] as string, "the listed value");
    if (node.kind === "scan")
      for (const { name, sql } of node.columns) {
        if (sql === ORDER || sql === "_row") meanings.set(name, `${qualifier(node.table)}_row`);
        else if (sql.startsWith('"')) meanings.set(name, `${qualifier(node.table)}${unquoted(sql)}`);
      }
    if (node.kind === "compute" && !node.renumber)
      for (const { name, sql, text, window } of node.columns)
        if (!window && name.startsWith('"')) meanings.set(name, readable(text ?? sql));
  }
  return readable;
}

/** A join with a `where` is two joins: one to each row's best match, by the row's place, and one that fetches that match. */
const findsBestMatch = (node: PlanNode | undefined): boolean =>
  node?.kind === "join" && node.type === "left" && node.keys[0]?.left === ORDER;

function describe(node: PlanNode, readable: (sql: string) => string): string[] {
  const listed = (items: string[]): string => [...new Set(items.map(readable))].join(", ");
  const namesOf = (columns: PlanColumn[]): string => userColumns(columns.map(({ name }) => name));
  switch (node.kind) {
    case "scan":
      return [`Scan ${node.table.label}: ${userColumns(node.columns.map(({ sql }) => sql))}`];
    case "values":
      return [`Value map: ${node.rows.length} listed`];
    case "compute":
      // Any other computed column is shown where it is used.
      return node.renumber
        ? [`Unpivot: ${namesOf(node.columns)}`]
        : node.columns.flatMap(({ window }) =>
            window
              ? `Window: partition by ${listed(window.partitionBy) || "nothing"}; order by ${listed([...window.orderBy, ORDER])}`
              : [],
          );
    case "filter":
      return [`Filter: ${node.text ?? readable(node.condition)}`];
    case "join": {
      if (findsBestMatch(node)) return ["Left join to each row's best match among:"];
      const keys = node.keys.map(({ left, right }) => `${readable(left)} = ${readable(right)}`);
      const terms = [...keys, ...(node.condition ? [readable(node.condition)] : [])];
      return [`${JOIN_TYPES[node.type]} join on ${terms.join(" and ") || "no key"}`];
    }
    case "first":
      return [`First row for each ${listed(node.keys) || "input"}, by ${listed(node.orderBy)}`];
    case "aggregate":
      return [`Group by ${listed(node.keys) || "nothing"}`];
    case "select":
      return node.orderBy ? [`Output in source order: ${namesOf(node.columns)}`] : [];
  }
}

/** One line for each operator, first to last. The other side of a join is indented below it. */
export function describePlan(plan: Plan): string[] {
  const nodes = new Map(prune(plan.nodes, plan.rows).map((node) => [node.name, node]));
  const readable = inMappingTerms(plan.nodes);
  const shown = new Set<string>();
  const inputOf = (node: PlanNode): string =>
    "input" in node
      ? inputOf(nodes.get(node.input) as PlanNode)
      : node.kind === "scan"
        ? node.table.label
        : "the value map";
  const fetchesMatch = ({ input, keys }: PlanNode & { kind: "join" }): boolean => {
    const before = nodes.get(input);
    const matches = before?.kind === "join" && findsBestMatch(before) && nodes.get(before.right);
    return !!matches && "columns" in matches && matches.columns.some(({ name }) => name === keys[0]?.left);
  };
  const linesOf = (name: string): string[] => {
    const node = nodes.get(name) as PlanNode;
    if (shown.has(name)) return [`The rows of ${inputOf(node)}, as above`];
    shown.add(name);
    const before = "input" in node ? linesOf(node.input) : [];
    // Only `unique` makes an anti join, which removes the rows that its window ranked below the first.
    if (node.kind === "join" && node.type === "anti") {
      const ranking = linesOf(node.right).find((line) => line.startsWith("Window: "));
      return [...before, `${ranking?.replace("Window:", "Unique, keeping the first row:")}`];
    }
    if (node.kind === "join" && fetchesMatch(node)) return before;
    return [
      ...before,
      // Several window columns often share one order.
      ...new Set(describe(node, readable)),
      ...(node.kind === "join" ? linesOf(node.right).map((line) => `    ${line}`) : []),
    ];
  };
  return linesOf(plan.rows);
}

/** What a plan takes for granted until a run has looked at the data. */
export function describeAssumption(question: Question): string[] {
  switch (question.kind) {
    case "format":
      return [
        `${question.source.name}, column ${question.column}, holds ${/date/.test(question.as) ? "ISO dates" : "plain numbers"}`,
      ];
    case "keyForms":
      return ["no key is an id that a spreadsheet has rounded"];
    case "order":
      return [`${question.label} is text, not numbers`];
    case "keys":
      return [`no two rows of ${question.label} share a key`];
    case "concepts":
      return [`each code in ${question.join.alias.replace(/^\((.*)\)$/, "$1")} maps to one concept`];
    default:
      return [];
  }
}
