import { z } from "zod";
import type { StoredRow } from "../model/lineage.ts";
import type { ExplainedPlan } from "../model/plan.ts";
import type { MapLedger, StepRun } from "../model/run.ts";
import { method } from "./method.ts";
import { type RunSummary, StepId } from "./run.ts";

const Step = z.object({ stepId: StepId });
const Page = Step.extend({ offset: z.int().min(0), limit: z.int().min(1).max(200) });

/** What the CDM holds from a step. */
export type StepOutputSummary = {
  runId: number;
  ledgers: MapLedger[];
  tables: { name: string; rows: number }[];
  rejects: number;
};

/** In place of a field: the person's `person_source_value`, or the key that they were stored under. */
export const BY_SOURCE_PERSON = "person in the source";

/** A null field means any. */
const OutputFilter = z.object({ field: z.string().max(100).nullable(), value: z.string().min(1).max(500) });
export type OutputFilter = z.infer<typeof OutputFilter>;

/** `position` counts from 0 among the rows that the step wrote to the table. */
export type FoundRow = { stepId: string; stored: StoredRow; position: number };

export type OutputPage = {
  /** The rows that match the filter. */
  total: number;
  /** All the table's fields, in the CDM's order. `filled` is false for one that the step never writes. */
  fields: { name: string; numeric: boolean; concept: boolean; filled: boolean }[];
  /** The field that identifies a row, if one does. */
  idField: string | null;
  /** Each value as text. */
  rows: { stored: StoredRow; values: (string | null)[] }[];
};

export type RejectedRow = {
  table: string;
  file: string;
  line: number | null;
  column: string | null;
  value: string | null;
  reason: string;
};

export type PastStepRun = { run: RunSummary; step: StepRun };

export const stepContract = {
  /** Null when the CDM holds nothing from the step. */
  getStepOutput: method(Step).returns<StepOutputSummary | null>(),
  pageStepOutput: method(
    Page.extend({ table: z.string(), filter: OutputFilter.optional() }),
  ).returns<OutputPage>(),
  findRow: method(
    z.object({ table: z.string().max(100), id: z.string().max(40) }),
  ).returns<FoundRow | null>(),
  pageStepRejects: method(Page).returns<{ total: number; rows: RejectedRow[] }>(),
  /** By id. Those that the vocabulary lacks are left out. */
  nameConcepts: method(z.object({ ids: z.array(z.int()).max(5000) })).returns<Record<number, string>>(),
  /** The step's own file, then those of the views that it reads. */
  getStepFiles: method(Step).returns<{ file: string; text: string }[]>(),
  /** The plan of each of its maps and views, as the step's file now stands. */
  explainStep: method(Step).returns<ExplainedPlan[]>(),
  /** The runs in which it really ran, newest first. */
  listStepRuns: method(Step.extend({ limit: z.int().min(1).max(200) })).returns<PastStepRun[]>(),
};
