import { readFile } from "node:fs/promises";
import meanings from "../../../resources/cdm/meanings.json" with { type: "json" };
import { PROJECT_FILE } from "../../../shared/model/project-layout.ts";
import { loadSource } from "../../inputs/sources/load.ts";
import { listFilesBelow } from "../../platform/folder-entries.ts";
import { resourcePath } from "../../platform/resources.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { cached, type ManifestReader, mappedParts, originsOf } from "../lineage/manifest-reader.ts";
import { columnsRead, type SourceReading, type SourceReads } from "../lineage/source-reads.ts";

/** Takes out of the project's own text whatever could be a patient's. */
export type Redactor = {
  /** For names and descriptions: hides the words that belong to few people in the files that `person` is made from. */
  prose(text: string): string;
  /** For a constant in a mapping: hides it unless many people share it. */
  value(text: string): string;
};

export const HIDDEN = "…";

export const NO_REDACTION: Redactor = { prose: (text) => text, value: (text) => text };

const WORD = /[\p{L}\p{N}]+/gu;

const COMMON_WORDS = "One Two Each Every All Only The per via off out up down new old north south east west";

const fold = (text: string): string => text.normalize().toLowerCase();
const listOf = (texts: Iterable<string>): string => `[${[...texts].sort().map(literal)}]::VARCHAR[]`;

/** The text of Warren's own templates, and of its guide to the CDM. Nothing in it is a patient's. */
async function ownText(): Promise<{ constants: string[]; words: Set<string> }> {
  // A template's warren.yaml is no mapping, and its examples, such as a hospital's name, must not count as safe words.
  const files = (await listFilesBelow(resourcePath("templates"))).filter(
    (path) => path.endsWith(".yaml") && !path.endsWith(PROJECT_FILE),
  );
  const templates = (await Promise.all(files.map((path) => readFile(path, "utf8")))).join("\n");
  const constants = templates.matchAll(/\B'([^'\n]*)'|value: "?([^"}\n]*?)"? }|(\w[\w ]*): \d+\b/g);
  return {
    constants: [...constants].map(([, quoted, constant, listed]) => fold(quoted ?? constant ?? listed ?? "")),
    words: new Set(`${templates} ${JSON.stringify(meanings)} ${COMMON_WORDS}`.match(/\p{L}+/gu)),
  };
}

export const sourcesOfPeople = ({ sources }: SourceReads): SourceReading[] =>
  sources.filter(({ routes }) => routes.some(({ map }) => map.table === "person"));

/** For each `text` that a SELECT of (_file, _row, text) gives, how many people of the CDM its rows belong to. */
function peopleByText(
  reader: ManifestReader,
  selects: string[],
): Promise<{ text: string; people: number }[]> {
  if (selects.length === 0) return Promise.resolve([]);
  const sql = `
    SELECT text, count(DISTINCT person_id) AS people
    FROM ${originsOf(reader, mappedParts(reader.outputs))} RIGHT JOIN (${selects.join(" UNION ALL ")}) USING (_file, _row)
    GROUP BY text`;
  return cached(reader, sql, () => reader.db.all(sql));
}

async function sharedValues(
  reader: ManifestReader,
  sources: SourceReading[],
  values: Set<string>,
  smallest: number,
): Promise<string[]> {
  const selects: string[] = [];
  for (const reading of sources) {
    if (!reading.current || !reading.routes.some(({ way }) => way === "direct")) continue;
    const { sql } = await reader.engine.sources.load(reading.source);
    for (const column of values.size > 0 ? await columnsRead(reader, reading) : []) {
      selects.push(`SELECT _file, _row, lower(${identifier(column)}) AS text FROM ${sql}
        WHERE lower(${identifier(column)}) IN (${[...values].sort().map(literal)})`);
    }
  }
  return (await peopleByText(reader, selects)).flatMap(({ text, people }) =>
    people >= smallest ? text : [],
  );
}

/** Every column counts here, since no mapping reads the names. */
async function personalWords(
  reader: ManifestReader,
  sources: SourceReading[],
  words: Set<string>,
  smallest: number,
): Promise<string[]> {
  const { context, resolver } = reader.engine;
  const selects: string[] = [];
  for (const { source } of sources) {
    const columns = (await reader.engine.sources.header(source)).filter((name) => !name.startsWith("_"));
    if (columns.length === 0) continue;
    const { sql, malformed } = await loadSource(context, source, await resolver.filesOf(source), columns);
    selects.push(`
      FROM (SELECT _file, _row, unnest(regexp_extract_all(lower(nfc_normalize(cells)), '[\\pL\\pN]+')) AS text
        FROM (SELECT _file, _row, concat_ws(' ', ${columns.map(identifier)}) AS cells FROM ${sql}
          UNION ALL SELECT _file, NULL, text FROM ${malformed.sql}))
      WHERE text IN (SELECT unnest(${listOf(words)}))`);
  }
  const found = await peopleByText(reader, selects);
  return found.flatMap(({ text, people }) => (people < smallest ? text : []));
}

/**
 * Makes a redactor for the text that `render` shows. It first renders once just to collect that text, so that
 * the sources are searched for only those few words and values.
 */
export async function redactorFor(
  reader: ManifestReader,
  readings: SourceReads,
  smallest: number,
  render: (redactor: Redactor) => unknown,
): Promise<Redactor> {
  const [words, values] = [new Set<string>(), new Set<string>()];
  render({
    prose(text) {
      for (const word of fold(text).match(WORD) ?? []) words.add(word);
      return text;
    },
    value(text) {
      values.add(fold(text));
      return text;
    },
  });
  const systems = (await reader.engine.vocabulary().catch(() => null))?.systems.map(fold) ?? [];
  const own = await ownText();
  const personal = new Set(await personalWords(reader, sourcesOfPeople(readings), words, smallest));
  const shared = new Set([
    ...own.constants,
    ...systems,
    ...(await sharedValues(reader, readings.sources, values, smallest)),
  ]);
  // A lone letter tells nothing. An ordinary word must match in letter case, so "per" stays and the name "Per" goes.
  const isPersonal = (word: string): boolean =>
    personal.has(fold(word)) && !/^[a-z]$/i.test(word) && !own.words.has(word);
  return {
    prose: (text) => text.normalize().replace(WORD, (word) => (isPersonal(word) ? HIDDEN : word)),
    value: (text) => (shared.has(fold(text)) || /^[^\p{L}\p{N}]*$/u.test(text) ? text : HIDDEN),
  };
}
