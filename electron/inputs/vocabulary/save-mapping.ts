import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import type { Concept } from "../../../shared/model/cdm.ts";
import { limit } from "../../platform/concurrency.ts";
import { ifExists, writeWhole } from "../../platform/files.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { literal } from "../../platform/sql.ts";
import { readLayout } from "../sources/header.ts";
import { codeOf, typeOf } from "./code-map.ts";
import { codeMapError, codeMapPath, loadCodeMap, openCodeMap } from "./code-map-file.ts";
import { KNOWN_COLUMNS, USAGI_SAVE } from "./code-map-layouts.ts";

export type CodeMapping = {
  /** A Usagi save, relative to the project. It is created if need be. */
  file: string;
  code: string;
  /** Id 0 settles that the code has no concept. Null leaves its row unchecked, and without one. */
  concept: (Pick<Concept, "id"> & Partial<Pick<Concept, "name" | "domain">>) | null;
  /** The code's description, and how many rows have it. */
  description?: string;
  frequency?: number;
};

type Cells = Record<string, string | number | null | undefined>;

/** A file's lines, each with its line end, and those (from `line`, before `nextLine`) of the rows to replace. */
type Draft = {
  lines: string[];
  names: string[];
  width: number;
  delimiter: string;
  replaced: { line: number; nextLine: number | null; cells: Cells }[];
};

const AUTHOR = "Warren";
const NEW_HEADER =
  "sourceCode,sourceName,sourceFrequency,sourceAutoAssignedConceptIds,matchScore,mappingStatus,equivalence," +
  "statusSetBy,statusSetOn,conceptId,conceptName,domainId,mappingType,comment,createdBy,createdOn,assignedReviewer";

/** As Usagi writes text. */
const escaped = (text: string): string => text.replaceAll("\\", "\\\\").replaceAll("\n", "\\n");

/** Code maps are opened in spreadsheets, which would run a description such as `=1+1`. */
const prose = (text: string | undefined): string | undefined =>
  text && escaped(text.replaceAll("\r", "").replace(/^\s*[=+\-@]/, "'$&"));

function rowText(draft: Draft, mapping: CodeMapping): string {
  const before = draft.replaced[0]?.cells ?? {};
  const now = Date.now();
  const cells: Cells = {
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
  return Array.from({ length: draft.width }, (_, index) => {
    const name = draft.names[index] ?? "";
    const text = String((Object.hasOwn(cells, name) ? cells[name] : null) ?? "");
    return /["\r\n]/.test(text) || text.includes(draft.delimiter) ? `"${text.replaceAll('"', '""')}"` : text;
  }).join(draft.delimiter);
}

async function readDraft(
  context: QueryContext,
  projectFolder: string,
  mapping: CodeMapping,
  text: string,
): Promise<Draft> {
  const file = await openCodeMap(context, projectFolder, { file: mapping.file, statuses: [] });
  const shape = await readLayout(context, file.source, file.file, KNOWN_COLUMNS);
  if (file.layout.name !== USAGI_SAVE || shape.container !== "text") {
    const remedy = "Edit it in the tool that wrote it, or save the choice in a new code map.";
    throw codeMapError(mapping.file, "is not a plain Usagi save, so Warren does not write to it.", remedy);
  }
  const loaded = await loadCodeMap(context, file, shape.names);
  const rows = await context.db.all<Cells & { _line: number; _key: number | null }>(`
    SELECT * FROM ${loaded.sql} JOIN (SELECT _row, _line, lead(_line) OVER (ORDER BY _row) AS _key FROM ${loaded.lines}) USING (_row)
    WHERE ${codeOf(file.layout)} = ${literal(mapping.code)} AND ${typeOf(file.layout)} = 'EVENT' ORDER BY _row`);
  return {
    ...shape,
    lines: text.split(/(?<=\n|\r(?!\n))/),
    replaced: rows.map((cells) => ({ line: cells._line, nextLine: cells._key, cells })),
  };
}

function edited(draft: Draft, row: string): string {
  const lines = [...draft.lines];
  const lineEnd = /\r\n?|\n/.exec(lines[0] ?? "")?.[0] ?? "\n";
  if (!/[\r\n]$/.test(lines.at(-1) ?? "")) lines[lines.length - 1] += lineEnd;
  for (const { line, nextLine } of draft.replaced)
    lines.fill("", line - 1, nextLine ? nextLine - 1 : undefined);
  lines[(draft.replaced[0]?.line ?? lines.length + 1) - 1] = row + lineEnd;
  return lines.join("");
}

async function save(context: QueryContext, projectFolder: string, mapping: CodeMapping): Promise<void> {
  const { file, code, concept } = mapping;
  const refusal = (what: string, remedy: string): Error =>
    codeMapError(file, `was not changed: ${what}`, remedy);
  const path = await codeMapPath(projectFolder, file);
  if (!/\.csv$/i.test(path))
    throw refusal("it is not a .csv file.", "Use a name such as code-maps/labs.csv.");
  if (code === "" || code !== code.trim() || /[\0\r]/.test(code)) {
    throw refusal(`a code map cannot hold the code '${code}'.`, "Trim the code in the mapping.");
  }
  if (concept && (concept.id !== (concept.id | 0) || concept.id < 0)) {
    throw refusal(`${concept.id} is not a concept id.`, "Pick a concept from the vocabulary.");
  }

  const read = async (): Promise<string> => {
    const bytes = (await ifExists(readFile(path))) ?? Buffer.alloc(0);
    if (isUtf8(bytes)) return bytes.toString();
    throw refusal("it is not UTF-8 text.", "Save it as UTF-8, as Usagi does.");
  };
  const text = await read();
  const names = NEW_HEADER.toLowerCase().split(",");
  const draft = text
    ? await readDraft(context, projectFolder, mapping, text)
    : { lines: [NEW_HEADER], names, width: names.length, delimiter: ",", replaced: [] };
  if ((await read()) !== text) throw refusal("another program is saving it.", "Try again.");
  await writeWhole(path, edited(draft, rowText(draft, mapping)), (await ifExists(stat(path)))?.mode);
}

const inTurn = limit(1);

/**
 * Makes `concept` a code's one approved target in a Usagi save. The code's value and unit rows, and all
 * other lines, stay as they are. Saves take turns, so that none is lost to another.
 */
export function saveCodeMapping(
  context: QueryContext,
  projectFolder: string,
  mapping: CodeMapping,
): Promise<void> {
  return inTurn(() => save(context, projectFolder, mapping));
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
