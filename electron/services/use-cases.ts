// Everything that Warren can be asked to do. The CLI's commands and the app's handlers both call these.
// Each is loaded at its first call, so that a command starts without reading code that it does not use.

export type { Snapshot } from "../orchestrator/cascade/snapshot.ts";
export { didYouMean } from "../platform/near-match.ts";
export { expandHome } from "../platform/paths.ts";
export { poll } from "../platform/polling.ts";
export { toProblem } from "../platform/problems.ts";
export type { Workspace } from "../state/workspace.ts";
export type { StartedRun } from "./use-cases/runs.ts";
export { typedPath } from "./use-cases/typed-path.ts";

function lazy<Args extends unknown[], Result>(load: () => Promise<(...args: Args) => Result>) {
  return async (...args: Args): Promise<Awaited<Result>> => await (await load())(...args);
}

const projects = () => import("./use-cases/projects.ts");
export const findProject = lazy(async () => (await projects()).findProject);
export const withWorkspace = lazy(async () => (await projects()).withWorkspace);
export const takeSnapshot = lazy(
  async () => (await import("../orchestrator/cascade/snapshot.ts")).takeSnapshot,
);
export const readStatus = lazy(async () => (await import("./use-cases/status.ts")).readStatus);
export const listRuns = lazy(async () => (await projects()).listRuns);
export const validateProject = lazy(async () => (await import("./use-cases/validate.ts")).validateProject);
export const explainStep = lazy(async () => (await import("./use-cases/explain.ts")).explainStep);
export const testMappings = lazy(async () => (await import("./use-cases/mapping-tests.ts")).testMappings);

const templates = () => import("../features/templates/create.ts");
export const createDemoProject = lazy(async () => (await templates()).createDemoProject);
export const createEmptyProject = lazy(async () => (await templates()).createEmptyProject);
export const createMimicProject = lazy(async () => (await templates()).createMimicProject);
export const createSyntheaProject = lazy(async () => (await templates()).createSyntheaProject);

const importer = () => import("../features/rabbit-in-a-hat/import.ts");
export const previewImport = lazy(async () => (await importer()).previewImport);
export const importSpec = lazy(async () => (await importer()).importSpec);

const runs = () => import("./use-cases/runs.ts");
export const planRerun = lazy(async () => (await runs()).planRerun);
export const planRestore = lazy(async () => (await runs()).planRestore);
export const readRunDefaults = lazy(async () => (await runs()).readRunDefaults);
export const refuseIfRunning = lazy(async () => (await runs()).refuseIfRunning);
export const startFullRun = lazy(async () => (await runs()).startFullRun);
export const startRerun = lazy(async () => (await runs()).startRerun);
export const startRestore = lazy(async () => (await runs()).startRestore);
export const resumeRun = lazy(async () => (await runs()).resumeRun);
export const abortRun = lazy(async () => (await import("../orchestrator/run/abort.ts")).abortRun);

const checks = () => import("../features/quality/run-checks.ts");
export const runChecks = lazy(async () => (await checks()).runChecks);
export const writeDqdResults = lazy(async () => (await checks()).writeDqdResults);
export const readSamples = lazy(async () => (await checks()).readSamples);

const published = () => import("./use-cases/published-cdm.ts");
export const readDiff = lazy(async () => (await published()).readDiff);
export const readFlow = lazy(async () => (await published()).readFlow);
export const readOrigin = lazy(async () => (await published()).readOrigin);
export const readPictures = lazy(async () => (await published()).readPictures);
export const readUntaken = lazy(async () => (await published()).readUntaken);
export const readUnmapped = lazy(async () => (await published()).readUnmapped);
export const saveConcept = lazy(async () => (await published()).saveConcept);
export const writeUnmapped = lazy(async () => (await published()).writeUnmapped);

const impact = () => import("./use-cases/vocabulary-impact.ts");
export const readVocabularyImpact = lazy(async () => (await impact()).readVocabularyImpact);
export const acceptReplacements = lazy(async () => (await impact()).acceptReplacements);

export const writeReport = lazy(async () => (await import("./use-cases/report.ts")).writeReport);
export const exportCdm = lazy(async () => (await import("../features/export/export.ts")).exportCdm);

const ids = () => import("../features/ids/backup.ts");
export const exportIds = lazy(async () => (await ids()).exportIds);
export const importIds = lazy(async () => (await ids()).importIds);
export const resetIds = lazy(async () => (await ids()).resetIds);

const documents = () => import("./use-cases/documents.ts");
export const writeSpecification = lazy(async () => (await documents()).writeSpecification);
export const scanSources = lazy(async () => (await documents()).scanSources);

const database = () => import("./use-cases/database.ts");
export const readConnection = lazy(async () => (await database()).readConnection);
export const saveConnection = lazy(async () => (await database()).saveConnection);
export const approveServer = lazy(async () => (await database()).approveServer);
export const testConnection = lazy(async () => (await database()).testConnection);
const sourceDatabases = () => import("./use-cases/source-databases.ts");
export const testSourceDatabases = lazy(async () => (await sourceDatabases()).testSourceDatabases);
export const saveSourcePassword = lazy(async () => (await sourceDatabases()).saveSourcePassword);
export const adoptSchema = lazy(async () => (await database()).adoptSchema);

export const runSparkTask = lazy(
  async () => (await import("../engine/executor/spark/executor.ts")).runSparkTask,
);
