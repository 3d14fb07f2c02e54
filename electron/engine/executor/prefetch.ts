// Does early what maps need no earlier step for, so that the cores stay busy between steps.
import type { TableMap } from "../../../shared/model/project.ts";
import { limit } from "../../platform/concurrency.ts";
import { rowsInAFile } from "../../platform/piece-size.ts";
import { compileMap } from "../compiler/map-plan.ts";
import type { Engine } from "./engine.ts";
import { makePlan } from "./planner.ts";
import { prepareInputs } from "./views.ts";

function noIndex(): never {
  throw new Error("The index map has not been written yet");
}

/**
 * Reads the maps' inputs. A large map is then planned as far as it can be without an index map, which caches its formats
 * and concepts. Errors are ignored: the step that needs the result reports them.
 */
export function prefetch(engine: Engine, maps: TableMap[]): Promise<unknown> {
  const planning = limit(1);
  const prepare = async (selection: TableMap): Promise<void> => {
    const inputs = await prepareInputs(engine, selection);
    if (engine.options.partitions || [...inputs.values()].every(({ records }) => records < rowsInAFile()))
      return;
    await planning(() =>
      makePlan(engine, { selection, compile: compileMap, inputs, indexOf: noIndex }, "unguarded"),
    );
  };
  return Promise.allSettled(maps.filter(({ reads }) => !reads).map(prepare));
}
