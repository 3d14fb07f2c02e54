import { createElement as h, type ReactNode } from "react";
import { flowChart } from "../../../shared/charts/flow.ts";
import { agesChart, conceptsChart, coverageChart, yearsChart } from "../../../shared/charts/pictures.ts";
import { formatCount, plural } from "../../../shared/format.ts";
import type { CdmDefinition } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import {
  byUrgency,
  CHECK_STATUSES,
  CHECK_TYPES,
  type CheckResult,
  countByStatus,
  isBlocking,
  needsAttention,
  placeOf,
  SEVERITIES,
} from "../../../shared/model/check.ts";
import { describeOutcome, type FileFlow, type Flow, type Outcome } from "../../../shared/model/lineage.ts";
import type { Project, Selection } from "../../../shared/model/project.ts";
import type { Pictures } from "../../../shared/model/report.ts";
import type { Unmapped } from "../../../shared/model/unmapped.ts";
import { splitKey } from "../../state/store/consumed.ts";
import type { StepOutput } from "../../state/store/output.ts";
import { card, code, facts, grid, inline, note, table } from "./html.ts";
import type { MappingWording } from "./mapping-wording.ts";
import { HIDDEN, type Redactor } from "./redaction.ts";
import type { SmallCells } from "./small-cells.ts";

/** Every count in the report goes through `smallCells`, and all of the project's own text through `redactor`. */
export type Masking = { smallCells: SmallCells; redactor: Redactor; described: boolean };

export function picturesSection(
  { ages, years, concepts, coverage }: Pictures,
  { smallCells }: Masking,
): ReactNode[] {
  const common = <Cell extends { rows: number; people: number }>(cells: Cell[]) =>
    cells
      .filter(({ people }) => smallCells.allows(people))
      .map((cell) => ({ ...cell, rows: smallCells.count(cell.rows), people: smallCells.count(cell.people) }));
  const people = ages.map((cell) => ({ ...cell, people: smallCells.count(cell.people) }));
  const shares = coverage.map((each) => ({
    ...each,
    rows: smallCells.count(each.rows),
    unmapped: smallCells.count(each.unmapped),
  }));
  const [shownYears, domains] = [common(years), Map.groupBy(common(concepts), ({ domain }) => domain)];
  const nothing = note("Too few people for there to be anything to show.");
  return [
    grid([
      card(
        "People by age and sex",
        note("Age at the end of observation."),
        agesChart(people, smallCells.text),
      ),
      card("Mapping coverage", note("Rows that have a concept."), coverageChart(shares, smallCells.text)),
    ]),
    card("Records over time", shownYears.length > 0 ? yearsChart(shownYears, smallCells.text) : nothing),
    grid(
      [...domains].map(([domain, top]) =>
        card(`Top concepts: ${domain}`, conceptsChart(top, smallCells.text)),
      ),
    ),
  ];
}

const STATUS_WORDS = {
  failed: "Failed",
  error: "Could not run",
  passed: "Passed",
  not_applicable: "Not applicable",
};

/** A check's `reason` is left out: it can quote a damaged file. */
export function checksSection(checks: CheckResult[], { smallCells }: Masking): ReactNode[] {
  const summary = SEVERITIES.map((severity) => {
    const counts = countByStatus(checks.filter((check) => check.severity === severity));
    return [severity, ...CHECK_STATUSES.map((status) => formatCount(counts[status]))];
  });
  const found = ({ name, violations, denominator }: CheckResult): string => {
    const { unit } = CHECK_TYPES[name];
    if (violations === null) return STATUS_WORDS.error;
    return unit === "tables" || unit === "columns"
      ? "missing"
      : `${smallCells.show(violations)} of ${smallCells.show(denominator ?? 0)} ${unit}`;
  };
  const failures = checks
    .filter(needsAttention)
    .sort(byUrgency)
    .map((check) => [
      check.severity,
      check.name,
      inline(code(placeOf(check)), h("br"), check.description),
      found(check),
    ]);
  const blocking = checks.filter(isBlocking).length;
  return [
    note("The check types of OHDSI's DataQualityDashboard, run on the published tables."),
    card(
      blocking > 0
        ? `${plural(blocking, "fatal check")} failed or could not run`
        : "Every fatal check that applies passed",
      table(["Severity", ...CHECK_STATUSES.map((status) => `#${STATUS_WORDS[status]}`)], summary),
    ),
    failures.length > 0 &&
      card("What needs attention", table(["Severity", "Check", "What was found", "#Violations"], failures)),
  ];
}

/** A source's files are shown as one: an export may have a file for each patient, named after them. */
function sourceCard(source: string, files: FileFlow[], { smallCells, redactor }: Masking): ReactNode {
  const name = redactor.prose(source);
  if (files.some(({ read }) => read === null))
    return card(name, note("It has changed since it was published from."));
  const groups = Map.groupBy(
    files.flatMap(({ outcomes }) => outcomes),
    describeOutcome,
  ).values();
  const total = (outcomes: Outcome[]): number | null =>
    smallCells.count(outcomes.reduce((sum, { rows }) => sum + rows, 0));
  const branches = [...groups].map((group) => ({ ...(group[0] as Outcome), rows: total(group) }));
  const unread = [...new Set(files.flatMap(({ unreadColumns }) => unreadColumns))];
  return card(
    name,
    branches.length > 0
      ? flowChart(name, total(files.flatMap(({ outcomes }) => outcomes)), branches, smallCells.text)
      : note("No rows."),
    unread.length > 0 && note(`Columns that no step reads: ${redactor.prose(unread.join(", "))}.`),
  );
}

const LEDGER = ["read", "written", "filtered", "rejected", "excluded", "added", "cut", "raised"] as const;

/** Only a plain name at the top of the folder is likely to be a table's rather than a patient's. */
const PLAIN_FILE = /^[a-z_]+(\.[a-z]+)+$/i;

export function ledgerSection(
  { files, unreadFiles }: Omit<Flow, "runId">,
  outputs: StepOutput[],
  masking: Masking,
): ReactNode[] {
  const { smallCells, redactor, described } = masking;
  const excludes = outputs.some(({ madeFrom }) => madeFrom.exclude);
  const counts = LEDGER.filter((count) => excludes || count !== "excluded");
  const rows = outputs.flatMap(({ shape, ledgers }) =>
    ledgers.map((ledger) => [
      redactor.prose(shape.id),
      redactor.prose(ledger.from),
      ledger.to,
      ...counts.map((count) => smallCells.show(ledger[count] ?? 0)),
    ]),
  );
  const sources = Map.groupBy(
    files.filter(({ source }) => source),
    ({ source }) => source ?? "",
  );
  const named = unreadFiles.filter(
    (file) => smallCells.smallest === null || (described && PLAIN_FILE.test(file)),
  );
  const unread = [
    ...named.map(redactor.prose),
    ...(named.length < unreadFiles.length ? ["some not named here"] : []),
  ];
  return [
    card(
      "Each map",
      note(
        `Read = written + filtered + rejected${excludes ? " + excluded" : ""}. Maps that share a view each count its rows, and filter the others' share.`,
      ),
      table(
        ["Step", "From", "To", ...counts.map((count) => `#${count[0]?.toUpperCase()}${count.slice(1)}`)],
        rows,
      ),
    ),
    ...[...sources].map(([source, own]) => sourceCard(source, own, masking)),
    unread.length > 0 && card("Files that no step reads", note(`${unread.join(", ")}.`)),
  ];
}

export function unmappedSection(
  unmapped: Omit<Unmapped, "coverage" | "outdated"> | null,
  { smallCells }: Masking,
): ReactNode[] {
  if (!unmapped)
    return [
      note("The list could not be made from the project as it now stands. 'warren unmapped' says why."),
    ];
  const { totals, codes } = unmapped;
  if (totals.codes === 0) return [note("Every code that the mappings look up has a concept.")];
  const rows = codes.map((each) => [
    each.system,
    code(each.code),
    smallCells.allows(each.describedPeople) ? each.description : each.description && HIDDEN,
    smallCells.show(each.rows),
    smallCells.show(each.leftOut),
  ]);
  const rest = codes.length < totals.codes ? " Rare codes are not listed." : "";
  return [
    note(
      `Codes with no concept: ${smallCells.show(totals.codes)}. Rows written without one: ${smallCells.show(totals.rows)}. Rows left out: ${smallCells.show(totals.leftOut)}. A row counts once for each such code that it holds.${rest}`,
    ),
    rows.length > 0 &&
      card("The commonest", table(["System", "Code", "Description", "#Rows", "#Left out"], rows)),
  ];
}

export function mappingsSection(
  { steps, views }: Pick<Project, "steps" | "views">,
  cdm: CdmDefinition,
  wording: MappingWording,
): ReactNode[] {
  const selectionBlock = (selection: Selection, target: string, fields: string[] = []): ReactNode[] => [
    h("h4", null, `${wording.input(selection.input)} → ${target}`),
    wording.paragraph(selection.note),
    wording.rows(selection),
    table(
      ["Field", "Value"],
      selection.columns
        .toSorted((a, b) => fields.indexOf(a.name) - fields.indexOf(b.name) || a.at.line - b.at.line)
        .map((column) => [
          code(column.name),
          h("div", null, wording.column(column, selection), wording.paragraph(column.note)),
        ]),
    ),
  ];
  const named = wording.namedExpressions([steps, views]);
  const fieldsOf = (name: string): string[] => cdmTable(cdm, name).fields.map((field) => field.name);
  return [
    ...steps.map(({ id, description, maps, broken }) =>
      card(
        `Step ${wording.name(id)}`,
        broken ? note("Its file cannot be read.") : wording.paragraph(description),
        ...maps.flatMap((map) => selectionBlock(map, map.table, fieldsOf(map.table))),
      ),
    ),
    ...views.map((view) =>
      card(
        `View ${wording.name(view.id)}`,
        wording.paragraph(view.description),
        wording.query(view),
        ...view.parts.flatMap((part) => selectionBlock(part, wording.name(part.sqlInput?.name ?? view.id))),
      ),
    ),
    named.length > 0 && card("Named expressions", facts(named)),
  ];
}

const INPUT_KINDS: Record<string, string> = {
  source: "Source",
  code_map: "Code map",
  vocabulary: "Vocabulary",
};

/** An input has two lines when steps were run on different versions of it. */
export function versionsSection(outputs: StepOutput[], { redactor }: Masking): ReactNode[] {
  const uses = outputs.flatMap(({ madeFrom, runId }) =>
    Object.entries(madeFrom).map(([key, digest]) => ({ key, digest, runId })),
  );
  const rows = [...Map.groupBy(uses, ({ key, digest }) => `${key}\0${digest}`)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([, same]) => {
      const [{ key, digest }] = same as [(typeof uses)[number]];
      const [kind, name] = splitKey(key);
      const runs = [...new Set(same.map(({ runId }) => runId))].sort((a, b) => a - b);
      return INPUT_KINDS[kind]
        ? [[INPUT_KINDS[kind], redactor.prose(name), code(digest.slice(0, 16)), runs.join(", ")]]
        : [];
    });
  return [
    note("Equal fingerprints mean equal contents."),
    card("What the CDM was made from", table(["Kind", "Name", "Fingerprint", "Read in run"], rows)),
  ];
}
