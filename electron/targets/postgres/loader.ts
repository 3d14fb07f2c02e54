import { randomUUID } from "node:crypto";
import type { CdmTable } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type { Vocabulary } from "../../inputs/vocabulary/vocabulary.ts";
import { allEnded } from "../../platform/concurrency.ts";
import type { TableContent, TableLoad } from "../../state/history/journal.ts";
import { contentOf, fillsOf, partsOf, rowCount } from "../../state/store/output.ts";
import type { Loader, Staging } from "../backend.ts";
import { vocabularyRows } from "../vocabulary-rows.ts";
import { type Owner, readSchema } from "./marker.ts";
import { otherOwnerProblem } from "./ownership.ts";
import { findPivot, REPLACE_ALL } from "./pivot.ts";
import { withSession } from "./session.ts";
import { dueVocabulary, vocabularyContent } from "./vocabulary.ts";

type Target = { schema: string; owner(): Promise<Owner>; wantedVocabulary(): Promise<string | null> };

/** Stages what the schema lacks, going by the schema's own marker: it may be new, or restored from a backup. */
export function postgresLoader(target: Target, staging: Staging): Loader {
  const { cdm, signal } = staging;
  const tables: Record<string, TableLoad> = {};
  const found = withSession(target.schema, { access: "read", signal }, async (session) => {
    const state = await readSchema(session);
    const refusal = otherOwnerProblem(session, state, await target.owner());
    if (refusal) throw refusal;
    const due = await dueVocabulary(session, state, cdm, await target.wantedVocabulary());
    return { state, due, place: session.place };
  });
  found.catch(() => {});

  async function stageVocabulary(vocabulary: Vocabulary, table: CdmTable): Promise<void> {
    const content = vocabularyContent(vocabulary.digest);
    const { file, rows } = await staging.render(table.name, await vocabularyRows(vocabulary, table));
    tables[table.name] = {
      file,
      rows,
      pivot: null,
      whole: true,
      result: { content, rows, basis: content, idRanges: [] },
    };
  }

  return {
    async stage(table, outputs, content, repair) {
      const { state } = await found;
      if (state.held(table)?.content === content && (!repair || state.isIntact(table))) return;
      const parts = partsOf(outputs, table);
      const result: TableContent = {
        content,
        rows: rowCount(parts),
        basis: `${cdm.version}:${contentOf(fillsOf(outputs, table))}`,
        idRanges: parts.map(({ digest, firstId, lastId }) => ({ digest, firstId, lastId })),
      };
      const held = state.isIntact(table) && state.held(table);
      const { kept, pivot } = held ? findPivot(held, result) : REPLACE_ALL;
      const sent = parts.slice(kept);
      const staged = sent.length > 0 && (await staging.render(table, staging.query(outputs, table, sent)));
      tables[table] = {
        file: staged ? staged.file : null,
        rows: rowCount(sent),
        pivot,
        result,
        whole: kept === 0,
      };
    },

    async finish(wholePipeline) {
      const { state, due, place } = await found;
      // A cascade changes only its own tables, unless the schema has yet to be filled.
      const vocabulary =
        due.size > 0 && (wholePipeline || !state.held("person")) && (await staging.vocabulary());
      if (vocabulary)
        await allEnded([...due.keys()].map((name) => stageVocabulary(vocabulary, cdmTable(cdm, name))));
      return { id: randomUUID(), place, follows: state.marker?.publishId ?? null, tables };
    },
  };
}
