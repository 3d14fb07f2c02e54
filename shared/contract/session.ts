import { z } from "zod";
import type { CdmVersion } from "../model/cdm.ts";
import type { Problem } from "../model/problem.ts";
import type { Environment } from "../model/project.ts";
import { method } from "./method.ts";

export const Nothing = z.object({});
export const FilePath = z.string().min(1).max(4096);
export const Theme = z.enum(["system", "light", "dark"]);
export type Theme = z.infer<typeof Theme>;

export const PickRequest = z.object({
  /** `new-folder` may be created in the picker; `save` names a file to write. */
  kind: z.enum(["folder", "new-folder", "file", "save"]),
  title: z.string().max(200),
  defaultPath: z.string().max(4096).optional(),
  /** Extensions have no dot. */
  filters: z.array(z.object({ name: z.string(), extensions: z.array(z.string()) })).optional(),
});
export type PickRequest = z.infer<typeof PickRequest>;

export const NewProject = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("synthea"), folder: FilePath, source: FilePath, vocabulary: FilePath }),
  z.object({
    kind: z.literal("mimic"),
    folder: FilePath,
    source: FilePath,
    vocabulary: FilePath,
    codeMaps: FilePath,
  }),
  z.object({ kind: z.literal("empty"), folder: FilePath, source: FilePath, vocabulary: FilePath.optional() }),
  z.object({ kind: z.literal("demo"), folder: FilePath, patients: z.int().positive().optional() }),
]);
export type NewProject = z.infer<typeof NewProject>;

export type EnvironmentSummary = {
  name: string;
  backend: Environment["backend"];
  hasVocabulary: boolean;
  hasSourceDatabases: boolean;
};

export type ProjectSummary = {
  folder: string;
  name: string;
  cdm: CdmVersion;
  environment: string;
  environments: EnvironmentSummary[];
};

export type RecentProject = { folder: string; name: string; openedAt: string; missing: boolean };

export type Session = {
  project: ProjectSummary | null;
  /** A failure that answers no call: of opening the host's first project, or of recording a run. */
  problem: Problem | null;
  recent: RecentProject[];
  theme: Theme;
  /** Where a host cannot pick, the window asks for typed paths. */
  host: { kind: "desktop" | "browser"; canPick: boolean; canReveal: boolean };
};

export const sessionContract = {
  getSession: method(Nothing).returns<Session>(),
  openProject: method(z.object({ folder: FilePath })).returns<Session>(),
  createProject: method(NewProject).returns<Session>(),
  /** Makes a `createProject` that is under way fail with `cancelled`, and leave nothing behind. */
  cancelCreateProject: method(Nothing).returns<null>(),
  closeProject: method(Nothing).returns<Session>(),
  forgetProject: method(z.object({ folder: FilePath })).returns<Session>(),
  selectEnvironment: method(z.object({ name: z.string() })).returns<Session>(),
  setTheme: method(z.object({ theme: Theme })).returns<Session>(),
  /** An absolute path, not yet taken, for a new project of this name. */
  suggestFolder: method(z.object({ name: z.string().regex(/^[\w-]{1,60}$/) })).returns<string>(),
  /** Null when the operator cancels. */
  pickPath: method(PickRequest).returns<string | null>(),
  /** Shows a file in the system's file manager. A relative path is taken from the project. */
  revealFile: method(z.object({ path: FilePath })).returns<null>(),
};
