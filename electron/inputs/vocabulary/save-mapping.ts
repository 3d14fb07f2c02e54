import type { Concept } from "../../../shared/model/cdm.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { literal } from "../../platform/sql.ts";
import { readLayout } from "../sources/header.ts";
import { codeOf, typeOf } from "./code-map.ts";
import { codeMapError, codeMapPath, loadCodeMap, openCodeMap } from "./code-map-file.ts";
import { KNOWN_COLUMNS, layoutOf, USAGI_SAVE } from "./code-map-layouts.ts";
import { type Cells, editCsv, inertText } from "./csv-editor.ts";

export type CodeMapping = {
  /** A Usagi save, relative to the project. It is created if need be. */
  file: string;
  code: string;
  /** Id 0 records that the code has no concept. Null leaves its row unchecked, and without one. */
  concept: (Pick<Concept, "id"> & Partial<Pick<Concept, "name" | "domain">>) | null;
  /** The code's description, and how many rows have it. */
  description?: string;
  frequency?: number;
};

const AUTHOR = "Warren";
const NEW_HEADER =
  "sourceCode,sourceName,sourceFrequency,sourceAutoAssignedConceptIds,matchScore,mappingStatus,equivalence," +
  "statusSetBy,statusSetOn,conceptId,conceptName,domainId,mappingType,comment,createdBy,createdOn,assignedReviewer";

/** As Usagi writes text. */
const escaped = (text: string): string => text.replaceAll("\\", "\\\\").replaceAll("\n", "\\n");

const prose = (text: string | undefined): string | undefined => text && escaped(inertText(text));

function pickedRow(mapping: CodeMapping, before: Cells = {}): Cells {
  const now = Date.now();
  return {
    ...before,
    sourcecode: before.sourcecode ?? escaped(mapping.code),
    sourcename: before.sourcename ?? prose(mapping.description),
    sourcefrequency: before.sourcefrequency ?? mapping.frequency ?? -1,
    matchscore: 0,
    mappingstatus: mapping.concept ? "APPROVED" : "UNCHECKED",
    equivalence: "UNREVIEWED",
    statussetby: AUTHOR,
    statusseton: now,
    conceptid: mapping.concept?.id ?? 0,
    conceptname: prose(mapping.concept?.name),
    domainid: prose(mapping.concept?.domain),
    mappingtype: before.mappingtype ?? "MAPS_TO",
    createdby: AUTHOR,
    createdon: now,
  };
}

/**
 * Makes `concept` a code's one approved target in a Usagi save. The code's value and unit rows, and all
 * other lines, stay as they are.
 */
export async function saveCodeMapping(
  context: QueryContext,
  projectFolder: string,
  mapping: CodeMapping,
): Promise<void> {
  const { file, code, concept } = mapping;
  const refusal = (what: string, remedy: string): Error =>
    codeMapError(file, `was not changed: ${what}`, remedy);
  if (code === "" || code !== code.trim() || /[\0\r]/.test(code)) {
    throw refusal(`a code map cannot hold the code '${code}'.`, "Trim the code in the mapping.");
  }
  if (concept && (concept.id !== (concept.id | 0) || concept.id < 0)) {
    throw refusal(`${concept.id} is not a concept id.`, "Pick a concept from the vocabulary.");
  }
  await editCsv(
    context,
    { name: file, path: await codeMapPath(projectFolder, file) },
    {
      newHeader: NEW_HEADER,
      where(columns) {
        const layout = layoutOf(columns);
        if (layout?.name === USAGI_SAVE)
          return `${codeOf(layout)} = ${literal(code)} AND ${typeOf(layout)} = 'EVENT'`;
        const remedy = "Edit it in the tool that wrote it, or save the choice in a new code map.";
        throw codeMapError(file, "is not a plain Usagi save, so Warren does not write to it.", remedy);
      },
      replace: ([first]) => [[pickedRow(mapping, first)]],
    },
  );
}

type SavedMapping = {
  code: string;
  description: string | null;
  conceptId: number;
  conceptName: string | null;
  pickedAt: number;
  approved: boolean;
  comment: string | null;
};

/** The rows that `saveCodeMapping` wrote. A Usagi save that does not say who set a status has none. */
export async function listCodeMappings(
  context: QueryContext,
  projectFolder: string,
  name: string,
): Promise<SavedMapping[]> {
  const file = await openCodeMap(context, projectFolder, { file: name, statuses: [] });
  const { names } = await readLayout(context, file.source, file.file, KNOWN_COLUMNS);
  if (
    file.layout.name !== USAGI_SAVE ||
    !["statussetby", "mappingstatus"].every((one) => names.includes(one))
  )
    return [];
  const cell = (column: string): string => (names.includes(column) ? column : "NULL::VARCHAR");
  const { sql } = await loadCodeMap(context, file, names);
  return context.db.all<SavedMapping>(`
    SELECT ${codeOf(file.layout)} AS code, ${cell("sourcename")} AS description,
      try_cast(conceptid AS INTEGER) AS "conceptId", ${cell("conceptname")} AS "conceptName",
      coalesce(try_cast(${cell("statusseton")} AS DOUBLE), 0) AS "pickedAt",
      mappingstatus IS NOT DISTINCT FROM 'APPROVED' AS approved, ${cell("comment")} AS comment
    FROM ${sql} WHERE statussetby = ${literal(AUTHOR)} ORDER BY _row`);
}
