import type { Selection, TableMap } from "../../../shared/model/project.ts";
import type { Compiled, CompileInputs } from "./compilation.ts";
import { compileMap, type MapPlan } from "./map-plan.ts";
import { compilePart, type PartPlan } from "./view-plan.ts";

/** Compiles a map, or one part of a view. */
export const compileSelection = (
  inputs: CompileInputs,
  selection: Selection,
): Compiled<MapPlan | PartPlan> =>
  "table" in selection ? compileMap(inputs, selection as TableMap) : compilePart(inputs, selection);
