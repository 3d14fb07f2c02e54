import type { CdmDefinition } from "../../../shared/model/cdm.ts";
import type { Drift } from "../backend.ts";
import { tablesWithRows } from "./catalog.ts";
import type { SchemaState } from "./marker.ts";
import type { Session } from "./session.ts";

export const vocabularyContent = (digest: string): string => `vocabulary:${digest}`;

/**
 * The vocabulary tables that are to be loaded, and why; none when `digest` is null.
 * An edit is no reason, since sites add concepts of their own.
 */
export async function dueVocabulary(
  session: Session,
  state: SchemaState,
  cdm: CdmDefinition,
  digest: string | null,
): Promise<Map<string, Drift>> {
  const due = new Map<string, Drift>();
  if (digest === null) return due;
  const names = cdm.vocabularyTables.map(({ name }) => name);
  const edited = names.filter(
    (name) => state.held(name)?.rows && state.relations.has(name) && !state.isIntact(name),
  );
  const filled = await tablesWithRows(session, edited);
  for (const name of names) {
    if (state.held(name)?.content !== vocabularyContent(digest))
      due.set(name, "not loaded from this vocabulary");
    else if (!state.relations.has(name) || (edited.includes(name) && !filled.includes(name)))
      due.set(name, "deleted");
  }
  return due;
}
