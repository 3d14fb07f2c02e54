import { isConceptField } from "../../../shared/model/cdm.ts";
import { cdmDefinition, cdmTable } from "../../../shared/model/cdm-definition.ts";
import { domainsOf } from "../../../shared/model/design.ts";
import type { Project, Selection } from "../../../shared/model/project.ts";
import type { Directive } from "./code-occurrences.ts";

export const selectionsOf = ({ steps, views }: Project): Selection[] => [
  ...steps.flatMap(({ maps }) => maps),
  ...views.flatMap(({ parts }) => parts),
];

/** The columns whose expressions mention a name, such as `target.concept_id`. */
const columnsUsing = ({ columns }: Selection, name: string): string[] =>
  columns.flatMap((column) =>
    column.kind === "expression" &&
    column.value.text
      .toLowerCase()
      .replaceAll('"', "")
      .split(/[^\p{L}\p{N}_.]+/u)
      .includes(name)
      ? column.name
      : [],
  );

/** The domains of each CDM field that a column reaches, through any views. `seen` guards against a cycle. */
function domainsReached(
  project: Project,
  selection: Selection,
  column: string,
  seen: Selection[],
): string[][] {
  const map = project.steps.flatMap(({ maps }) => maps).find((other) => other === selection);
  if (map) {
    const { fields } = cdmTable(cdmDefinition(project.cdm), map.table);
    return fields.filter((field) => field.name === column && isConceptField(field)).map(domainsOf);
  }
  const view = project.views.find(({ parts }) => parts.includes(selection));
  return selectionsOf(project)
    .filter((reader) => !seen.includes(reader))
    .flatMap((reader) => {
      const isView = ({ input }: Pick<Selection, "input">): boolean =>
        input.kind === "view" && input.id === view?.id;
      const names = [
        ...(isView(reader) ? [column] : []),
        ...reader.joins.flatMap((join) =>
          join.kind === "rows" && isView(join) ? `${join.alias}.${column}` : [],
        ),
      ];
      return names
        .flatMap((name) => columnsUsing(reader, name))
        .flatMap((next) => domainsReached(project, reader, next, [...seen, reader]));
    });
}

/** The domains that suit the fields which some `concept` directives fill. There are none if any will do. */
export function domainsFor(
  project: Project,
  sites: { selection: Selection; directive: Directive }[],
): string[] {
  const reached = sites.flatMap(({ selection, directive: { alias } }) =>
    [
      ...selection.columns.flatMap((column) =>
        column.kind === "joined" && column.alias === alias ? column.name : [],
      ),
      ...columnsUsing(selection, `${alias}.concept_id`),
    ].flatMap((column) => domainsReached(project, selection, column, [selection])),
  );
  return reached.some((domains) => domains.length === 0) ? [] : [...new Set(reached.flat())];
}
