import rules53 from "../../../resources/quality/5.3.json" with { type: "json" };
import rules54 from "../../../resources/quality/5.4.json" with { type: "json" };
import type { CdmVersion } from "../../../shared/model/cdm.ts";
import type { CheckName, CheckResult } from "../../../shared/model/check.ts";
import { identifier } from "../../platform/sql.ts";

/** A relation with a unique `id`, so that joining it never multiplies rows. lookups.ts builds them. */
export type Lookup =
  | { kind: "keys" | "repeats" | "people"; table: string }
  | { kind: "overlaps" | "units" | "concepts" | "domains" }
  | { kind: "family"; ancestors: number[] };

/** Left-joins a lookup to a field of the rows under test. Joins with one alias are the same join. */
export type Join = { alias: string; field: string; lookup: Lookup };

/** How a check is counted: SQL conditions over the rows of one table, named `t`. */
export type Probe = {
  table: string;
  joins?: Join[];
  /** The other fields that it cannot do without, as `table.field`. */
  needs?: string[];
  needsVocabulary?: boolean;
  /** The denominator; every row by default. */
  counted?: string;
  violates: string;
  /** Counts the different values of this field instead of rows. */
  distinct?: string;
  /** Looks only at rows with this value. Probes that differ in nothing else share one aggregate. */
  only?: { field: string; value: number };
  /** An empty field is a finding, where other checks have nothing to check. */
  countsEmpty?: boolean;
  /** It can judge values that are not of the field's type. */
  readsMistyped?: boolean;
  /** Its violations are a count that reading the file has already made. */
  known?: "empty" | "mistyped";
};

export type Check = Pick<CheckResult, "name" | "table" | "field" | "description"> & {
  concept?: CheckResult["concept"];
  /** The default threshold. */
  percent: number;
  /** Absent when the check is of the file's shape. */
  probe?: Probe;
};

export function checkId({ name, table, field, concept }: Check): string {
  return [name, table, field, concept?.ids[0]].filter(Boolean).join(":");
}

/** By `table` or `table.field`: the default threshold, and what the field is compared with. */
export type Rules = Partial<Record<CheckName, Record<string, [percent: number, against?: string]>>>;

export function rulesFor(version: CdmVersion): Rules {
  return (version === "5.3" ? rules53 : rules54) as unknown as Rules;
}

/** A field of the row under test. Null also where the file's text is not of the field's type. */
export const value = (field: string): string => `t.${identifier(field)}`;

/** The column that holds a field's text where that is not of the field's type. */
export const mistypedName = (field: string): string => `${field}:mistyped`;

export const isMistyped = (field: string): string => `${value(mistypedName(field))} IS NOT NULL`;

export const isFilled = (field: string): string => `(${value(field)} IS NOT NULL OR ${isMistyped(field)})`;

export function join(field: string, lookup: Lookup): Join {
  return { alias: identifier([field, ...Object.values(lookup)].join(":")), field, lookup };
}
