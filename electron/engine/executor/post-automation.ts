import { constants, copyFile } from "node:fs/promises";
import { cdmTable, withoutExtensions } from "../../../shared/model/cdm-definition.ts";
import { POST_AUTOMATION } from "../../../shared/model/project.ts";
import { allEnded } from "../../platform/concurrency.ts";
import { digestOf } from "../../platform/digest.ts";
import {
  columnsToFill,
  consumedByPostAutomation,
  DERIVED_TABLES,
  EVENT_TABLES,
  mappedBySteps,
} from "../../state/store/consumed.ts";
import {
  contentOf,
  type Fill,
  hasStableIds,
  type Part,
  partsOf,
  rowCount,
  type StepOutput,
  type Stored,
} from "../../state/store/output.ts";
import { Store } from "../../state/store/store.ts";
import { conditionEras, drugEras, observationPeriods, precedingVisits } from "../compiler/derived.ts";
import { storeWithStableIds } from "./derived-ids.ts";
import type { Engine } from "./engine.ts";
import { periodsUnderShift } from "./privacy/date-shift.ts";
import { beginOutput, type StepJob } from "./run-step.ts";
import { identified, writeStored } from "./store-rows.ts";

/** `key` lists the fields by which a row keeps its id, when people have stable ids. */
type Derivation = { from: string[]; key?: string[]; sql(): Promise<string> };

/** Derives what no step maps itself. A table that `last` derived from the same rows is copied. */
export async function runPostAutomation(
  engine: Engine,
  job: StepJob,
  last: StepOutput | undefined,
): Promise<StepOutput> {
  const cdm = withoutExtensions(engine.cdm);
  const store = new Store(engine.store.folder, cdm);
  const { earlier } = job;
  const mapped = mappedBySteps(earlier);
  const tables = DERIVED_TABLES.filter((table) => !mapped.includes(table));
  const output = await beginOutput(engine, job.runId, {
    id: POST_AUTOMATION,
    writes: tables,
    sequences: [],
    stores: [],
    looksUp: [],
  });
  const madeFrom = await engine.resolver.automationFingerprint();
  const rows = (table: string): string => store.rowsOf(table, partsOf(earlier, table));
  const eventTables = EVENT_TABLES.filter(
    (table) => cdm.tables.some(({ name }) => name === table) && partsOf(earlier, table).length > 0,
  );
  const fills = columnsToFill(earlier).filter(({ table }) => eventTables.includes(table));
  const derivations: Record<(typeof DERIVED_TABLES)[number], Derivation> = {
    observation_period: {
      from: ["person", ...eventTables],
      key: ["person_id"],
      sql: async () =>
        periodsUnderShift(engine, earlier, rows, (trueRows) =>
          observationPeriods(cdm, trueRows, eventTables, engine.environment.extractDate),
        ),
    },
    condition_era: {
      from: ["condition_occurrence"],
      key: ["person_id", "condition_concept_id", "condition_era_start_date"],
      sql: async () => conditionEras(rows),
    },
    drug_era: {
      from: ["drug_exposure"],
      key: ["person_id", "drug_concept_id", "drug_era_start_date"],
      sql: async () => drugEras(rows, (await engine.vocabulary())?.ingredients ?? null),
    },
  };

  const bases: Record<string, string> = {};
  const revision = hasStableIds(earlier, "person") ? job.register.revision : null;
  let done = 0;
  const derive = async (
    table: string,
    { from, key, sql }: Derivation,
    columns: string[],
  ): Promise<Stored> => {
    const file = `${output.folder}/${table}.parquet`;
    bases[table] = digestOf([
      madeFrom,
      key && revision,
      from.map((name) => [name, contentOf(partsOf(earlier, name))]),
    ]);
    const old =
      last?.bases?.[table] === bases[table] &&
      [...last.parts, ...last.fills].find((stored) => stored.table === table);
    const path = store.path(file);
    if (old && (await store.areIntact([old], engine.context.digests))) {
      await copyFile(store.path(old.file), path, constants.COPYFILE_FICLONE);
      return { ...old, file };
    }
    const { db } = engine.context;
    const select = `SELECT *, NULL::VARCHAR AS _file, NULL::BIGINT AS _row FROM (${await sql()})`;
    const write = async (): Promise<Pick<Stored, "rows">> => {
      if (!key || !revision) return { rows: await writeStored(engine, file, select) };
      const { entries, ...stored } = await storeWithStableIds(engine, job, { table, key, select, file });
      output.newEntries = [...(output.newEntries ?? []), ...entries];
      return stored;
    };
    const written = await engine.heavy(() =>
      db.job(rowCount(from.flatMap((name) => partsOf(earlier, name))), write),
    );
    job.onProgress(++done / (tables.length + fills.length));
    return identified(engine, { table, file, ...written, columns }, true);
  };

  const deriveTable = async (table: (typeof tables)[number]): Promise<void> => {
    const columns = cdmTable(cdm, table).fields.map(({ name }) => name);
    const stored = await derive(table, derivations[table], columns);
    const ids = stored.rows > 0 ? { firstId: 1, lastId: stored.rows } : { firstId: null, lastId: null };
    output.parts[tables.indexOf(table)] = {
      ...ids,
      ...stored,
      columns,
      constants: {},
      ownIds: false,
    } satisfies Part;
  };
  const deriveFill = async ({ table, column }: Pick<Fill, "table" | "column">): Promise<Fill> => {
    const derivation = { from: [table], sql: async () => precedingVisits(rows, table, column) };
    return { ...(await derive(table, derivation, [`${table}_id`, column])), column };
  };
  await allEnded([
    ...fills.map(async (fill, position) => {
      output.fills[position] = await deriveFill(fill);
    }),
    ...tables.map(deriveTable),
  ]);

  const ledgers = output.parts.map(({ table, rows: count }) => {
    return {
      from: "the CDM",
      to: table,
      read: count,
      written: count,
      filtered: 0,
      rejected: 0,
      added: 0,
      cut: 0,
      raised: 0,
      missed: 0,
    };
  });
  return { ...output, madeFrom, consumed: consumedByPostAutomation(earlier), bases, ledgers };
}
