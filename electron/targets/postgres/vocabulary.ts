import type { CdmDefinition } from "../../../shared/model/cdm.ts";
import { SOURCE_TO_CONCEPT_MAP } from "../../inputs/vocabulary/source-to-concept-map.ts";
import type { Drift } from "../backend.ts";
import { tablesWithRows } from "./catalog.ts";
import type { SchemaState } from "./marker.ts";
import type { Session } from "./session.ts";

/** The digests of what is to be loaded. `codeMaps` is null for a project that has none. */
export type WantedVocabulary = { digest: string; codeMaps: string | null };

export const vocabularyContent = ({ digest, codeMaps }: WantedVocabulary, table: string): string =>
  `vocabulary:${digest}${codeMaps && table === SOURCE_TO_CONCEPT_MAP ? `:${codeMaps}` : ""}`;

/**
 * The vocabulary tables that are to be loaded, and why; none when `wanted` is null.
 * An edited table is not reloaded, since sites add concepts of their own.
 */
export async function dueVocabulary(
  session: Session,
  state: SchemaState,
  cdm: CdmDefinition,
  wanted: WantedVocabulary | null,
): Promise<Map<string, Drift>> {
  const due = new Map<string, Drift>();
  if (wanted === null) return due;
  const names = cdm.vocabularyTables.map(({ name }) => name);
  const edited = names.filter(
    (name) => state.held(name)?.rows && state.relations.has(name) && !state.isIntact(name),
  );
  const filled = await tablesWithRows(session, edited);
  for (const name of names) {
    if (state.held(name)?.content !== vocabularyContent(wanted, name))
      due.set(name, "not loaded from this vocabulary");
    else if (!state.relations.has(name) || (edited.includes(name) && !filled.includes(name)))
      due.set(name, "deleted");
  }
  return due;
}
