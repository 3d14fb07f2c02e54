import {
  type Diff,
  describeAltered,
  describeRenumberedPeople,
  type Example,
  type TableDiff,
} from "../../../shared/model/diff.ts";
import type { Outdated } from "../../../shared/model/lineage.ts";
import { percent } from "../../../shared/model/report.ts";
import type { Unmapped } from "../../../shared/model/unmapped.ts";
import { count, oneLine, paint, printable, table } from "./format.ts";

const shown = (value: string | null): string => (value === null ? "(empty)" : oneLine(value));

function exampleText({ kind, id, file, row, fields }: Example): string {
  const mark = { added: paint("green", "+"), removed: paint("red", "-"), changed: paint("yellow", "~") }[
    kind
  ];
  const origin = file === null ? [] : `${oneLine(file)} row ${row}`;
  const place = [id === null ? [] : `id ${id}`, origin].flat().join(", ");
  const values = fields.map(({ name, before, after }) =>
    kind === "changed" ? `${name} ${shown(before)} → ${shown(after)}` : `${name} ${shown(before ?? after)}`,
  );
  return `  ${mark} ${place && paint("dim", `${place}: `)}${values.join(", ")}`;
}

function detailText({ table: name, columns, examples }: TableDiff): string[] {
  if (columns.length + examples.length === 0) return [];
  const differing = columns.map((column) => `  ${column.name} differs in ${count(column.rows)} row(s)`);
  return ["", paint("bold", name), ...differing, ...examples.map(exampleText)];
}

export function diffText({
  runId,
  previousRunId,
  tables,
  renumbered,
  renumberedPeople,
  altered,
}: Diff): string {
  const against =
    previousRunId === null ? "an empty CDM: it was the first publish" : `the CDM of run ${previousRunId}`;
  const rows = tables.map(({ table: name, before, after, added, removed, changed }) => [
    name,
    ...[before, after, added, removed, changed].map(count),
  ]);
  return [
    `Run ${runId}, against ${against}.`,
    rows.length > 0
      ? table([["table", "before", "after", "added", "removed", "changed"], ...rows])
      : "No row changed.",
    ...(renumberedPeople > 0 ? ["", paint("yellow", describeRenumberedPeople(renumberedPeople))] : []),
    ...tables.flatMap(detailText),
    ...(renumbered.length > 0
      ? ["", `Only ids or the order of rows differ in ${renumbered.join(", ")}.`]
      : []),
    ...(altered.length > 0 ? ["", describeAltered(altered)] : []),
  ].join("\n");
}

export const outdatedText = ({ stepId, reasons }: Outdated): string =>
  printable(`${stepId} is stale: ${reasons.join("; ")}.`);

export function unmappedText({ totals, codes, coverage }: Unmapped): string {
  const domains = coverage.map(({ domain, rows, unmapped }) => [
    domain,
    count(rows),
    count(unmapped),
    percent(rows - unmapped, rows),
  ]);
  const ranked = codes.map(({ rows, leftOut, system, code, description, settled }) => [
    count(rows),
    count(leftOut),
    ...[system, code, `${description ?? ""}${settled ? " (settled as 0)" : ""}`].map(oneLine),
  ]);
  const more = totals.codes > codes.length ? `; these are the first ${codes.length}` : "";
  return [
    table([["domain", "rows", "unmapped", "mapped"], ...domains]),
    totals.codes === 0
      ? "Every code that a 'concept' looks up has one."
      : `${count(totals.codes)} unmapped code(s)${more}.`,
    ...(ranked.length > 0 ? [table([["rows", "left out", "system", "code", "description"], ...ranked])] : []),
  ].join("\n\n");
}
