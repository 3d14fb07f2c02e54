import { fieldsOfColumn, tablesOf } from "../../../shared/model/by-domain.ts";
import { type CdmField, isConceptField } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import { resultAlias } from "../../../shared/model/concept-joins.ts";
import { domainsOf } from "../../../shared/model/design.ts";
import type { Column, Project, Selection } from "../../../shared/model/project.ts";
import type { Directive } from "./code-occurrences.ts";

export const selectionsOf = ({ steps, views }: Project): Selection[] => [
  ...steps.flatMap(({ maps }) => maps),
  ...views.flatMap(({ parts }) => parts),
];

/** The columns whose expressions mention a name, such as `target.concept_id`. */
const columnsUsing = ({ columns }: Selection, name: string): Column[] =>
  columns.filter(
    (column) =>
      column.kind === "expression" &&
      column.value.text
        .toLowerCase()
        .replaceAll('"', "")
        .split(/[^\p{L}\p{N}_.]+/u)
        .includes(name),
  );

type Site = { selection: Selection; directive: Directive };

/** A concept field that a directive fills. `computed` is the last expression on the way that does more than pass it on. */
export type FilledField = { field: CdmField; computed?: { selection: Selection; column: Column } };

/** `direct` holds while each row still stands for the source row that had the code. `seen` guards against a cycle. */
type Trail = { direct: boolean; seen: Selection[]; computed?: FilledField["computed"] };

/** The CDM fields that a column reaches, through any views. */
function fieldsReached(project: Project, selection: Selection, column: Column, trail: Trail): FilledField[] {
  const direct = trail.direct && !selection.groupBy;
  const computes = direct && column.kind === "expression" && !/^[\p{L}\p{N}_."]+$/u.test(column.value.text);
  const computed = computes ? { selection, column } : trail.computed;
  const map = project.steps.flatMap(({ maps }) => maps).find((other) => other === selection);
  if (map) {
    return tablesOf(map)
      .flatMap((table) => fieldsOfColumn(column.name, cdmTable(project.resolvedCdm, table)))
      .filter(isConceptField)
      .map((field) => ({ field, computed }));
  }
  const view = project.views.find(({ parts }) => parts.includes(selection));
  const isView = ({ input }: Pick<Selection, "input">): boolean =>
    input.kind === "view" && input.id === view?.id;
  const seen = [...trail.seen, selection];
  return selectionsOf(project)
    .filter((reader) => !seen.includes(reader))
    .flatMap((reader) => {
      const follow = (name: string, stillDirect: boolean): FilledField[] =>
        columnsUsing(reader, name).flatMap((next) =>
          fieldsReached(project, reader, next, { direct: stillDirect, seen, computed }),
        );
      return [
        ...(isView(reader) ? follow(column.name, direct) : []),
        ...reader.joins.flatMap((join) =>
          join.kind === "rows" && isView(join) ? follow(`${join.alias}.${column.name}`, false) : [],
        ),
      ];
    });
}

/** The concept fields that a directive's concept_id goes to. */
export function fieldsFilledBy(project: Project, { selection, directive }: Site): FilledField[] {
  const alias = resultAlias(selection.joins, directive);
  return [
    ...selection.columns.filter((column) => column.kind === "joined" && column.alias === alias),
    ...columnsUsing(selection, `${alias}.concept_id`),
  ].flatMap((column) => fieldsReached(project, selection, column, { direct: true, seen: [] }));
}

/** The domains that suit the fields which some `concept` directives fill. There are none if any will do. */
export function domainsFor(project: Project, sites: Site[]): string[] {
  const reached = sites.flatMap((site) => fieldsFilledBy(project, site)).map(({ field }) => domainsOf(field));
  return reached.some((domains) => domains.length === 0) ? [] : [...new Set(reached.flat())];
}
