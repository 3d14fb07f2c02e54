import { constants, copyFile } from "node:fs/promises";
import { cdmTable, withoutExtensions } from "../../../shared/model/cdm-definition.ts";
import { POST_AUTOMATION } from "../../../shared/model/project.ts";
import { allEnded } from "../../platform/concurrency.ts";
import { digestOf } from "../../platform/digest.ts";
import { rowsInAFile } from "../../platform/piece-size.ts";
import { literal } from "../../platform/sql.ts";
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
import {
  conditionEras,
  drugEras,
  latestStart,
  observationPeriods,
  precedingVisits,
  type Rows,
} from "../compiler/derived.ts";
import type { Engine } from "./engine.ts";
import { aggregatorInTasks } from "./partitioned/aggregate.ts";
import type { Partitions } from "./partitioned/partitions.ts";
import { personRanges } from "./partitioned/person-ranges.ts";
import { periodsUnderShift } from "./privacy/date-shift.ts";
import { beginOutput, type StepJob } from "./run-step.ts";
import { derivedFile, storeDerived } from "./store-derived.ts";
import { identified } from "./store-rows.ts";

/** Gives the query of what is derived from some people's rows, or everyone's. */
type Query = (rows: Rows) => string;

type Derivation = {
  from: string[];
  /** The fields by which a row keeps its id, when people have stable ids. A filled column has none. */
  key?: string[];
  /** It is derived in this process, however large it is. */
  whole?: boolean;
  query(tasks: Partitions | undefined): Promise<Query>;
};

/** The latest start of any event in some parts, as a constant. */
async function findLatestStart(
  engine: Engine,
  store: Store,
  tasks: Partitions,
  parts: Part[],
): Promise<string> {
  if (parts.length === 0) return "NULL::DATE";
  const cdm = withoutExtensions(engine.cdm);
  const relations = parts.map(
    (part) => `(${latestStart(cdmTable(cdm, part.table), () => store.rowsOf(part.table, [part]))})`,
  );
  const aggregate = aggregatorInTasks(engine.context, tasks, relations);
  const [found] = await aggregate<{ day: string | null }>({
    partial: (latest) => `FROM ${latest}`,
    final: (partials) => `SELECT max(latest)::VARCHAR AS day FROM ${partials}`,
  });
  return `${found?.day ? literal(found.day) : "NULL"}::DATE`;
}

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
      whole: !!engine.environment.privacy?.shiftDates,
      async query(tasks) {
        const events = eventTables.flatMap((table) => partsOf(earlier, table));
        const latest = tasks && (await findLatestStart(engine, store, tasks, events));
        return (some) =>
          periodsUnderShift(engine, earlier, some, (trueRows) =>
            observationPeriods(cdm, trueRows, eventTables, engine.environment.extractDate, latest),
          );
      },
    },
    condition_era: {
      from: ["condition_occurrence"],
      key: ["person_id", "condition_concept_id", "condition_era_start_date"],
      query: async () => conditionEras,
    },
    drug_era: {
      from: ["drug_exposure"],
      key: ["person_id", "drug_concept_id", "drug_era_start_date"],
      async query() {
        const vocabulary = await engine.vocabulary();
        return (some) => drugEras(some, vocabulary?.ingredients ?? null);
      },
    },
  };

  const bases: Record<string, string> = {};
  const revision = hasStableIds(earlier, "person") ? job.register.revision : null;
  const { partitions } = engine.options;
  let ranges: Promise<string[]> | undefined;
  /** The rows of each range of people. */
  const inRanges = async (tasks: Partitions): Promise<Rows[]> => {
    ranges ??= personRanges(engine.context, tasks, rows("person"));
    return (await ranges).map((range) => (table) => `(FROM ${rows(table)} WHERE ${range})`);
  };
  let done = 0;
  const derive = async (
    table: string,
    { from, key, whole, query }: Derivation,
    columns: string[],
  ): Promise<Stored[]> => {
    const { folder } = output;
    bases[table] = digestOf([
      madeFrom,
      key && revision,
      from.map((name) => [name, contentOf(partsOf(earlier, name))]),
    ]);
    const old =
      last?.bases?.[table] === bases[table]
        ? [...last.parts, ...last.fills].filter((stored) => stored.table === table)
        : [];
    if (old.length > 0 && (await store.areIntact(old, engine.context.digests))) {
      const copying = old.map(async (stored) => {
        const file = derivedFile(folder, table, stored.slice);
        await copyFile(store.path(stored.file), store.path(file), constants.COPYFILE_FICLONE);
        return { ...stored, file };
      });
      return allEnded(copying);
    }
    const size = rowCount(from.flatMap((name) => partsOf(earlier, name)));
    const tasks = whole || size <= rowsInAFile() ? undefined : partitions;
    const sql = await query(tasks);
    const selects = (tasks ? await inRanges(tasks) : [rows]).map(
      (some) => `SELECT *, NULL::VARCHAR AS _file, NULL::BIGINT AS _row FROM (${sql(some)})`,
    );
    const stableKey = revision ? key : undefined;
    const derived = { table, folder, selects, tasks, size, numbered: !!key, stableKey };
    const { files, entries } = await storeDerived(engine, job, derived);
    if (entries) output.newEntries = [...(output.newEntries ?? []), ...entries];
    job.onProgress(++done / (tables.length + fills.length));
    return allEnded(files.map((file) => identified(engine, { table, ...file, columns }, true)));
  };

  const deriveTable = async (table: (typeof tables)[number]): Promise<Part[]> => {
    const columns = cdmTable(cdm, table).fields.map(({ name }) => name);
    return (await derive(table, derivations[table], columns)).map((stored, slice, all) => {
      const before = rowCount(all.slice(0, slice));
      const [firstId, lastId] = stored.rows > 0 ? [before + 1, before + stored.rows] : [null, null];
      return { firstId, lastId, ...stored, columns, constants: {}, ownIds: false };
    });
  };
  const deriveFill = async ({ table, column }: Pick<Fill, "table" | "column">): Promise<Fill[]> => {
    const query = async () => (some: Rows) => precedingVisits(some, table, column);
    const files = await derive(table, { from: [table], query }, [`${table}_id`, column]);
    return files.map((stored) => ({ ...stored, column }));
  };
  const [filling, deriving] = [allEnded(fills.map(deriveFill)), allEnded(tables.map(deriveTable))];
  await allEnded<unknown>([filling, deriving]);
  output.fills = (await filling).flat();
  output.parts = (await deriving).flat();

  const ledgers = tables.map((table) => {
    const count = rowCount(partsOf([output], table));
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
