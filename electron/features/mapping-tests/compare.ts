// Sets what a test expects against what its maps wrote and rejected.
import { plural } from "../../../shared/format.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type { TestFailure } from "../../../shared/model/mapping-test.ts";
import type { TableMap } from "../../../shared/model/project.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { describeValue, type Reject, toleratedRows } from "../../engine/executor/rejects.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { indexesOf, partsOf, type StepOutput } from "../../state/store/output.ts";
import { canonical, pairUp } from "./match-rows.ts";
import type { ExpectedRow, IdOfKey, MappingTest } from "./read-tests.ts";

type Row = Record<string, string | null>;
/** `label` is how the value is shown. A key with no id has no `value`, and so matches nothing. */
type Cell = { name: string; value: string | null | undefined; label: string };

const SHOWN = 5;

const show = (value: string | null | undefined): string =>
  value == null ? "empty" : /^[\d.: -]+$/.test(value) ? value : `'${value}'`;

async function idOf({ store, context }: Engine, outputs: StepOutput[], { table, key }: IdOfKey) {
  const index = store.index(indexesOf(outputs, table));
  const [found] = await context.db.all<{ id: string }>(
    `SELECT id::VARCHAR AS id FROM ${index} WHERE key = ${literal(key)}`,
  );
  const label = found
    ? `${found.id} (${table} '${key}')`
    : `the id of ${table} '${key}', but no map stored that key`;
  return { value: found?.id, label };
}

const cellsOf = (engine: Engine, outputs: StepOutput[], { cells }: ExpectedRow): Promise<Cell[]> =>
  Promise.all(
    cells.map(async ({ field: { name }, value }) => ({
      name,
      ...(value && typeof value === "object"
        ? await idOf(engine, outputs, value)
        : { value, label: show(value) }),
    })),
  );

async function writtenRows(engine: Engine, outputs: StepOutput[], table: string): Promise<Row[]> {
  if (partsOf(outputs, table).length === 0) return [];
  const { fields } = cdmTable(engine.cdm, table);
  const texts = fields.map(({ name }) => `${identifier(name)}::VARCHAR AS ${identifier(name)}`);
  const rows = await engine.context.db.all<Row>(
    `SELECT ${texts} FROM (${engine.store.tableQuery(outputs, table)})`,
  );
  return rows.map((row) =>
    Object.fromEntries(
      fields.map((field) => {
        const text = row[field.name];
        return [field.name, text ? (canonical(field, text) ?? text) : null];
      }),
    ),
  );
}

function listRows(rows: Row[]): string[] {
  const lines = rows.slice(0, SHOWN).map((row) =>
    Object.entries(row)
      .flatMap(([name, value]) => (value === null ? [] : `${name}: ${show(value)}`))
      .join(", "),
  );
  return rows.length > SHOWN ? [...lines, `and ${rows.length - SHOWN} more`] : lines;
}

export async function compareTable(
  engine: Engine,
  outputs: StepOutput[],
  { table, at, rows }: MappingTest["expected"][number],
  exact: boolean,
): Promise<TestFailure[]> {
  const written = await writtenRows(engine, outputs, table);
  const expected = await Promise.all(
    rows.map(async (row) => ({ at: row.at, cells: await cellsOf(engine, outputs, row) })),
  );
  const differing = (cells: Cell[], row: Row): Cell[] =>
    cells.filter(({ name, value }) => row[name] !== value);
  const { missing, extra } = pairUp(
    expected,
    written,
    ({ cells }, row) => differing(cells, row).length === 0,
  );

  const failures = missing.map(({ at, cells }): TestFailure => {
    const [nearest] = extra.toSorted((a, b) => differing(cells, a).length - differing(cells, b).length);
    if (nearest) {
      const details = differing(cells, nearest).map(
        ({ name, label }) => `${name}: expected ${label}, written ${show(nearest[name])}`,
      );
      return { at, message: `No row of ${table} matches. The nearest differs in:`, details };
    }
    const message =
      written.length === 0
        ? `${table} has no rows. Expected:`
        : `${table} has only ${plural(written.length, "row")}, and none is left for:`;
    return { at, message, details: cells.map(({ name, label }) => `${name}: ${label}`) };
  });
  if (failures.length > 0 || extra.length === 0 || (rows.length > 0 && !exact)) return failures;
  return [
    {
      at,
      message: `${table} has ${plural(extra.length, "row")} that the test does not expect:`,
      details: listRows(extra),
    },
  ];
}

type PlacedReject = Reject & { _rejected_file: string; _rejected_row: number | null };

const describe = (reject: PlacedReject): string =>
  `${reject._rejected_file} row ${reject._rejected_row ?? reject.line}${reject.column ? `, column ${reject.column}` : ""}: ${describeValue(reject)}`;

const isMeant = (
  { from, row, column, reason = "" }: NonNullable<MappingTest["rejects"]>[number],
  reject: PlacedReject,
): boolean =>
  from === reject._rejected_file &&
  (!row || row === (reject._rejected_row ?? reject.line)) &&
  (!column || column.name === reject.column?.toLowerCase()) &&
  describeValue(reject).toLowerCase().includes(reason.toLowerCase());

/** Rejections that the test does not list are held to their map's `tolerate`, as in a run. */
export async function compareRejects(
  { store, context }: Engine,
  ran: { map: TableMap; output: StepOutput }[],
  { rejects: listed, at }: MappingTest,
): Promise<TestFailure[]> {
  const failures: TestFailure[] = [];
  const all: PlacedReject[] = [];
  for (const { map, output } of ran) {
    const sql = store.rejects(output.rejects);
    const rejects = sql ? await context.db.all<PlacedReject>(`FROM ${sql}`) : [];
    all.push(...rejects);
    const unlisted = rejects.filter((reject) => !listed?.some((expected) => isMeant(expected, reject)));
    if (unlisted.length <= (listed?.length === 0 ? 0 : toleratedRows(map, output.ledgers[0]?.read ?? 0)))
      continue;
    const message = `The map to ${map.table} (${map.at.file}:${map.at.line}) rejected ${plural(unlisted.length, "row")} that the test does not list under 'rejects':`;
    failures.push({ at, message, details: unlisted.slice(0, SHOWN).map(describe) });
  }
  // Two maps may reject one row for one reason.
  const different = [...new Map(all.map((reject) => [describe(reject), reject])).values()];
  for (const expected of pairUp(listed ?? [], different, isMeant).missing) {
    const others = all.length > 0 ? " These rows were:" : "";
    const which = all.some((reject) => isMeant(expected, reject)) ? "further" : "such";
    const message = `No ${which} row of ${expected.from} was rejected.${others}`;
    failures.push({ at: expected.at, message, details: different.map(describe).slice(0, SHOWN) });
  }
  return failures;
}
