import { type JsonObject, ObjectGraph } from "./object-graph.ts";
import { readSpecJson, SPEC_LIMITS, specTooLarge, unreadableSpec } from "./spec-file.ts";

export type SpecField = { comment: string; type: string };

export type SpecTable = {
  name: string;
  comment: string;
  stem: boolean;
  /** By normalized name. */
  fields: Map<string, SpecField>;
};

/** `from` or `to` is "" where the file refers to a field that it does not hold. */
export type Arrow = { from: string; to: string; logic: string; comment: string };

export type TableArrow = {
  source: SpecTable;
  target: SpecTable;
  logic: string;
  comment: string;
  arrows: Arrow[];
};

export type Spec = {
  /** Such as "CDMV5.3.1"; empty in the oldest specs. */
  cdmName: string;
  tableArrows: TableArrow[];
  /** Field arrows that deleted table arrows left behind. */
  leftOver: number;
  danglingReferences: number;
};

function text(value: unknown): string {
  if (typeof value !== "string") return "";
  const lines = value.toWellFormed().split(/\r\n|[\r\n\u0085\u2028\u2029]/);
  return lines
    .map((line) => line.replace(/[^\P{Cc}\t]|[\ufeff\ufffe\uffff]/gu, "").trimEnd())
    .join("\n")
    .trim();
}

const sourceName = (value: unknown): string =>
  text(value)
    .replace(/^"(.*)"$/, "$1")
    .replaceAll("\n", " ")
    .trim();

const columnName = (value: unknown): string => sourceName(value).toLowerCase();

/** Rabbit-in-a-Hat's own CDM definitions hold names such as `"offset"`, `metadata date` and `x_id*`. */
const cdmName = (value: unknown): string =>
  columnName(value).replaceAll("*", "").replace(/\s+/g, "_").replace(/^_+/, "");

const wordsOf = (arrow: JsonObject | undefined): { logic: string; comment: string } => ({
  logic: text(arrow?.logic),
  comment: text(arrow?.comment),
});

class SpecReader {
  readonly #path: string;
  readonly #graph: ObjectGraph;
  readonly #used = { arrows: 0, words: 0 };

  constructor(path: string, graph: ObjectGraph) {
    this.#path = path;
    this.#graph = graph;
  }

  read(root: JsonObject | undefined): Spec {
    const graph = this.#graph;
    const live = graph.list(root?.tableToTableMaps);
    const sourceDb = graph.object(root?.sourceDb);
    const cdmDb = graph.object(root?.cdmDb);
    if (!live || !sourceDb || !cdmDb) throw unreadableSpec(this.#path, "it is not a Rabbit-in-a-Hat spec");
    if (live.length > SPEC_LIMITS.tableMaps) {
      throw specTooLarge(this.#path, `it has more than ${SPEC_LIMITS.tableMaps} table maps`);
    }

    const sources = this.#tablesByName(sourceDb);
    const targets = this.#tablesByName(cdmDb);
    const fieldArrows = this.#fieldArrowsByPair(root?.tableMapToFieldToFieldMaps);
    const tableArrows = new Map<string, TableArrow>();
    for (const item of live) {
      const { source, target, pair } = this.#ends(item);
      if (!source || !target) throw this.#damaged("a table arrow has lost one of its tables");
      if (tableArrows.has(pair)) continue;
      const arrows = fieldArrows.has(pair) ? graph.list(fieldArrows.get(pair)) : [];
      if (!arrows) throw this.#damaged(`the field arrows from ${sourceName(source.name)} are missing`);
      fieldArrows.delete(pair);
      tableArrows.set(pair, {
        // An arrow may point at a copy that the database has since replaced.
        source: this.#table(sources.get(source.name) ?? source, sourceName, columnName),
        target: this.#table(targets.get(target.name) ?? target, cdmName, cdmName),
        ...wordsOf(item),
        arrows: arrows.map((arrow) => this.#arrow(arrow)),
      });
    }
    const leftOver = [...new Set(fieldArrows.values())].map((arrows) => graph.list(arrows)?.length ?? 0);
    return {
      cdmName: sourceName(cdmDb.dbName),
      tableArrows: [...tableArrows.values()],
      leftOver: leftOver.reduce((sum, count) => sum + count, 0),
      danglingReferences: graph.dangling.length,
    };
  }

  #tablesByName(database: JsonObject): Map<unknown, JsonObject | undefined> {
    return new Map(this.#graph.list(database.tables)?.map((table) => [table?.name, table]));
  }

  #ends(item: JsonObject | undefined): { source?: JsonObject; target?: JsonObject; pair: string } {
    const [source, target] = [item?.sourceItem, item?.cdmItem]
      .map((end) => this.#graph.object(end))
      .map((table) => (this.#counted(table?.name, sourceName) ? table : undefined));
    return { source, target, pair: JSON.stringify([sourceName(source?.name), cdmName(target?.name)]) };
  }

  /** The keys are copies of the table arrows, so only their names identify them. */
  #fieldArrowsByPair(map: unknown): Map<string, unknown> {
    const keys = this.#graph.list(map, "@keys");
    const lists = this.#graph.object(map)?.["@items"] ?? [];
    if (!keys || !Array.isArray(lists) || keys.length !== lists.length) {
      throw this.#damaged("its list of field arrows is incomplete");
    }
    return new Map(
      keys.map((key, index) => {
        const list = this.#graph.object(lists[index]) ?? lists[index];
        const first = this.#graph.list(list)?.[0];
        // If the key's table is missing from the file, take the table from its arrows' fields.
        const end = (side: string): unknown =>
          this.#graph.object(key?.[side]) ?? this.#graph.object(first?.[side])?.table;
        const { source, target, pair } = this.#ends({
          sourceItem: end("sourceItem"),
          cdmItem: end("cdmItem"),
        });
        if (first && (!source || !target)) {
          throw this.#damaged("some field arrows have lost their tables");
        }
        return [pair, list];
      }),
    );
  }

  #table(table: JsonObject, tidyName: typeof text, tidyField: typeof text): SpecTable {
    const fields = (this.#graph.list(table.fields) ?? []).map((field): [string, SpecField] => [
      this.#counted(field?.name, tidyField),
      { comment: this.#counted(field?.comment), type: this.#counted(field?.type).toLowerCase() },
    ]);
    return {
      name: tidyName(table.name),
      comment: this.#counted(table.comment),
      stem: table.isStem === true,
      fields: new Map(fields.filter(([name]) => name)),
    };
  }

  #arrow(arrow: JsonObject | undefined): Arrow {
    if (++this.#used.arrows > SPEC_LIMITS.arrows) {
      throw specTooLarge(this.#path, `it has more than ${SPEC_LIMITS.arrows} arrows`);
    }
    return {
      from: this.#counted(this.#graph.object(arrow?.sourceItem)?.name, columnName),
      to: this.#counted(this.#graph.object(arrow?.cdmItem)?.name, cdmName),
      logic: this.#counted(arrow?.logic),
      comment: this.#counted(arrow?.comment),
    };
  }

  /** A small file can refer to one long text many times, so each use counts towards the limit. */
  #counted(value: unknown, tidy = text): string {
    this.#used.words += 1 + (typeof value === "string" ? value.length : 0);
    if (this.#used.words > SPEC_LIMITS.words) {
      throw specTooLarge(this.#path, `its table maps hold more than ${SPEC_LIMITS.words} characters of text`);
    }
    return tidy(value);
  }

  #damaged(what: string): Error {
    const { length } = this.#graph.dangling;
    const cause = length > 0 ? ` (${length} of its references cannot be resolved)` : "";
    return unreadableSpec(this.#path, `it is damaged, as ${what}${cause}`);
  }
}

export async function readSpec(path: string): Promise<Spec> {
  const json = await readSpecJson(path);
  const graph = new ObjectGraph(json);
  return new SpecReader(path, graph).read(graph.object(json));
}
