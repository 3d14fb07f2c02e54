import { ProblemError } from "../../../shared/model/problem.ts";
import type { VocabularyImpact } from "../../../shared/model/vocabulary-impact.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { openManifest } from "../../features/lineage/manifest-reader.ts";
import { routesIn } from "../../features/lineage/source-reads.ts";
import { requireReadable } from "../../features/unmapped/code-occurrences.ts";
import { compareSides } from "../../features/vocabulary-impact/changes.ts";
import { findConceptRows } from "../../features/vocabulary-impact/concept-rows.ts";
import {
  countRetired,
  findRetiredRows,
  writeReplacements,
} from "../../features/vocabulary-impact/retired-targets.ts";
import type { Vocabulary } from "../../inputs/vocabulary/vocabulary.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { withEngine } from "../../orchestrator/with-engine.ts";

type Release = { engine: Engine; vocabulary: Vocabulary };

/** Opens the environment twice: as it is, and with the download at `path` in place of its own. */
function withReleases<T>(
  snapshot: Snapshot,
  path: string,
  work: (present: Release, next: Release) => Promise<T>,
): Promise<T> {
  const { environment, project, signal } = snapshot;
  if (!environment.vocabulary) {
    throw new ProblemError({
      code: "no_vocabulary",
      message: `The environment '${environment.name}' has no vocabulary to compare the new one with.`,
      remedy: "Set 'vocabulary' in warren.yaml to the download that is in use.",
    });
  }
  requireReadable(project);
  const open = async (engine: Engine): Promise<Release> => ({
    engine,
    vocabulary: (await engine.vocabulary()) as Vocabulary,
  });
  const changed = { ...snapshot, environment: { ...environment, vocabulary: path } };
  return withEngine(
    snapshot,
    (present) => withEngine(changed, async (next) => work(await open(present), await open(next)), { signal }),
    { signal },
  );
}

/** What the download at `path` would change. It needs no publish, and changes nothing. `limit` applies to each kind. */
export function readVocabularyImpact(
  snapshot: Snapshot,
  path: string,
  limit: number,
): Promise<VocabularyImpact> {
  const { manifest, project } = snapshot;
  const routes = routesIn(project);
  const sideOf = async ({ engine, vocabulary }: Release) => {
    const reader = await openManifest(engine, manifest ?? { cdm: project.cdm, outputs: [] });
    return { vocabulary, ...(await findConceptRows(reader, routes)) };
  };
  return withReleases(snapshot, path, async (present, next) => {
    const [before, after] = [await sideOf(present), await sideOf(next)];
    const { db } = present.engine.context;
    const retired = await findRetiredRows(present.engine, present.vocabulary, next.vocabulary);
    return {
      before: present.vocabulary.version,
      after: next.vocabulary.version,
      ...(await compareSides(db, before, after, limit)),
      retired: await countRetired(db, retired, before.concepts),
    };
  });
}

/** Replaces the retired targets in the code maps, or `only` one of them. Returns the files that changed. */
export function acceptReplacements(
  snapshot: Snapshot,
  path: string,
  only?: { file: string; code: string; targetId: number },
): Promise<string[]> {
  return withReleases(snapshot, path, async (present, next) => {
    const rows = await findRetiredRows(present.engine, present.vocabulary, next.vocabulary);
    const chosen = rows.filter(
      ({ file, code, target }) =>
        !only || (file === only.file && code === only.code && target.id === only.targetId),
    );
    return writeReplacements(present.engine, chosen);
  });
}
