// A plan in words, for `warren explain` and the step's modal.
import type { Plan, PlanColumn, PlanNode } from "./plan.ts";
import { prune } from "./plan-sql.ts";
import type { Question } from "./questions.ts";

const plain = (sql: string): string => sql.replace(/^"(.*)"( (ASC|DESC).*)?$/, "$1$2");
const listed = (items: string[]): string => items.map(plain).join(", ");
const named = (columns: PlanColumn[]): string =>
  listed(columns.map(({ name }) => name).filter((name) => name.startsWith('"')));
const shortened = (sql: string): string =>
  (sql.length > 100 ? `${sql.slice(0, 100)}…` : sql).replace(/\s+/g, " ");

function describe(node: PlanNode): string[] {
  switch (node.kind) {
    case "scan":
      return [`Scan ${node.table.label}: ${named(node.columns) || "no columns"}`];
    case "values":
      return [`Values: ${node.rows.length} listed`];
    case "compute": {
      const windows = node.columns.flatMap(({ name, window }) =>
        window
          ? `Window ${plain(name)}: partition by ${listed(window.partitionBy) || "nothing"}; order by ${listed([...window.orderBy, "source order"])}`
          : [],
      );
      const others = named(node.columns.filter(({ window }) => !window));
      return [...(others ? [`${node.renumber ? "Unpivot" : "Compute"}: ${others}`] : []), ...windows];
    }
    case "filter":
      return [`Filter: ${shortened(node.condition)}`];
    case "join": {
      const keys = node.keys.map(({ left, right }) => `${plain(left)} = ${plain(right)}`);
      const terms = [...keys, ...(node.condition ? [shortened(node.condition)] : [])];
      return [
        `${{ left: "Left", inner: "Inner", anti: "Anti", asof: "As-of" }[node.type]} join on ${terms.join(" and ") || "no key"}`,
      ];
    }
    case "first":
      return [`First row for each ${listed(node.keys) || "input"}, by ${shortened(listed(node.orderBy))}`];
    case "aggregate":
      return [`Group by ${listed(node.keys) || "nothing"}: ${named(node.columns)}`];
    case "select":
      return node.orderBy ? [`Output in source order: ${named(node.columns)}`] : [];
  }
}

/** One line for each operator, first to last. The other side of a join is indented below it. */
export function describePlan(plan: Plan): string[] {
  const nodes = new Map(prune(plan.nodes, plan.rows).map((node) => [node.name, node]));
  const shown = new Set<string>();
  const linesOf = (name: string): string[] => {
    const node = nodes.get(name) as PlanNode;
    if (shown.has(name)) return ["The rows so far"];
    shown.add(name);
    const before = "input" in node ? linesOf(node.input) : [];
    return [
      ...before,
      ...describe(node),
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
      return [
        `${question.source.name}, column ${question.column}, holds no ids that a spreadsheet has rounded`,
      ];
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
