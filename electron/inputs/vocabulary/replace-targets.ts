import type { Concept } from "../../../shared/model/cdm.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { layoutOf } from "./code-map-layouts.ts";
import { type Cells, editCsv, inertText } from "./csv-editor.ts";

/** A row with a new target, in whichever columns its layout has for the target's id, name, domain and vocabulary. */
function retargeted(cells: Cells, { id, name, domain, vocabulary }: Concept): Cells {
  const column = layoutOf(Object.keys(cells))?.target ?? "";
  const [conceptname, domainid] = [inertText(name), inertText(domain)];
  return {
    ...cells,
    [column]: id,
    ...{ conceptname, targetconceptname: conceptname, domainid, targetdomainid: domainid },
    ...{ target_vocabulary_id: inertText(vocabulary), targetvocabularyid: inertText(vocabulary) },
  };
}

/** Gives rows of a code map new targets, by the row's number. A row with several becomes a row for each. */
export function replaceTargets(
  context: QueryContext,
  file: { name: string; path: string },
  targets: Map<number, Concept[]>,
): Promise<void> {
  return editCsv(context, file, {
    where: () => `_row IN (${[...targets.keys()]})`,
    replace: (picked) =>
      picked.map((cells) =>
        (targets.get(Number(cells._row)) ?? []).map((concept) => retargeted(cells, concept)),
      ),
  });
}
