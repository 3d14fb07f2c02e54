import { z } from "zod";
import type { Concept } from "../model/cdm.ts";
import type {
  InputProfile,
  KeptDraft,
  Outline,
  Preview,
  Renamed,
  SavedFile,
  TableGuide,
  ValueCount,
} from "../model/design.ts";
import type { TestResult } from "../model/mapping-test.ts";
import type { Problem } from "../model/problem.ts";
import { PROJECT_FOLDERS } from "../model/project-layout.ts";
import type { ConceptPick } from "../model/unmapped.ts";
import { method } from "./method.ts";
import { FilePath, Nothing } from "./session.ts";

const YAML_NAME = /[^./\\:\p{Cc}][^/\\:\p{Cc}]*\.[yY][aA]?[mM][lL]/u;
/** A step, view, macro or test file, and no other. */
const File = z
  .string()
  .max(300)
  .regex(new RegExp(`^(${PROJECT_FOLDERS.join("|")})/${YAML_NAME.source}$`, "u"));
const Version = z.string().max(200);
const DraftId = z.string().regex(/^[\w-]{1,100}$/);
/** Unsaved text, by file, to read in place of what is on disk. */
const Drafts = z.record(File, z.string());
const SampleRows = z.int().min(1).max(1_000_000);
/** Keys of a map or part, as its file has them. It works while the rest of that file is faulty. */
const Probe = z.object({ keys: z.record(z.string(), z.json()), drafts: Drafts });

export const designContract = {
  getCdmGuide: method(Nothing).returns<TableGuide[]>(),
  getOutline: method(z.object({ drafts: Drafts })).returns<Outline>(),

  /** Null when there is no such file. */
  readDesignFile: method(z.object({ file: File })).returns<SavedFile | null>(),
  /** Fails with `changed_on_disk` unless the file is still at `version`; null stands for no file. */
  saveDesignFile: method(
    z.object({ file: File, text: z.string(), version: Version.nullable() }),
  ).returns<SavedFile>(),
  deleteDesignFile: method(z.object({ file: File, version: Version })).returns<null>(),
  /** Changes the id, the file's name and every reference. A step keeps its published rows and its history. */
  renameDesignFile: method(
    z.object({ file: File, version: Version, id: z.string().max(200) }),
  ).returns<Renamed>(),
  /** Stores unsaved work so that it outlives the window, and then forgets the drafts that it `replaces`. */
  keepDraft: method(
    z.object({
      folder: FilePath,
      draft: z
        .object({
          id: DraftId,
          file: File,
          text: z.string(),
          base: z.object({ text: z.string(), version: Version }).nullable(),
        })
        .nullable(),
      replaces: z.array(DraftId),
    }),
  ).returns<null>(),
  /** The drafts of every window, oldest first. */
  listKeptDrafts: method(Nothing).returns<KeptDraft[]>(),

  /** The columns of `from`. `depth` says how much of a source is read to profile them. */
  profileInput: method(
    Probe.extend({ depth: z.enum(["header", "sample", "whole"]) }),
  ).returns<InputProfile>(),
  /** The commonest values of an expression in the first rows. */
  countValues: method(Probe.extend({ expression: z.string() })).returns<ValueCount[]>(),
  previewDraft: method(
    z.object({ file: File, position: z.int().min(0), drafts: Drafts, sampleRows: SampleRows }),
  ).returns<Preview>(),
  /** Every fault and warning of one file that can be found without reading rows. */
  checkDraft: method(z.object({ file: File, drafts: Drafts })).returns<Problem[]>(),
  /** Runs the tests in a test file, or those that run the step in a step file. */
  runTests: method(z.object({ file: File, drafts: Drafts })).returns<TestResult[]>(),

  searchConcepts: method(
    z.object({
      text: z.string().max(500),
      /** Concepts of these domains are listed before the others. */
      firstDomains: z.array(z.string().max(100)).max(20).optional(),
      standardOnly: z.boolean(),
    }),
  ).returns<Concept[]>(),
  listPicks: method(Nothing).returns<ConceptPick[]>(),
  /** Changes what `pickConcept` wrote. A null concept makes the code unmapped again. */
  changePick: method(
    z.object({ file: FilePath, code: z.string(), conceptId: z.int32().min(0).nullable() }),
  ).returns<null>(),
  /** Every code system of the vocabulary, those that hold the most of `codes` first. */
  rankCodeSystems: method(z.object({ codes: z.array(z.string().max(1000)).max(100) })).returns<
    { system: string; holds: number }[]
  >(),
};
