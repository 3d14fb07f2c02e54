// The ETL specification that OHDSI studies ask for. It is made from the project's files, and reads no data.

import { createElement as h, type ReactElement, type ReactNode } from "react";
import manifest from "../../../package.json" with { type: "json" };
import { BY_DOMAIN, columnsByField, tablesOf } from "../../../shared/model/by-domain.ts";
import type { CdmField } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type { FieldGuide, TableGuide } from "../../../shared/model/design.ts";
import { treatmentOf } from "../../../shared/model/privacy.ts";
import type { Column, Selection, SourceDeclaration, TableMap } from "../../../shared/model/project.ts";
import { CDM_PREFIX } from "../../../shared/model/project.ts";
import type { Parser } from "../../engine/executor/parser.ts";
import { expressionsIn } from "../../inputs/project/meaning.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { FILLED_COLUMNS } from "../../state/store/consumed.ts";
import { cdmGuide } from "../design/guide.ts";
import { ColumnSources } from "../lineage/column-sources.ts";
import { DERIVATIONS, PRECEDING_RULE } from "./derived-wording.ts";
import { card, code, facts, inline, listed, note, table, warning } from "./html.ts";
import { MappingWording } from "./mapping-wording.ts";
import { page } from "./page.ts";
import { policyCard, TREATMENTS } from "./privacy-wording.ts";

type Describing = {
  wording: MappingWording;
  sources: ColumnSources;
  /** What the privacy policy does to a field, if anything. */
  treatment(table: string, field: string): string | null;
};
type Writer = { step: string; map: TableMap; table: string };

const HEADERS = ["Field", "Source", "Rule", "Note"];

const WHEN_UNMAPPED: Record<FieldGuide["unmapped"], string> = {
  numbered: "Numbered by Warren, in source order",
  zero: "0, No matching concept",
  error: "Required, and not mapped yet",
  empty: "Left empty",
};

const STABLE_RULE = "Numbered by Warren; a key keeps its id in every later run";

function columnRow(
  column: Column,
  selection: Selection,
  { wording, sources }: Describing,
  field = column.name,
  treatment: string | null = null,
): ReactNode[] {
  const bySource = [...Map.groupBy(sources.of(selection, column), ({ source }) => source)];
  const origins = bySource.map(([source, own]) =>
    inline(`${source}: `, code(own.map((one) => one.column).join(", "))),
  );
  const rule = wording.column(column, selection);
  return [code(field), listed(origins, "; "), treatment ? inline(rule, `. ${treatment}`) : rule, column.note];
}

function selectionBlock(
  title: string,
  selection: Selection,
  rows: ReactNode[][],
  { wording }: Describing,
): ReactNode[] {
  return [
    h("h4", null, title),
    wording.paragraph(selection.note),
    wording.rows(selection),
    table(HEADERS, rows),
  ];
}

function mappedTable(
  { name, meaning, fields }: TableGuide,
  writers: Writer[],
  describing: Describing,
): ReactElement {
  const isDerived = (field: string): boolean =>
    FILLED_COLUMNS.some((filled) => filled.table === name && filled.column === field) &&
    !writers.some(({ map }) => map.columns.some((column) => column.name === field));
  const blocks = writers.flatMap(({ step, map }) => {
    const columns = columnsByField(map.columns, { name, fields, primaryKey: null });
    const rows = fields.map((field) => {
      const column = columns.get(field.name);
      if (column)
        return columnRow(column, map, describing, field.name, describing.treatment(name, field.name));
      if (field.primaryKey && map.stableKey) return [code(field.name), "", STABLE_RULE, ""];
      const endsAtStart = map.routes && field.name === "drug_exposure_end_date";
      const rule = isDerived(field.name)
        ? PRECEDING_RULE
        : endsAtStart
          ? "The start date"
          : WHEN_UNMAPPED[field.unmapped];
      return [code(field.name), "", rule, ""];
    });
    return selectionBlock(
      `From ${describing.wording.input(map.input)}, in step ${step}`,
      map,
      rows,
      describing,
    );
  });
  return card(name, note(meaning), ...blocks);
}

function derivedTable({ name, meaning, fields }: TableGuide): ReactElement {
  const derivation = DERIVATIONS[name as keyof typeof DERIVATIONS];
  const ruleOf = (field: FieldGuide): string =>
    field.primaryKey
      ? "Numbered by Warren"
      : field.name === "person_id"
        ? "The person"
        : (derivation.fields[field.name] ?? WHEN_UNMAPPED[field.unmapped]);
  return card(
    name,
    note(meaning),
    facts([
      ["Derived from", derivation.from],
      ["Rule", derivation.rule],
    ]),
    table(
      ["Field", "Rule"],
      fields.map((field) => [code(field.name), ruleOf(field)]),
    ),
  );
}

/** How a source differs from a file that is read whole, if it does. */
function originOf({ table: stored, settings: { delta } }: SourceDeclaration): ReactNode {
  const columns = (names: string[]): ReactNode => code(names.join(", "));
  const deleted = delta?.deleted;
  const parts = [
    stored &&
      inline(
        code(stored.table ?? stored.query ?? ""),
        ` in the database ${stored.database}, ordered by `,
        columns(stored.orderBy),
      ),
    delta && inline("the last row for each ", columns(delta.key), ", by ", columns(delta.orderBy)),
    deleted &&
      inline("deleted where ", code(deleted.column), ` is ${deleted.values?.join(" or ") ?? "filled"}`),
  ].filter(Boolean);
  return parts.length > 0 && listed(parts, "; ");
}

function overview({ project, environment, cdm, graph, steps, resolver }: Snapshot): ReactNode[] {
  const inOrder = graph.order.flatMap(({ id }) => steps.get(id) ?? []);
  const names = (all: string[]): string => [...new Set(all)].join(", ");
  const rows = inOrder.map(({ id, description, maps }) => {
    const { sources, codeMaps } = resolver.dependenciesOf(maps);
    const tables = maps.flatMap((map) => map.reads ?? []).map((name) => `${CDM_PREFIX}${name}`);
    const reads = [...sources.map(({ name }) => name), ...tables, ...codeMaps.map(({ file }) => file)];
    return [id, names(reads), names(maps.flatMap(tablesOf)), description];
  });
  return [
    card(
      "Settings",
      facts([
        ["CDM version", cdm.version],
        ["Time zone", environment.timeZone ?? "Dates and times stay as they are written"],
        ["The extract's date", environment.extractDate ?? "The latest start of any event"],
        ...Object.entries(project.params).map(([name, value]): [string, ReactNode] => [
          `param('${name}')`,
          value,
        ]),
        ...project.sources.map((source): [string, ReactNode] => [`Source ${source.name}`, originOf(source)]),
        ["Written by", `Warren ${manifest.version}`],
      ]),
    ),
    environment.privacy && policyCard(environment.privacy),
    card("Steps, in run order", table(["Step", "Reads", "Writes", "Description"], rows)),
  ];
}

export async function specification(snapshot: Snapshot, parser: Parser): Promise<ReactElement> {
  const { project, cdm, graph, steps } = snapshot;
  await parser.prepare(expressionsIn([project.steps, project.views]));
  const { privacy } = snapshot.environment;
  const describing: Describing = {
    treatment(name, fieldName) {
      const table = cdmTable(cdm, name);
      const field = table.fields.find((one) => one.name === fieldName) as CdmField;
      return privacy && TREATMENTS[treatmentOf(privacy, table, field)];
    },
    wording: new MappingWording(parser),
    sources: new ColumnSources(parser, project.views),
  };
  const writers = Map.groupBy(
    graph.order.flatMap(
      ({ id }) =>
        steps
          .get(id)
          ?.maps.flatMap((map) => tablesOf(map).map((table): Writer => ({ step: id, map, table }))) ?? [],
    ),
    (writer) => writer.table,
  );
  const {
    mapped = [],
    derived = [],
    empty = [],
  } = Object.groupBy(
    cdmGuide(cdm).filter(({ name }) => name !== BY_DOMAIN),
    ({ name }) => (writers.has(name) ? "mapped" : name in DERIVATIONS ? "derived" : "empty"),
  );
  const views = project.views.map((view) =>
    card(
      view.id,
      describing.wording.paragraph(view.description),
      describing.wording.query(view),
      ...view.parts.flatMap((part) => {
        const rows = part.columns
          .toSorted((a, b) => a.at.line - b.at.line)
          .map((column) => columnRow(column, part, describing));
        const from = part.sqlInput ? `The input ${part.sqlInput.name}, from` : "From";
        return selectionBlock(`${from} ${describing.wording.input(part.input)}`, part, rows, describing);
      }),
    ),
  );
  const named = describing.wording.namedExpressions([project.steps, project.views]);
  const unfinished = [...new Set(project.problems.flatMap(({ file }) => file ?? []))];
  const lead = [
    note(
      "How each table of the OMOP CDM is made. Rules are DuckDB SQL, and Source names the columns that a rule reads, through any views and joins.",
    ),
    unfinished.length > 0 &&
      warning(`This is incomplete, because there are to-dos or problems in ${unfinished.join(", ")}.`),
  ];
  return page(`${project.name}: ETL specification`, lead, [
    ["overview", "Overview", overview(snapshot)],
    [
      "tables",
      "Mapped tables",
      mapped.map((one) => mappedTable(one, writers.get(one.name) ?? [], describing)),
    ],
    ["derived", "Derived tables", derived.map(derivedTable)],
    [
      "empty",
      "Tables left empty",
      [facts(empty.map(({ name, fields }) => [name, fields.map((field) => field.name).join(", ")]))],
    ],
    ["views", "Views", views.length > 0 ? views : [note("There are none.")]],
    ["named", "Named expressions", [named.length > 0 ? facts(named) : note("There are none.")]],
  ]);
}
