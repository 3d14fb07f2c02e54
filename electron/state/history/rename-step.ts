import type { CascadePlan } from "../../../shared/model/plan.ts";
import type { Manifest } from "../store/output.ts";
import type { History } from "./history.ts";

type RunRow = { id: number; cascade_step_ids_json: string | null; plan_json: string | null };
type PublicationRow = { environment: string; generation_json: string; previous_json: string | null };

const rewritten = <T>(json: string | null, change: (value: T) => T): string | null =>
  json && JSON.stringify(change(JSON.parse(json)));

/**
 * Moves a step's published rows and past runs to its new id, in every environment. Anything that also holds
 * an earlier step with that id stays as it was recorded.
 */
export function renameStepInHistory(history: History, from: string, to: { id: string; file: string }): void {
  const renamed = (id: string): string => (id === from ? to.id : id);
  const inManifest = (manifest: Manifest): Manifest =>
    manifest.outputs.some(({ shape }) => shape.id === to.id && to.id !== from)
      ? manifest
      : {
          ...manifest,
          outputs: manifest.outputs.map((output) =>
            output.shape.id === from
              ? { ...output, shape: { ...output.shape, id: to.id }, stepFile: to.file }
              : output,
          ),
        };
  const inPlan = (plan: CascadePlan): CascadePlan => ({
    ...plan,
    target: plan.target && renamed(plan.target),
    steps: plan.steps.map(renamed),
    mayFollow: plan.mayFollow.map(renamed),
  });

  history.transaction(() => {
    // A run that began a moment ago will publish under the old id. The step then simply counts as new.
    if (history.activeRun()) return;
    for (const row of history.sql<PublicationRow>("SELECT * FROM publication").all()) {
      history
        .sql("UPDATE publication SET generation_json = ?, previous_json = ? WHERE environment = ?")
        .run(
          rewritten(row.generation_json, inManifest),
          rewritten(row.previous_json, inManifest),
          row.environment,
        );
    }
    const runs = history.sql<RunRow>(`
      SELECT id, cascade_step_ids_json, plan_json FROM pipeline_run WHERE id IN (
        SELECT pipeline_run_id FROM step_run WHERE step_id = ?
        EXCEPT SELECT pipeline_run_id FROM step_run WHERE step_id = ?)`);
    for (const { id, cascade_step_ids_json, plan_json } of runs.all(from, to.id)) {
      const members = rewritten(cascade_step_ids_json, (ids: string[]) => ids.map(renamed));
      history
        .sql("UPDATE step_run SET step_id = ? WHERE pipeline_run_id = ? AND step_id = ?")
        .run(to.id, id, from);
      history
        .sql(`UPDATE pipeline_run SET target_step_id = iif(target_step_id = ?, ?, target_step_id),
                cascade_step_ids_json = ?, plan_json = ? WHERE id = ?`)
        .run(from, to.id, members, rewritten(plan_json, inPlan), id);
    }
  });
}
