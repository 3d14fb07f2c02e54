import type { ReactElement } from "react";
import { type Pictures, percent, SEXES, SMALLEST_CELL } from "../model/report.ts";
import type { Coverage } from "../model/unmapped.ts";
import { bar, type CountText, canvas, clipped, colour, label, lengthOf, MUTED, mostOf } from "./marks.ts";

type Shown = Pictures<number | null>;

const WIDTH = 560;
const ROW = 22;

const bandOf = (from: number | null): string => {
  if (from === null) return "No age";
  return from === 90 ? "90+" : `${from}–${from + 9}`;
};

/** A panel of bars for each sex, on one scale, the oldest at the top. */
export function agesChart(ages: Shown["ages"], text: CountText): ReactElement {
  const bands = [
    90,
    80,
    70,
    60,
    50,
    40,
    30,
    20,
    10,
    0,
    ...(ages.some(({ from }) => from === null) ? [null] : []),
  ];
  const sexes = SEXES.filter((sex) => ages.some((cell) => cell.sex === sex));
  const most = mostOf(ages.map(({ people }) => people));
  const [left, top] = [58, 24];
  const panel = (WIDTH - left) / Math.max(1, sexes.length);
  const marks = bands.map((from, row) => label(left - 10, top + row * ROW + 8, bandOf(from), "end", MUTED));
  const words: string[] = [];
  for (const [position, sex] of sexes.entries()) {
    const x = left + position * panel;
    marks.push(label(x, 9, sex, "start", { fontWeight: 600 }));
    marks.push(bar({ x: x - 1, y: top - 3, width: 1, height: bands.length * ROW }, "var(--border)"));
    for (const { from, people } of ages.filter((cell) => cell.sex === sex)) {
      const [y, width] = [top + bands.indexOf(from) * ROW, lengthOf(people, most, panel - 66)];
      words.push(`${sex}, ${bandOf(from)}: ${text(people)}`);
      marks.push(bar({ x, y, width, height: 16 }, colour([0, 1, 5][SEXES.indexOf(sex)] ?? 0), words.at(-1)));
      marks.push(label(x + width + 5, y + 8, text(people), "start", MUTED));
    }
  }
  return canvas(`People by age and sex. ${words.join("; ")}`, WIDTH, top + bands.length * ROW, marks);
}

/** So that a placeholder such as 9999 cannot squeeze the real years to nothing. */
const MOST_YEARS = 130;

function busiestSpan(years: Shown["years"]): [first: number, last: number] {
  const all = years.map(({ year }) => year);
  const busiest = years.reduce((best, cell) => ((cell.rows ?? 0) > (best.rows ?? 0) ? cell : best)).year;
  const last = Math.max(...all.filter((year) => year <= busiest + MOST_YEARS / 2));
  return [Math.min(...all.filter((year) => year > last - MOST_YEARS)), last];
}

/** A strip of yearly bars for each domain, each on its own scale. There must be some years. */
export function yearsChart(years: Shown["years"], text: CountText): ReactElement {
  const [first, last] = busiestSpan(years);
  const [width, left, strip] = [WIDTH * 2, 130, 54];
  const step = Math.min(40, (width - left - 16) / (last - first + 1));
  const domains = [...Map.groupBy(years, ({ domain }) => domain)];
  const marks = domains.flatMap(([domain, cells], position) => {
    const inside = cells.filter(({ year }) => year >= first && year <= last);
    const [floor, most] = [(position + 1) * strip - 4, mostOf(inside.map(({ rows }) => rows))];
    return [
      label(0, floor - 28, domain, "start", { fontWeight: 600 }),
      label(0, floor - 12, inside.length > 0 ? `up to ${text(most)}` : "", "start", MUTED),
      bar({ x: left, y: floor, width: step * (last - first + 1), height: 1 }, "var(--border)"),
      ...inside.map(({ year, rows }) => {
        const height = lengthOf(rows, most, strip - 12);
        const box = { x: left + (year - first) * step, y: floor - height, width: step * 0.85, height };
        return bar(box, colour(position), `${domain}, ${year}: ${text(rows)}`);
      }),
    ];
  });
  const bottom = domains.length * strip + 8;
  const every = [1, 2, 5].find((count) => count * step >= 40) ?? 10;
  for (let year = Math.ceil(first / every) * every; year <= last; year += every)
    marks.push(label(left + (year - first + 0.42) * step, bottom, String(year), "middle", MUTED));
  const outside = years.filter(({ year }) => year < first || year > last);
  const outOfRange = outside.reduce((sum, { rows }) => sum + (rows ?? 0), 0);
  if (outOfRange > 0)
    marks.push(label(left, bottom + 20, `Dated outside these years: ${text(outOfRange)}`, "start", MUTED));
  const summary = `Records in each year from ${first} to ${last}, for ${domains.map(([domain]) => domain).join(", ")}`;
  return canvas(summary, width, bottom + (outOfRange > 0 ? 30 : 10), marks);
}

export function conceptsChart(concepts: Shown["concepts"], text: CountText): ReactElement {
  const [left, most] = [310, mostOf(concepts.map(({ rows }) => rows))];
  const words = concepts.map(
    ({ id, name, rows, people }) =>
      `${name ?? "Concept"} (${id}): rows ${text(rows)}, people ${text(people)}`,
  );
  const marks = concepts.flatMap(({ id, name, rows }, row) => {
    const [y, width] = [row * ROW + 3, lengthOf(rows, most, WIDTH - left - 70)];
    return [
      label(left - 8, y + 8, clipped(name ?? `Concept ${id}`, 44), "end"),
      bar({ x: left, y, width, height: 16 }, colour(0)),
      label(left + width + 5, y + 8, text(rows), "start", MUTED),
      bar({ x: 0, y, width: WIDTH, height: 16 }, "transparent", words[row]),
    ];
  });
  return canvas(`Top concepts. ${words.join("; ")}`, WIDTH, concepts.length * ROW, marks);
}

/** The share of each domain's rows that have a concept. */
export function coverageChart(coverage: Coverage<number | null>[], text: CountText): ReactElement {
  const [left, room] = [140, 140];
  const words: string[] = [];
  const marks = coverage.flatMap(({ domain, rows, unmapped }, row) => {
    const y = row * ROW + 3;
    // A masked count is a small one, and an empty bar would say the opposite.
    const mapped = rows === null ? null : rows - (unmapped ?? SMALLEST_CELL / 2);
    const rest = unmapped === 0 ? `all of ${text(rows)}` : `${text(unmapped)} of ${text(rows)} unmapped`;
    const share = mapped === null || rows === null || unmapped === null ? "" : percent(mapped, rows);
    words.push(`${domain}: ${share && `${share} mapped, `}${rest}`);
    return [
      label(left - 8, y + 8, domain, "end"),
      bar({ x: left, y, width: room, height: 16 }, mapped === null ? "var(--border)" : colour(2), words[row]),
      bar({ x: left, y, width: lengthOf(mapped, rows || 1, room), height: 16 }, colour(1), words[row]),
      label(left + room + 52, y + 8, share, "end", { fontWeight: 600 }),
      label(left + room + 60, y + 8, rest, "start", MUTED),
    ];
  });
  return canvas(`Mapping coverage. ${words.join("; ")}`, WIDTH, coverage.length * ROW, marks);
}
