// Compiles a selection into a plan, and answers the compiler's questions about the data.
import { isDeepStrictEqual } from "node:util";
import { tablesOf } from "../../../shared/model/by-domain.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Input, Project, Selection } from "../../../shared/model/project.ts";
import { allEnded } from "../../platform/concurrency.ts";
import { failedOnQuery, failedOnValue } from "../../platform/duckdb-errors.ts";
import { faultAt, invalidProject, isUnexplained } from "../../platform/problems.ts";
import { identifier } from "../../platform/sql.ts";
import type { StepOutput, Stored } from "../../state/store/output.ts";
import type { Compiled, CompileInputs, Fault } from "../compiler/compilation.ts";
import type { Plan } from "../compiler/plan.ts";
import { planSql, type TableSql } from "../compiler/plan-sql.ts";
import type { Facts, Question } from "../compiler/questions.ts";
import type { Engine } from "./engine.ts";
import type { InputRows } from "./input-rows.ts";
import { PartitionedPlan } from "./partitioned/partitioned-plan.ts";
import { checkComparison, findConcepts, findDomains, findOrder, findRepeatedKeys } from "./row-answers.ts";
import { answerForSource } from "./source-answers.ts";
import { describeType } from "./types.ts";

/** Whatever is compiled names the node of its rows. */
export type HasRows = Pick<Plan, "rows">;

export type Planning<Result, Selected extends Selection> = {
  selection: Selected;
  compile(inputs: CompileInputs, selection: Selected): Compiled<Result>;
  inputs: Map<Input, InputRows>;
  /** A table's index map, as a relation of (key, id) and the carried `fields`. Its text changes when its rows do. */
  indexOf?(table: string, fields: string[]): string;
  /** The stored files that `indexOf` reads. With them, a partition can read only the entries that it needs. */
  indexFilesOf?(table: string): Stored[];
  describesCodes?: boolean;
  /** The outputs whose tables it may read. Outside a run, they are the published ones. */
  earlier?: StepOutput[];
};

/** A plan with the tables that it reads. */
export type BoundPlan<Result> = {
  plan: Result;
  /** The query that gives a node's rows. */
  sql(node: string): string;
  /** The same rows in any order, computed partition by partition where the run has partitions. */
  gather(node: string): Promise<string>;
  partitioned: PartitionedPlan | undefined;
  inputs: Map<Input, InputRows>;
  tableSql: TableSql;
  guarded: boolean;
  /** What it takes for granted about the data. Only a schema-only plan has any. */
  assumptions: Question[];
};

/** The faults of one selection. As a problem, it is the only one or else sums them up. */
export class PlanFaults extends ProblemError {
  readonly faults: Fault[];

  constructor(faults: Fault[]) {
    const { problem } = invalidProject(faults.map((fault) => fault.problem));
    super(problem.causes?.length === 1 ? (problem.causes[0] ?? problem) : problem);
    this.faults = faults;
  }
}

/** By table, the fields that every map which stores its index map has it carry. */
function carriedFields({ steps }: Project): Record<string, string[]> {
  const storing = steps
    .flatMap(({ maps }) => maps)
    .flatMap((map) => (map.indexKey ? tablesOf(map).map((table) => ({ table, carries: map.carries })) : []));
  const common = [...Map.groupBy(storing, ({ table }) => table)].map(([table, maps]) => [
    table,
    maps[0]?.carries.filter((field) => maps.every(({ carries }) => carries.includes(field))),
  ]);
  return Object.fromEntries(common);
}

/** Answers a question that does not depend on the plan, once for each engine. */
function answerOnce(engine: Engine, question: Exclude<Question, { rows: string }>): Promise<unknown> {
  return (question.kind === "type" ? engine.types : engine.answers).of(question.id, async () => {
    switch (question.kind) {
      case "type":
        return describeType(engine.context.db, question);
      case "vocabularyVersion":
        return (await engine.vocabulary())?.version ?? null;
      default:
        return answerForSource(engine, question);
    }
  });
}

/** Compiles until no question is open. A schema-only plan asks only about types, so no row is read. */
export async function makePlan<Result extends HasRows, Selected extends Selection>(
  engine: Engine,
  { selection, compile, inputs, indexOf, indexFilesOf, describesCodes = false }: Planning<Result, Selected>,
  mode: "schemaOnly" | "unguarded" | "guarded",
): Promise<BoundPlan<Result>> {
  const { project, cdm, context } = engine;
  const [schemaOnly, guarded] = [mode === "schemaOnly", mode === "guarded"];
  const facts: Facts = new Map();
  // Using what other plans have found saves compiling again. A schema-only plan must not vary with the data.
  const factOf = (id: string) =>
    facts.get(id) ?? engine.types.facts.get(id) ?? (schemaOnly ? undefined : engine.answers.facts.get(id));
  const given: CompileInputs = {
    cdm,
    params: project.params,
    timeZone: context.timeZone,
    trees: await engine.preparedParser(selection),
    relations: new Map([...inputs].map(([input, { relation }]) => [input, relation])),
    carried: carriedFields(project),
    facts: { get: factOf },
    guarded,
    describesCodes: describesCodes || schemaOnly,
    schemaOnly,
  };
  const conceptTables = new Map<string, string>();
  const tableSql: TableSql = (table, columns) => {
    if (table.kind === "input") return ([...inputs.values()][table.position] as InputRows).sql(columns);
    const sql =
      table.kind === "index" ? indexOf?.(table.table, table.fields) : conceptTables.get(table.alias);
    return sql ?? identifier(table.label);
  };

  // A SQL view sees its inputs in the order of their files, so each is one file.
  const partitions = schemaOnly || selection.sqlInput ? undefined : engine.options.partitions;
  const inPartitions = ({ nodes, plan }: Compiled<Result>): PartitionedPlan | undefined =>
    partitions &&
    new PartitionedPlan(nodes, plan?.rows, {
      context,
      partitions,
      inputs: [...inputs.values()],
      tableSql,
      indexMapOf: ({ table, fields }) => ({
        store: engine.store,
        files: indexFilesOf?.(table) ?? [],
        fields,
      }),
      guarded,
    });
  const gather = async (compiled: Compiled<Result>, node: string): Promise<string> =>
    inPartitions(compiled)?.gather(node) ?? planSql(compiled.nodes, node, tableSql);

  const answer = async (question: Question, compiled: Compiled<Result>): Promise<unknown> => {
    if (!("rows" in question)) return answerOnce(engine, question);
    const asked = {
      engine,
      guarded,
      sql: planSql(compiled.nodes, question.rows, tableSql),
      inTasks: async (keys?: string[]) => inPartitions(compiled)?.aggregator(question.rows, keys),
    };
    if (question.kind === "order") return findOrder(asked, question);
    if (question.kind === "comparison") return checkComparison(asked, question);
    if (question.kind === "keys") return findRepeatedKeys(asked, question);
    const codes = { ...asked, sql: await gather(compiled, question.rows) };
    const found = await (question.kind === "domains" ? findDomains(codes) : findConcepts(codes, question));
    conceptTables.set(question.kind === "domains" ? "" : question.join.alias, found.table);
    return found.answer;
  };
  /** Records the answer, and says whether it was as assumed. */
  const confirms = async (question: Question, compiled: Compiled<Result>): Promise<boolean> => {
    try {
      const found = await answer(question, compiled);
      facts.set(question.id, { answer: found });
      return isDeepStrictEqual(found, question.assumed);
    } catch (error) {
      if (!(error instanceof ProblemError)) throw error;
      facts.set(question.id, { problem: error.problem });
      return false;
    }
  };
  const confirmsAll = async (compiled: Compiled<Result>): Promise<boolean> => {
    const { questions } = compiled;
    const types = questions.filter(({ kind }) => kind === "type");
    const independent =
      types.length > 0 || schemaOnly ? types : questions.filter((question) => !("rows" in question));
    if ((await allEnded(independent.map((question) => confirms(question, compiled)))).includes(false))
      return false;
    // The rows that a question is about depend on the answers before it.
    for (const question of schemaOnly ? [] : questions)
      if ("rows" in question && !(await confirms(question, compiled))) return false;
    return true;
  };

  let compiled = compile(given, selection);
  while (!(await confirmsAll(compiled))) compiled = compile(given, selection);
  const { plan, nodes, faults, questions } = compiled;
  if (!plan) throw new PlanFaults(faults);
  const sql = (node: string): string => planSql(nodes, node, tableSql);
  return {
    plan,
    sql,
    gather: (node) => gather(compiled, node),
    partitioned: inPartitions(compiled),
    inputs,
    tableSql,
    guarded,
    assumptions: schemaOnly ? questions : [],
  };
}

/** Plans a selection and does `work` with the plan: unguarded first, and again with guards only if a value fails. */
export async function execute<Result extends HasRows, Selected extends Selection, T>(
  engine: Engine,
  planning: Planning<Result, Selected>,
  work: (bound: BoundPlan<Result>) => Promise<T>,
): Promise<T> {
  // DuckDB skips one side of a join's `where` in a partition whose other side is empty, so a bad value would not fail.
  const mayMissBadValues =
    engine.options.partitions && planning.selection.joins.some((join) => join.kind === "rows" && join.where);
  try {
    try {
      return await work(await makePlan(engine, planning, mayMissBadValues ? "guarded" : "unguarded"));
    } catch (error) {
      if (!failedOnValue(error)) throw error;
      return await work(await makePlan(engine, planning, "guarded"));
    }
  } catch (error) {
    if (!isUnexplained(error) || !failedOnQuery(error)) throw error;
    throw faultAt(
      planning.selection.at,
      "query_failed",
      `DuckDB could not run this: ${error.message.split("\n")[0]}`,
    );
  }
}
