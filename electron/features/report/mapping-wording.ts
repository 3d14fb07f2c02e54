import type { ReactElement, ReactNode } from "react";
import { createElement as h } from "react";
import { NEUTRAL_FIELDS } from "../../../shared/model/by-domain.ts";
import { isConceptField } from "../../../shared/model/cdm.ts";
import { alternativesOf, resultAlias } from "../../../shared/model/concept-joins.ts";
import type {
  Column,
  ConceptJoin,
  Condition,
  Expression,
  Input,
  Join,
  Selection,
  TableMap,
  Winner,
} from "../../../shared/model/project.ts";
import { inputName, sqlOfView, type View } from "../../../shared/model/project.ts";
import type { Trees } from "../../engine/compiler/expression/tree.ts";
import { NULL } from "../../engine/compiler/expression/tree.ts";
import { expressionsIn } from "../../inputs/project/meaning.ts";
import { code, facts, inline, listed, note } from "./html.ts";
import { redactSql } from "./redact-sql.ts";
import { NO_REDACTION, type Redactor } from "./redaction.ts";

const WHEN_MISSING = { reject: "the row is rejected", skip: "the row is filtered", empty: "it is empty" };

/** Puts mappings into words, for both the report and the ETL specification. */
export class MappingWording {
  readonly #trees: Trees;
  readonly #redactor: Redactor;
  readonly #described: boolean;

  /**
   * `trees` has every expression of the mappings. `described` is false when descriptions and notes
   * could not be checked for patients' names, and so must be left out.
   */
  constructor(trees: Trees, redactor = NO_REDACTION, described = true) {
    this.#trees = trees;
    this.#redactor = redactor;
    this.#described = described;
  }

  name(text: string): string {
    return this.#redactor.prose(text);
  }

  /** A description or a note. */
  remark(text: string | undefined): string | undefined {
    return this.#described && text ? this.name(text) : undefined;
  }

  paragraph(text: string | undefined): ReactNode {
    const remark = this.remark(text);
    return remark && note(remark);
  }

  input(input: Input): string {
    return this.name(input.kind === "view" ? `view ${input.id}` : inputName(input));
  }

  /** A SQL view's statement. It has no tree to tell which numbers are harmless, so a redactor sees them all. */
  query(view: View): ReactNode {
    const { text } = sqlOfView(view) ?? {};
    return (
      text &&
      h(
        "pre",
        { style: { overflowX: "auto" } },
        this.#redactor === NO_REDACTION ? text : redactSql(text, NULL, this.#redactor, false),
      )
    );
  }

  /** How a column gets its value. */
  column(column: Column, { joins, table }: Selection & Partial<TableMap>): ReactNode {
    const neutral = table ? NEUTRAL_FIELDS[column.name] : undefined;
    const isConcept = isConceptField({ name: neutral?.[1] ?? column.name });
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
        return this.#join(joins.find(({ alias }) => alias === column.alias) as Join, joins);
      case "todo":
        return "Still to do";
    }
  }

  /** Which rows a map or a view's part takes, and what it joins to them. */
  rows(selection: Selection & Partial<TableMap>): ReactElement {
    const {
      input,
      unpivot,
      joins,
      where,
      unique,
      groupBy,
      indexKey,
      stableKey,
      tolerance,
      routes,
      passThrough,
    } = selection;
    const tolerated =
      tolerance && ("rows" in tolerance ? tolerance.rows : `${Number((tolerance.share * 100).toFixed(6))}%`);
    const withRemark = (join: Join): ReactNode =>
      inline(this.#join(join, joins), this.remark(join.note) && `. ${this.remark(join.note)}`);
    return facts([
      ["If the file is absent", input.kind === "source" && input.optional && "There are no rows"],
      [
        "A row for each of",
        unpivot &&
          inline(
            code(this.name(unpivot.columns.join(", "))),
            ", as ",
            code(unpivot.name),
            " and ",
            code(unpivot.value),
          ),
      ],
      ...joins
        .filter((join) => !join.alias.startsWith("(") && join.alias === resultAlias(joins, join))
        .map((join): [string, ReactNode] => [`With ${this.name(join.alias)}`, withRemark(join)]),
      ["Only where", where && this.#sql(where)],
      ["One row for each", unique && inline(this.#list(unique.key), this.#winner(unique))],
      ["Grouped by", groupBy && (groupBy.length > 0 ? this.#list(groupBy) : "nothing: one row in all")],
      ["Also gives", passThrough && "Every other column of its input, unchanged"],
      [
        "Each row goes to",
        routes &&
          `The table of its concept's domain, among ${routes.tables.join(", ")}; with no concept, ${routes.unmapped}`,
      ],
      ["Keeps its id by", stableKey && this.#list(stableKey)],
      ["Stored under", indexKey && this.#sql(indexKey)],
      ["Problem rows tolerated", tolerated],
    ]);
  }

  /** The definition of each named expression that some mappings call. */
  namedExpressions(mappings: unknown): [string, ReactNode][] {
    const definitions = new Map<string, ReactNode>();
    const collect = (use: Expression, whole: Expression): void => {
      for (const [name, { params, body }] of Object.entries(use.macros ?? {}))
        definitions.set(this.name(`${name}(${params.join(", ")})`), this.#code(body, whole, false));
      for (const argument of Object.values(use.args ?? {})) collect(argument, whole);
    };
    for (const expression of expressionsIn(mappings)) collect(expression, expression);
    return [...definitions].sort(([a], [b]) => (a < b ? -1 : 1));
  }

  /** An expression of a block is followed by what its parameters stand for. */
  #sql(expression: Expression, isConcept = false): ReactElement {
    const args = Object.entries(expression.args ?? {});
    const show = ({ text }: Expression): ReactElement => this.#code(text, expression, isConcept);
    const alone = args.find(([param]) => param === expression.text.toLowerCase());
    if (alone || args.length === 0) return show(alone?.[1] ?? expression);
    const meanings = args.map(([param, value]) => inline(code(this.name(param)), " is ", show(value)));
    return inline(show(expression), " (", listed(meanings), ")");
  }

  /** `text` is that of `whole`, or of a parameter or named expression that it uses. */
  #code(text: string, whole: Expression, isConcept: boolean): ReactElement {
    // On one line, a comment would seem to run on over the SQL after it.
    const shown =
      this.#redactor === NO_REDACTION
        ? text.replace(/'[^']*'|"[^"]*"|--(.*)/g, (piece, comment?: string) =>
            comment === undefined ? piece : `/*${comment} */`,
          )
        : redactSql(text, this.#trees.known(whole), this.#redactor, isConcept);
    return code(shown.replace(/\s+/g, " ").trim());
  }

  #list(expressions: Expression[]): ReactElement {
    return listed(expressions.map((each) => this.#sql(each)));
  }

  #winner({ keep, orderBy }: Winner): ReactElement {
    return inline(`; the ${keep} is kept`, orderBy && inline(", by ", this.#sql(orderBy)));
  }

  #conditions(on: Condition[]): ReactElement {
    return inline(
      ...on.map(({ column, value }, position) =>
        inline(position > 0 ? " and " : " whose ", code(column), " is ", this.#sql(value)),
      ),
    );
  }

  #concept(join: ConceptJoin): ReactElement {
    const places = [join.codeMap?.file ?? [], join.vocabularies].flat().map((place) => this.name(place));
    const system = join.system && inline("the system ", this.#sql(join.system));
    return inline(
      "for ",
      this.#sql(join.code),
      " in ",
      listed([...places, ...(system ? [system] : [])], ", then "),
      join.date && inline(", as of ", this.#sql(join.date)),
    );
  }

  #join(join: Join, joins: Join[]): ReactElement {
    if (join.kind === "concept") {
      const alternatives = alternativesOf(joins, join).map((one) => this.#concept(one));
      return inline("The standard concept ", listed(alternatives, "; failing that, "));
    }
    const row =
      join.kind === "lookup"
        ? inline(`The ${join.table} stored for `, this.#sql(join.key), this.#conditions(join.on))
        : inline(
            `The row of ${this.input(join.input)}`,
            this.#conditions(join.on),
            join.where && inline(", where ", this.#sql(join.where)),
            join.winner && this.#winner(join.winner),
          );
    return inline(row, `; with none, ${WHEN_MISSING[join.missing]}`);
  }
}
