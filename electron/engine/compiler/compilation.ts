import type { CdmDefinition } from "../../../shared/model/cdm.ts";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import type { Input, Place } from "../../../shared/model/project.ts";
import { faultAt } from "../../platform/problems.ts";
import { identifier } from "../../platform/sql.ts";
import type { Trees } from "./expression/tree.ts";
import type { Origin } from "./origin.ts";
import type { MissedKeys, Operator, Plan, PlanNode } from "./plan.ts";
import type { Answer, Asks, Facts, Question, QuestionKind } from "./questions.ts";
import type { Relation } from "./relation.ts";

/** The compiler's inputs, other than the mapping itself. */
export type CompileInputs = {
  cdm: CdmDefinition;
  params: Record<string, string>;
  timeZone: string | null;
  trees: Trees;
  /** What each of the selection's inputs holds, in the order of `inputsOf`. */
  relations: Map<Input, Relation>;
  /** By table, the fields that its index map carries. */
  carried: Record<string, string[]>;
  facts: Pick<Facts, "get">;
  /** If false, a bad value fails the query, which is quickest for clean data. If true, it makes a problem row. */
  guarded: boolean;
  /** Compiles the descriptions of codes too. They are long and no part of the CDM, so a run leaves them unread. */
  describesCodes: boolean;
  /** No row will be read, so a view can offer every column that it could pass through. */
  schemaOnly: boolean;
};

/** A fault in a mapping, with the column that it lies in, if any. */
export type Fault = { problem: Problem; column?: string };

/** `plan` is null if there are faults. While a question about a type is unanswered, the faults may be spurious. */
export type Compiled<Result> = {
  plan: Result | null;
  nodes: PlanNode[];
  questions: Question[];
  faults: Fault[];
};

/** The plan of one selection while it is being made. */
export class Compilation {
  readonly inputs: CompileInputs;
  readonly nodes: PlanNode[] = [];
  readonly unjoinable: string[] = [];
  readonly misses: MissedKeys[] = [];
  readonly faults: Fault[] = [];
  readonly questions = new Map<string, Question>();
  readonly #names = new Map<string, number>();
  #rowQuestions = 0;

  constructor(inputs: CompileInputs) {
    this.inputs = inputs;
  }

  /** A name that no other column or node of the plan has. */
  freshName(wanted: string): string {
    const base = wanted.toLowerCase().replace(/^_+/, "").slice(0, 60) || "value";
    let name = base;
    while (this.#names.has(name)) {
      this.#names.set(base, (this.#names.get(base) ?? 1) + 1);
      name = `${base}_${this.#names.get(base)}`;
    }
    this.#names.set(name, 1);
    return identifier(name);
  }

  /** Adds a node, and returns its name. */
  add(label: string, operator: Operator): string {
    const name = this.freshName(`${label} rows`);
    this.nodes.push({ ...operator, name });
    return name;
  }

  /** The answer if it is known, and otherwise `assumed`. */
  ask<Kind extends QuestionKind>(
    kind: Kind,
    asks: Asks<Kind>,
    assumed: Answer<Kind>,
    at: Place,
  ): Answer<Kind> {
    // Node names shift when an earlier answer changes the plan, but the order of the questions does not.
    const id = "rows" in asks ? `${kind} ${++this.#rowQuestions}` : `${kind} ${JSON.stringify(asks)}`;
    const fact = this.inputs.facts.get(id);
    if (!fact) {
      this.questions.set(id, { kind, id, assumed, ...asks } as unknown as Question);
      return assumed;
    }
    if ("answer" in fact) return fact.answer as Answer<Kind>;
    const { code, message, remedy, file } = fact.problem;
    throw file ? new ProblemError(fact.problem) : faultAt(at, code, message, remedy);
  }

  /** For each source column that some values are read from, whether it holds `what`. */
  holds(values: { origin?: Origin }[], what: Asks<"holds">["what"], at: Place): Answer<"holds">[] {
    return values
      .flatMap(({ origin }) => origin?.columns ?? [])
      .map(({ source, column }) => this.ask("holds", { source, column, cuts: [], what }, false, at));
  }

  /** Notes a fault and goes on, so that one pass finds them all. */
  attempt<T>(column: string | undefined, compile: () => T): T | undefined {
    try {
      return compile();
    } catch (error) {
      if (!(error instanceof ProblemError)) throw error;
      this.faults.push({ problem: error.problem, column });
      return undefined;
    }
  }
}

/** Runs `build`, which adds nodes and names the output, and gathers the result. */
export function compile<Extra extends { rows: string }>(
  inputs: CompileInputs,
  build: (compilation: Compilation) => Extra,
): Compiled<Plan & Extra> {
  const compilation = new Compilation(inputs);
  const extra = compilation.attempt(undefined, () => build(compilation));
  const { nodes, unjoinable, misses, faults, questions } = compilation;
  const plan = extra && faults.length === 0 ? { nodes, unjoinable, misses, ...extra } : null;
  return { plan, nodes, questions: [...questions.values()], faults };
}
