import { type CdmDefinition, type CdmField, isConceptField } from "../../../shared/model/cdm.ts";
import { literal } from "../../platform/sql.ts";
import { authorsWords, type ColumnDraft, isRowId, joinWords } from "./column.ts";
import type { TableKey } from "./keys.ts";
import { draftSelection, mentionedFields, type SelectionDraft } from "./selection.ts";
import type { TableArrow } from "./spec.ts";
import { quotedText } from "./wording.ts";

const DOMAIN_COLUMN = "domain_id";

const DOMAIN_OF_TABLE = new Map([
  ["condition_occurrence", "Condition"],
  ["drug_exposure", "Drug"],
  ["procedure_occurrence", "Procedure"],
  ["device_exposure", "Device"],
  ["measurement", "Measurement"],
  ["specimen", "Specimen"],
  ["observation", "Observation"],
]);

const CASTS = { date: "::date", datetime: "::timestamp", float: "::double", integer: "::double", text: "" };

/** Rabbit-in-a-Hat's stem table: sources map into one view, and each step takes its own domain from that. */
export class Stem {
  readonly #ins: TableArrow[];
  readonly #outs: TableArrow[];
  readonly #keys: Map<string, TableKey>;
  /** The view's columns. Each is like the CDM fields that it leads to. */
  readonly #fields: CdmField[];
  readonly #filled: Set<string>;
  readonly parts: SelectionDraft[];

  constructor(tableArrows: TableArrow[], cdm: CdmDefinition, keys: Map<string, TableKey>) {
    this.#ins = tableArrows.filter((map) => map.target.stem && !map.source.stem);
    this.#outs = tableArrows.filter((map) => map.source.stem && !map.target.stem);
    this.#keys = keys;
    this.#fields = this.#viewFields(cdm);
    this.parts = this.#ins.map((map) => this.#part(map));
    this.#filled = new Set(
      this.parts.flatMap((part) => [...part.columns].filter(([, { value }]) => value).map(([name]) => name)),
    );
  }

  get warnings(): string[] {
    if (this.#ins.length === 0) {
      const count = this.#outs.length;
      return count > 0 ? [`Nothing maps into the stem table, so its ${count} table maps give no steps.`] : [];
    }
    return this.#outs.some((map) => map.target.name === "observation")
      ? []
      : ["The stem table has no arrow to observation, so rows of a domain without a table are filtered out."];
  }

  /** Drafts a map out of the stem, leaving aside the columns that no source fills. */
  route(map: TableArrow, draft: (map: TableArrow) => SelectionDraft): SelectionDraft {
    const idle = map.arrows.filter(
      (arrow) => arrow.from && !this.#filled.has(arrow.from) && !arrow.logic && !arrow.comment,
    );
    const idleSet = new Set(idle);
    const selection = draft({ ...map, arrows: map.arrows.filter((arrow) => !idleSet.has(arrow)) });
    if (idle.length > 0) {
      const arrows = idle.map(({ from, to }) => `${from} → ${to || "?"}`);
      selection.notes.push(`No source fills these stem fields: ${arrows.join(", ")}`);
    }
    selection.where = this.#where(map.target.name);
    if (!selection.where) selection.todos.push(`Say with 'where' which stem rows go to ${map.target.name}.`);
    return selection;
  }

  #where(table: string): string | undefined {
    const domain = DOMAIN_OF_TABLE.get(table);
    if (table !== "observation") return domain && `${DOMAIN_COLUMN} = ${literal(domain)}`;
    // Observation takes unmapped codes and every domain without a table, so that no row is lost.
    const routed = [...DOMAIN_OF_TABLE]
      .filter(([name]) => name !== table && this.#outs.some((map) => map.target.name === name))
      .map(([, other]) => literal(other));
    return routed.length > 0 ? `coalesce(${DOMAIN_COLUMN}, '') not in (${routed.join(", ")})` : "true";
  }

  #viewFields(cdm: CdmDefinition): CdmField[] {
    const targets = this.#outs.flatMap((map) => {
      const fields = cdm.tables.find(({ name }) => name === map.target.name)?.fields;
      return map.arrows.flatMap(({ from, to }) => {
        const field = fields?.find(({ name }) => name === to);
        return field ? [{ from, field, commented: Boolean(map.target.fields.get(to)?.comment) }] : [];
      });
    });
    const leadsTo = Map.groupBy(targets, ({ from }) => from);
    const tables = new Set(targets.map(({ field }) => field.table)).size;
    const names = new Set([...leadsTo.keys(), ...this.#ins.flatMap(mentionedFields)]);
    names.delete("");
    return [...names].map((name): CdmField => {
      const ends = leadsTo.get(name) ?? [];
      const needed = ends.filter(({ field, commented }) => field.required && !commented);
      const like = ends[0]?.field ?? { type: isConceptField({ name }) ? "integer" : "text" };
      return { ...like, table: "", name, required: tables > 0 && needed.length >= tables };
    });
  }

  #part(map: TableArrow): SelectionDraft {
    const part = draftSelection(map, this.#fields, this.#keys);
    for (const field of this.#fields) {
      const column = part.columns.get(field.name);
      if (typeof column?.value !== "string" || isRowId(field)) continue;
      // Dates and numbers are read here, where each file's own format is known.
      const cast = isConceptField(field) ? "::integer" : CASTS[field.type];
      if (!/^[-\d.]+$|::date$/.test(column.value)) column.value += cast;
    }
    part.columns.set(DOMAIN_COLUMN, this.#domain(map));
    return part;
  }

  #domain(map: TableArrow): ColumnDraft {
    const arrows = map.arrows.filter(({ to }) => to === DOMAIN_COLUMN);
    const comment = map.target.fields.get(DOMAIN_COLUMN)?.comment ?? "";
    const named = (quotedText(comment) ?? comment).toLowerCase();
    const domain = [...DOMAIN_OF_TABLE.values()].find((name) => name.toLowerCase() === named);
    if (domain && arrows.length === 0) return { value: { value: domain } };
    const hint =
      "(This picks the table. Name a concept 'target' under 'with', and write target.domain here.)";
    return { value: { todo: joinWords(authorsWords(arrows, comment), hint) } };
  }
}
