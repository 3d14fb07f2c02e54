import { failure, type Outcome, prepare, type Tally } from "./applicability.ts";
import { type Check, type Probe, value } from "./check.ts";
import { Lookups } from "./lookups.ts";
import type { CdmUnderCheck } from "./subject.ts";

type Pending = { check: Check; probe: Probe };
/** `writer` is a position among the table's writers. */
type Counts = { writer: number | null; violations: number; denominator: number };

const counted = (probe: Probe): string => probe.counted ?? "true";
export const violation = (probe: Probe): string => `(${counted(probe)}) AND (${probe.violates})`;

function tally(
  subject: CdmUnderCheck,
  table: string,
  total: Omit<Counts, "writer">,
  byWriter: Counts[],
): Tally {
  const writers = subject.published.writers(table);
  const steps = new Map<string, number>();
  for (const { writer, violations } of byWriter.toSorted((a, b) => (a.writer ?? 0) - (b.writer ?? 0))) {
    const step = writer === null ? undefined : writers[writer]?.step;
    if (step && violations > 0) steps.set(step, (steps.get(step) ?? 0) + violations);
  }
  return { violations: total.violations, denominator: total.denominator, steps: [...steps] };
}

/** Counts any number of probes of one table in a single scan. */
async function countRows(
  subject: CdmUnderCheck,
  lookups: Lookups,
  probes: [Probe, ...Probe[]],
): Promise<Tally[]> {
  const [{ table, only }] = probes;
  const conditions = [...new Set(probes.flatMap((probe) => [counted(probe), violation(probe)]))];
  const groups = await subject.context.db.all<{
    writer: number | null;
    part: number | null;
    counts: (number | null)[];
  }>(`
    SELECT ${await subject.writerOf(table)} AS writer, ${only ? value(only.field) : "NULL"} AS part,
      [${conditions.map((condition) => `count_if(${condition})`)}]::BIGINT[] AS counts
    FROM ${await lookups.from(
      table,
      probes.flatMap((probe) => probe.joins ?? []),
    )}
    ${only ? `WHERE ${value(only.field)} IN (${probes.map((probe) => probe.only?.value)})` : ""}
    GROUP BY ALL`);
  return probes.map((probe) => {
    const byWriter = groups
      .filter(({ part }) => !probe.only || part === probe.only.value)
      .map(({ writer, counts }) => ({
        writer,
        violations: counts[conditions.indexOf(violation(probe))] ?? 0,
        denominator: counts[conditions.indexOf(counted(probe))] ?? 0,
      }));
    const sum = (key: "violations" | "denominator"): number =>
      byWriter.reduce((all, each) => all + each[key], 0);
    return tally(
      subject,
      table,
      { violations: sum("violations"), denominator: sum("denominator") },
      byWriter,
    );
  });
}

/** A value that two steps wrote counts for each of them, and once in the total. Empty is a value too. */
async function countValues(
  subject: CdmUnderCheck,
  lookups: Lookups,
  probe: Probe,
  field: string,
): Promise<Tally> {
  const rows = await subject.context.db.all<Counts & { total: number }>(`
    SELECT writer, total, count(*) AS denominator, count(*) FILTER (violates) AS violations
    FROM (
      SELECT writer, grouping(writer) AS total, bool_or(violates) AS violates
      FROM (
        SELECT DISTINCT ${await subject.writerOf(probe.table)} AS writer, ${value(field)} AS value, ${probe.violates} AS violates
        FROM ${await lookups.from(probe.table, probe.joins ?? [])} WHERE ${counted(probe)})
      GROUP BY value, ROLLUP (writer))
    GROUP BY ALL`);
  const total = rows.find((row) => row.total) ?? { violations: 0, denominator: 0 };
  return tally(
    subject,
    probe.table,
    total,
    rows.filter((row) => !row.total),
  );
}

/** Works out the checks' outcomes. One that cannot run gets an error, and holds up no other. */
export async function count(subject: CdmUnderCheck, checks: Check[]): Promise<Map<Check, Outcome>> {
  const outcomes = new Map<Check, Outcome>();
  const attempt = (affected: Check[], work: () => Promise<void>): Promise<void> =>
    work().catch((error) => {
      subject.context.db.signal?.throwIfAborted();
      for (const check of affected) outcomes.set(check, failure(error));
    });

  const pending = new Map<Check, Pending & Partial<Tally>>();
  await Promise.all(
    checks.map((check) =>
      attempt([check], async () => {
        const prepared = await prepare(subject, check);
        if ("probe" in prepared) pending.set(check, { check, ...prepared });
        else outcomes.set(check, prepared);
      }),
    ),
  );

  const lookups = new Lookups(
    subject,
    [...pending.values()].map(({ probe }) => probe),
  );
  await Promise.all(
    [...pending.values()].map(({ check, probe }) =>
      attempt([check], async () => {
        await Promise.all((probe.joins ?? []).map(({ lookup }) => lookups.build(lookup)));
      }),
    ),
  );

  const scans = Map.groupBy(
    [...pending.values()].filter(({ check }) => !outcomes.has(check)),
    ({ probe }) => (probe.distinct ? probe : `${probe.table} ${probe.only?.field}`),
  );
  await Promise.all(
    [...scans.values()].map((scan) =>
      attempt(
        scan.map(({ check }) => check),
        async () => {
          const probes = scan.map(({ probe }) => probe) as [Probe, ...Probe[]];
          const [first] = probes;
          const tallies = first.distinct
            ? [await countValues(subject, lookups, first, first.distinct)]
            : await countRows(subject, lookups, probes);
          for (const [index, { check, remark, whyMeaningless }] of scan.entries()) {
            outcomes.set(check, { ...(tallies[index] as Tally), remark, whyMeaningless });
          }
        },
      ),
    ),
  );
  return outcomes;
}
