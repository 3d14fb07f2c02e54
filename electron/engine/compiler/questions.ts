// The compiler runs no query. Where a plan depends on the data, it asks a question and goes on with an assumption.
// The executor answers the questions, and compiles again if an answer differs from what was assumed.
import type { Problem } from "../../../shared/model/problem.ts";
import type { ConceptJoin, Join, Source } from "../../../shared/model/project.ts";
import type { Format, ValueKind } from "../../inputs/sources/format.ts";

/** A column of a source. `cuts` are the expressions that made the text from it, each over the result of the last. */
export type SourceColumn = {
  source: Source;
  column: string;
  cuts: string[];
  /** The text gathers several cells, so it may be from any file of any column that is marked so. */
  blended?: boolean;
};

/** `rows` names a node of the plan. */
type Questions = {
  /** DuckDB's type for an expression over stand-in columns. */
  type: { asks: { probe: string; columnTypes: string[] }; answer: string };
  vocabularyVersion: { asks: object; answer: string | null };
  /** How each file writes the column's dates or numbers. */
  format: { asks: SourceColumn & { as: ValueKind }; answer: Record<string, Format> | null };
  /** For each file, the texts that stand for an empty date or number. Null if they are the usual ones in every file. */
  emptyMarks: { asks: SourceColumn; answer: Record<string, string[]> | null };
  /**
   * Whether the column has any such marks, or any times with an offset from UTC; or whether its other values are mostly dates,
   * mostly have a four-digit year, or are mostly numbers or dates. Null if it has no values to go by.
   */
  holds: {
    asks: SourceColumn & { what: "marks" | "offsets" | "dates" | "years" | "values" };
    answer: boolean | null;
  };
  /** For each file, the first of the hundred years that a two-digit year can mean. */
  century: { asks: SourceColumn; answer: Record<string, number> };
  /** Whether the column holds ids that a spreadsheet has rounded, and numbers with leading zeros or `.0`. */
  keyForms: { asks: SourceColumn; answer: { rounded: boolean; padded: boolean } };
  /** What the text in the column `value` is, when it is put in order. It is "dates" only if some are `marks` for an empty value. */
  order: {
    asks: { rows: string; label: string; marks: string[] };
    answer: "text" | "integers" | "numbers" | "long numbers" | "times" | "dates";
  };
  /** It has no answer, but refuses the texts `one` and `other` if in some row they are numbers that the alphabet misorders. */
  comparison: { asks: { rows: string; label: string }; answer: null };
  /** How many rows share their keys, which are the named `keys` columns. Without `tellsMany`, many count as few. */
  keys: {
    asks: { rows: string; label: string; keys: string[]; tellsMany: boolean };
    answer: "none" | "few" | "many";
  };
  /**
   * About the distinct (system, code) pairs: the most rows that one gives, whether any has several values for a concept or several
   * meanings over time, whether any is a problem, and with `tellsDomains` the domains of their concepts. It makes the join's `concepts` table.
   */
  concepts: {
    asks: {
      rows: string;
      join: Join & ConceptJoin;
      usesValue: boolean;
      usesUnit: boolean;
      tellsDomains: boolean;
    };
    answer: {
      targets: number;
      hasSeveralValues: boolean;
      dated: boolean;
      problems: boolean;
      domains: string[] | null;
    };
  };
  /** The domains of the distinct `concept_id`s. It makes the table that gives each one's. */
  domains: { asks: { rows: string }; answer: string[] | null };
};

export type QuestionKind = keyof Questions;
export type Asks<Kind extends QuestionKind> = Questions[Kind]["asks"];
export type Answer<Kind extends QuestionKind> = Questions[Kind]["answer"];

export type Question = {
  [Kind in QuestionKind]: { kind: Kind; id: string; assumed: Answer<Kind> } & Asks<Kind>;
}[QuestionKind];

export type SourceQuestion = Extract<Question, SourceColumn>;

/** Answers by their question's id. A problem says why there is no answer. */
export type Facts = Map<string, { answer: unknown } | { problem: Problem }>;

/** Stands for a type that has been asked for and is not known yet. A plan that holds it is never used. */
export const UNKNOWN = "UNKNOWN";
