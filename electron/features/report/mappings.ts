import { createElement as h, type ReactElement, type ReactNode } from "react";
import type { CdmDefinition } from "../../../shared/model/cdm.ts";
import { isConceptField } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type {
  Column,
  Expression,
  Input,
  Join,
  Project,
  Selection,
  TableMap,
  Winner,
} from "../../../shared/model/project.ts";
import type { Parser } from "../../engine/executor/parser.ts";
import { card, code, facts, inline, note, table } from "./html.ts";
import { redactSql } from "./redact-sql.ts";
import { NO_REDACTION, type Redactor } from "./redaction.ts";

/** The project's mappings in words and tables. */
export class MappingDocument {
  readonly #redactor: Redactor;
  readonly #cdm: CdmDefinition;
  readonly #parser: Parser;

  /** `parser` has prepared every expression of the mappings. */
  constructor(redactor: Redactor, { cdm, parser }: { cdm: CdmDefinition; parser: Parser }) {
    this.#parser = parser;
    this.#redactor = redactor;
    this.#cdm = cdm;
  }

  /** `described` is false when the descriptions could not be checked for patients' names. */
  render({ steps, views }: Pick<Project, "steps" | "views">, described: boolean): ReactNode[] {
    const { prose } = this.#redactor;
    const about = (description?: string): ReactNode => described && description && note(prose(description));
    return [
      ...steps.map(({ id, description, maps, broken }) =>
        card(
          `Step ${prose(id)}`,
          broken ? note("Its file cannot be read.") : about(description),
          ...maps.flatMap((map) => this.#selection(map, map.table)),
        ),
      ),
      ...views.map(({ id, description, parts }) =>
        card(
          `View ${prose(id)}`,
          about(description),
          ...parts.flatMap((part) => this.#selection(part, prose(id))),
        ),
      ),
    ];
  }

  #sql(expression: Expression, isConcept = false): ReactElement {
    const [{ text }, redactor] = [expression, this.#redactor];
    const shown =
      redactor === NO_REDACTION ? text : redactSql(text, this.#parser.known(expression), redactor, isConcept);
    return code(shown.replace(/\s+/g, " "));
  }

  #list(expressions: Expression[]): ReactElement {
    return inline(...expressions.flatMap((each, position) => [position > 0 && ", ", this.#sql(each)]));
  }

  #input(input: Input): string {
    return this.#redactor.prose(input.kind === "view" ? `view ${input.id}` : input.source.name);
  }

  #winner({ keep, orderBy }: Winner): ReactElement {
    return inline(`; the ${keep} is kept`, orderBy && inline(", by ", this.#sql(orderBy)));
  }

  #join(join: Join): ReactElement {
    if (join.kind === "concept") {
      const places = [join.codeMap?.file ?? [], join.vocabularies].flat().map(this.#redactor.prose);
      const system =
        join.system && inline(places.length > 0 ? ", or in the system " : "", this.#sql(join.system));
      return inline(
        "The standard concept for ",
        this.#sql(join.code),
        ` in ${places.join(", then ")}`,
        system,
      );
    }
    const missing = { reject: "the row is rejected", skip: "the row is filtered", empty: "it is empty" }[
      join.missing
    ];
    if (join.kind === "lookup")
      return inline(`The ${join.table} stored for `, this.#sql(join.key), `; with none, ${missing}`);
    const on = join.on.map(({ column, value }, position) =>
      inline(position > 0 ? " and " : " whose ", code(column), " is ", this.#sql(value)),
    );
    return inline(
      `The row of ${this.#input(join.input)}`,
      ...on,
      join.winner && this.#winner(join.winner),
      `; with none, ${missing}`,
    );
  }

  #column(column: Column, { joins }: Selection): ReactNode {
    const isConcept = isConceptField(column);
    const constant = (text: string): string =>
      isConcept && /^\d+$/.test(text) ? text : this.#redactor.value(text);
    switch (column.kind) {
      case "expression":
        return inline(
          this.#sql(column.value, isConcept),
          column.notBefore && inline(", but not before ", this.#sql(column.notBefore)),
        );
      case "constant":
        return inline("Always ", code(constant(column.value)));
      case "values": {
        const pairs = column.values.map(
          ([from, to]) => `${this.#redactor.value(from)} → ${constant(to) || "empty"}`,
        );
        const otherwise =
          column.otherwise === undefined ? "a problem row" : constant(column.otherwise) || "empty";
        return inline("By ", this.#sql(column.key), ": ", code(pairs.join(", ")), `; otherwise ${otherwise}`);
      }
      case "joined":
        return this.#join(joins.find(({ alias }) => alias === column.alias) as Join);
      case "todo":
        return "Still to do";
    }
  }

  #selection(selection: Selection & Partial<TableMap>, target: string): ReactNode[] {
    const { input, unpivot, joins, where, unique, groupBy, indexKey, tolerance } = selection;
    const fields = selection.table ? cdmTable(this.#cdm, selection.table).fields.map(({ name }) => name) : [];
    const columns = selection.columns.toSorted(
      (a, b) => fields.indexOf(a.name) - fields.indexOf(b.name) || a.at.line - b.at.line,
    );
    const tolerated =
      tolerance && ("rows" in tolerance ? tolerance.rows : `${Number((tolerance.share * 100).toFixed(6))}%`);
    return [
      h("h4", null, `${this.#input(input)} → ${target}`),
      facts([
        ["A row for each of", unpivot && code(this.#redactor.prose(unpivot.columns.join(", ")))],
        ...joins
          .filter(({ alias }) => !alias.startsWith("("))
          .map((join): [string, ReactNode] => [`With ${join.alias}`, this.#join(join)]),
        ["Only where", where && this.#sql(where)],
        ["One row for each", unique && inline(this.#list(unique.key), this.#winner(unique))],
        ["Grouped by", groupBy && (groupBy.length > 0 ? this.#list(groupBy) : "nothing: one row in all")],
        ["Stored under", indexKey && this.#sql(indexKey)],
        ["Problem rows tolerated", tolerated],
      ]),
      table(
        ["Field", "Value"],
        columns.map((column) => [code(column.name), this.#column(column, selection)]),
      ),
    ];
  }
}
