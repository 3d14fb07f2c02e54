import { join, resolve } from "node:path";
import type { TestFilter, TestResult } from "../../../shared/model/mapping-test.ts";
import { runTests } from "../../features/mapping-tests/run-tests.ts";
import { type Drafts, loadProject } from "../../inputs/project/load.ts";
import { pickEnvironment } from "../../orchestrator/cascade/snapshot.ts";
import { declaredIn } from "../../orchestrator/overrides.ts";
import { withEngine } from "../../orchestrator/with-engine.ts";
import { FileDigests } from "../../platform/file-digests.ts";
import { prepareDataFolder, rethrowAsReadOnly } from "../../state/data-folder.ts";
import { pathsIn } from "../../state/workspace.ts";

export type TestRequest = TestFilter & { environment?: string; drafts?: Drafts; signal?: AbortSignal };

/** It takes a folder rather than a workspace, so that the history is never opened. Only the cache is written to. */
export async function testMappings(projectFolder: string, request: TestRequest = {}): Promise<TestResult[]> {
  const { drafts = {}, signal } = request;
  const folder = resolve(projectFolder);
  const loaded = await loadProject(folder, drafts);
  // Tests state what the mappings give, so no privacy policy is applied.
  const environment = { ...pickEnvironment(loaded, request.environment), privacy: null };
  const project = { ...loaded, params: declaredIn(loaded, environment).params };
  const paths = pathsIn(project.dataFolder);
  await prepareDataFolder(paths.data, folder).catch(rethrowAsReadOnly(paths.data));
  const digests = await FileDigests.load(join(paths.cache, "digests.json"));
  const results = await withEngine(
    { workspace: { folder, paths, digests }, project, environment, manifest: null },
    (engine) => runTests(engine, request, drafts),
    { signal, scratchStore: true },
  );
  await digests.save();
  return results;
}
