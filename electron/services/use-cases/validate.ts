import type { Overrides } from "../../../shared/model/plan.ts";
import type { Problem } from "../../../shared/model/problem.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { readThresholds } from "../../features/quality/thresholds.ts";
import { requireSameSecret } from "../../inputs/privacy/secret.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { requireKnownParams, withOverrides } from "../../orchestrator/overrides.ts";
import { distinct, findWarnings, validateSteps } from "../../orchestrator/run/validate.ts";
import { withEngine } from "../../orchestrator/with-engine.ts";
import { collecting } from "../../platform/problems.ts";
import { RECENT_MS, refreshSources } from "./source-databases.ts";

async function projectProblems(snapshot: Snapshot, engine: Engine): Promise<Problem[]> {
  const { project } = snapshot;
  const problems = await validateSteps(snapshot, engine, project.steps);
  await collecting(problems, () =>
    requireSameSecret(snapshot.environment.privacy, snapshot.manifest?.outputs ?? []),
  );
  await collecting(problems, () => readThresholds(project.checks, project.resolvedCdm));
  return distinct([...problems, ...(await findWarnings(snapshot, engine, project.steps))]);
}

/** Every fault and warning that can be found without reading rows. With `overrides`, they are those of a full run given the same. */
export async function validateProject(published: Snapshot, overrides?: Overrides): Promise<Problem[]> {
  requireKnownParams(published, overrides ?? {});
  await refreshSources(published, RECENT_MS);
  const snapshot = overrides ? withOverrides(published, overrides) : published;
  return withEngine(snapshot, (engine) => projectProblems(snapshot, engine), { signal: snapshot.signal });
}
