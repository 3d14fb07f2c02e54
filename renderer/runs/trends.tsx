import type { ReactElement } from "react";
import { bar, colour, lengthOf, mostOf } from "../../shared/charts/marks.ts";
import { percent } from "../../shared/model/report.ts";
import type { Totals } from "../../shared/model/run.ts";
import { useQuery } from "../client/use-query.ts";
import { formatCount, plural } from "../ui/format.ts";
import { Card } from "../ui/layout.tsx";
import { Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";

const PUBLISHES_SHOWN = 36;
const [WIDTH, HEIGHT] = [360, 24];

type Publish = { id: number; totals: Totals };
/** One figure at each publish, oldest first. It is null where a domain had no rows. */
type Series = { name: string; values: (number | null)[] };
type Measure = { most?: number; fill: string; text(value: number): string; change(by: number): string };

const signed = (by: number, text: string): string => `${by > 0 ? "+" : "−"}${text}`;
const ROWS: Measure = {
  fill: colour(0),
  text: formatCount,
  change: (by) => signed(by, formatCount(Math.abs(by))),
};
const COVERAGE: Measure = {
  most: 1,
  fill: colour(1),
  text: (share) => percent(share, 1),
  change: (by) => signed(by, `${Math.abs(by * 100).toFixed(1)} points`),
};

function rowSeries(publishes: Publish[]): Series[] {
  const tables = new Set(publishes.flatMap(({ totals }) => Object.keys(totals.rows)));
  return [...tables]
    .sort()
    .map((name) => ({ name, values: publishes.map(({ totals }) => totals.rows[name] ?? 0) }))
    .filter(({ values }) => values.some(Boolean));
}

function coverageSeries(publishes: Publish[]): Series[] {
  const domains = new Set(publishes.flatMap(({ totals }) => totals.coverage.map(({ domain }) => domain)));
  return [...domains].map((name) => ({
    name,
    values: publishes.map(({ totals }) => {
      const counts = totals.coverage.find(({ domain }) => domain === name);
      return counts ? 1 - counts.unmapped / counts.rows : null;
    }),
  }));
}

function columnsFor(header: string, publishes: Publish[], measure: Measure): Column<Series>[] {
  const text = (value: number | null = null): string => (value === null ? "no rows" : measure.text(value));
  const step = Math.min(24, WIDTH / publishes.length);
  function chart({ name, values }: Series): ReactElement {
    const tips = publishes.map(({ id }, position) => `Run ${id}: ${text(values[position])}`);
    const most = measure.most ?? mostOf(values);
    return (
      <svg
        className="trend"
        role="img"
        aria-label={`${name}. ${tips.join("; ")}`}
        width={step * values.length}
        height={HEIGHT}
      >
        {publishes.map(({ id }, position) => {
          const [x, width, height] = [
            position * step,
            step * 0.8,
            lengthOf(values[position] ?? null, most, HEIGHT),
          ];
          return (
            <g key={id}>
              {bar({ x, y: 0, width, height: HEIGHT }, "var(--surface-sunken)", tips[position])}
              {bar({ x, y: HEIGHT - height, width, height }, measure.fill, tips[position])}
            </g>
          );
        })}
      </svg>
    );
  }
  function change({ values }: Series): string | null {
    const [before = null, now = null] = values.slice(-2);
    return before === null || now === null || before === now ? null : measure.change(now - before);
  }
  return [
    { header, cell: ({ name }) => name },
    { header: `Runs ${publishes[0]?.id} to ${publishes.at(-1)?.id}`, cell: chart },
    { header: "This run", numeric: true, cell: ({ values }) => text(values.at(-1)) },
    { header: "Change", numeric: true, cell: change },
  ];
}

/** Each table's rows and each domain's mapping coverage, over the publishes up to one run. */
export function Trends({ runId }: { runId: number }): ReactElement {
  const query = useQuery("listRuns", { before: runId + 1, limit: 200 });
  return (
    <Loaded query={query}>
      {(runs) => {
        const publishes = runs
          .flatMap(({ id, totals }) => (totals ? { id, totals } : []))
          .slice(0, PUBLISHES_SHOWN)
          .reverse();
        const span = `The last ${plural(publishes.length, "publish", "publishes")}, oldest first.`;
        return (
          publishes.length > 1 && (
            <div className="trends">
              <Card title="Rows over the runs" description={`${span} Each table has its own scale.`}>
                <Table
                  label="Rows over the runs"
                  columns={columnsFor("Table", publishes, ROWS)}
                  rows={rowSeries(publishes)}
                />
              </Card>
              <Card
                title="Mapping coverage over the runs"
                description="The share of rows that have a concept."
              >
                <Table
                  label="Mapping coverage over the runs"
                  columns={columnsFor("Domain", publishes, COVERAGE)}
                  rows={coverageSeries(publishes)}
                />
              </Card>
            </div>
          )
        );
      }}
    </Loaded>
  );
}
