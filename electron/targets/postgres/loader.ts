import { randomUUID } from "node:crypto";
import type { CdmTable } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import { cdmKey } from "../../inputs/project/cdm.ts";
import { SOURCE_TO_CONCEPT_MAP } from "../../inputs/vocabulary/source-to-concept-map.ts";
import { allEnded } from "../../platform/concurrency.ts";
import type { TableContent, TableLoad } from "../../state/history/journal.ts";
import {
  contentOf,
  engineVersionOf,
  fillsOf,
  hasStableIds,
  partsOf,
  rowCount,
} from "../../state/store/output.ts";
import type { Loader, Staging } from "../backend.ts";
import { stageChangedRows } from "./changed-rows.ts";
import { type Owner, readSchema } from "./marker.ts";
import { otherOwnerProblem } from "./ownership.ts";
import { findPivot, REPLACE_ALL } from "./pivot.ts";
import { type Target, withSession } from "./session.ts";
import { dueVocabulary, vocabularyContent, type WantedVocabulary } from "./vocabulary.ts";

type LoaderTarget = Target & {
  owner(): Promise<Owner>;
  wantedVocabulary(): Promise<WantedVocabulary | null>;
};

/** Stages what the schema lacks, going by the schema's own marker: it may be new, or restored from a backup. */
export function postgresLoader(target: LoaderTarget, staging: Staging): Loader {
  const { cdm, signal } = staging;
  const tables: Record<string, TableLoad> = {};
  const found = withSession(target, { access: "read", signal }, async (session) => {
    const state = await readSchema(session);
    const refusal = otherOwnerProblem(session, state, await target.owner());
    if (refusal) throw refusal;
    const wanted = await target.wantedVocabulary();
    const due = await dueVocabulary(session, state, cdm, wanted);
    return { state, wanted, due, place: session.place };
  });
  found.catch(() => {});

  async function stageVocabulary(wanted: WantedVocabulary, table: CdmTable): Promise<void> {
    const content = vocabularyContent(wanted, table.name);
    const { query, lengths } = await staging.vocabularyTable(table);
    const { file, rows } = await staging.render(table, query);
    tables[table.name] = {
      file,
      rows,
      pivot: null,
      whole: true,
      lengths,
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
        basis: `${cdmKey(cdm.settings)}:${engineVersionOf(outputs)}:${contentOf(fillsOf(outputs, table))}`,
        idRanges: parts.map(({ digest, firstId, lastId }) => ({ digest, firstId, lastId })),
        stableIds: hasStableIds(outputs, table),
      };
      const held = state.isIntact(table) && state.held(table);
      const { kept, pivot } = held ? findPivot(held, result) : REPLACE_ALL;
      const sent = parts.slice(kept);
      const stored = held && staging.outputsWith(table, held.content);
      const changes =
        stored &&
        (await stageChangedRows(
          staging,
          cdmTable(cdm, table),
          { held: stored, wanted: outputs },
          rowCount(sent),
        ));
      if (changes) {
        tables[table] = { ...changes, pivot: null, result, whole: false };
        return;
      }
      const staged =
        sent.length > 0 && (await staging.render(cdmTable(cdm, table), staging.query(outputs, table, sent)));
      tables[table] = {
        file: staged ? staged.file : null,
        rows: rowCount(sent),
        pivot,
        result,
        whole: kept === 0,
      };
    },

    async finish(wholePipeline) {
      const { state, wanted, due, place } = await found;
      // A cascade leaves the vocabulary alone, unless the schema has yet to be filled or only the code maps changed.
      const onlyCodeMaps = due.size === 1 && due.has(SOURCE_TO_CONCEPT_MAP);
      if (wanted && (wholePipeline || onlyCodeMaps || !state.held("person")))
        await allEnded([...due.keys()].map((name) => stageVocabulary(wanted, cdmTable(cdm, name))));
      return { id: randomUUID(), place, follows: state.marker?.publishId ?? null, tables };
    },
  };
}
