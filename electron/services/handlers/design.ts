import type { designContract } from "../../../shared/contract/design.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { checkDraft, previewDraft, withProbe } from "../../features/design/drafts.ts";
import { countValues, profileInput, rankCodeSystems } from "../../features/design/explore.ts";
import { deleteDesignFile, readDesignFile, saveDesignFile } from "../../features/design/files.ts";
import { cdmGuide } from "../../features/design/guide.ts";
import { keepDraft, listKeptDrafts } from "../../features/design/kept-drafts.ts";
import { outlineOf } from "../../features/design/outline.ts";
import { renameDesignFile } from "../../features/design/rename.ts";
import { changePick, listPicks } from "../../features/unmapped/picks.ts";
import type { Drafts } from "../../inputs/project/load.ts";
import { listCandidates } from "../../inputs/vocabulary/search.ts";
import { type Snapshot, takeSnapshot } from "../../orchestrator/cascade/snapshot.ts";
import { withEngine } from "../../orchestrator/with-engine.ts";
import { testMappings } from "../use-cases.ts";
import type { Handlers } from "../window/context.ts";
import type { OpenProject } from "../window/open-project.ts";

const PROFILED_ROWS = 1000;
const CONCEPTS_SHOWN = 50;

const drafted = ({ workspace, environment }: OpenProject, drafts: Drafts): Promise<Snapshot> =>
  takeSnapshot(workspace, environment, drafts);

async function withProjectEngine<T>(project: OpenProject, work: (engine: Engine) => Promise<T>): Promise<T> {
  return withEngine(await project.recentSnapshot(), work, { signal: project.signal });
}

export const designHandlers: Handlers<typeof designContract> = {
  getCdmGuide: async (_, { snapshot }) => cdmGuide((await snapshot()).cdm),

  async getOutline({ drafts }, { session }) {
    const { project, resolver } = await drafted(session.project, drafts);
    return outlineOf(project, resolver, drafts);
  },

  readDesignFile: ({ file }, { session }) => readDesignFile(session.project.folder, file),

  async saveDesignFile({ file, text, version }, { session, emit }) {
    const saved = await saveDesignFile(session.project.folder, file, text, version);
    emit({ type: "files" });
    return saved;
  },

  async deleteDesignFile({ file, version }, { session, emit }) {
    await deleteDesignFile(session.project.folder, file, version);
    emit({ type: "files" });
    return null;
  },

  async renameDesignFile(request, { session, emit }) {
    const renamed = await renameDesignFile(await session.project.snapshot(), request);
    emit({ type: "files" });
    return renamed;
  },

  async keepDraft({ folder, draft, replaces }, { session: { project } }) {
    if (folder !== project.folder) {
      const message = `The project ${folder} has been closed.`;
      throw new ProblemError({ code: "project_closed", message, remedy: "Open it again." });
    }
    await keepDraft(project.workspace.paths.data, draft, replaces);
    return null;
  },

  listKeptDrafts: (_, { session }) => listKeptDrafts(session.project.workspace.paths.data),

  profileInput: ({ depth, ...probe }, { session: { project } }) =>
    withProbe(project, probe, (engine, { input }) => profileInput(engine, input, depth === "header"), {
      signal: project.signal,
      sampleRows: depth === "whole" ? undefined : PROFILED_ROWS,
    }),

  countValues: ({ keys, drafts, expression }, { session: { project } }) =>
    withProbe(project, { keys: { ...keys, columns: { value: expression } }, drafts }, countValues, {
      signal: project.signal,
      sampleRows: PROFILED_ROWS,
    }),

  previewDraft: async ({ file, position, drafts, sampleRows }, { session: { project } }) =>
    previewDraft(await drafted(project, drafts), file, position, { signal: project.signal, sampleRows }),

  checkDraft: async ({ file, drafts }, { session: { project } }) =>
    checkDraft(await drafted(project, drafts), file, drafts, { signal: project.signal }),

  runTests: (request, { session: { project } }) =>
    testMappings(project.folder, { ...request, environment: project.environment, signal: project.signal }),

  searchConcepts: (query, { session }) =>
    withProjectEngine(session.project, async (engine) => {
      const vocabulary = await engine.vocabulary();
      return vocabulary ? listCandidates(vocabulary, { ...query, limit: CONCEPTS_SHOWN }) : [];
    }),

  listPicks: async (_, { session: { project } }) =>
    withEngine(await project.snapshot(), listPicks, { signal: project.signal }),

  async changePick(change, { session: { project }, emit }) {
    await withEngine(await project.snapshot(), (engine) => changePick(engine, change), {
      signal: project.signal,
    });
    emit({ type: "files" });
    return null;
  },

  rankCodeSystems: ({ codes }, { session }) =>
    withProjectEngine(session.project, (engine) => rankCodeSystems(engine, codes)),
};
