import type { Expression } from "../../../shared/model/project.ts";
import { LIMITS } from "../../inputs/project/limits.ts";
import { textsOf } from "../../inputs/project/meaning.ts";
import { UNQUOTED_CONSTANT } from "../../inputs/project/selection.ts";
import { remember } from "../../platform/concurrency.ts";
import type { Database } from "../../platform/database.ts";
import { faultAt } from "../../platform/problems.ts";
import { literal } from "../../platform/sql.ts";
import { expandedTree } from "../compiler/expression/macros.ts";
import { readTree } from "../compiler/expression/read.ts";
import { InvalidSqlError, type Syntax } from "../compiler/expression/syntax.ts";
import { sizeOf, type Tree } from "../compiler/expression/tree.ts";

type Parsed = {
  error?: boolean;
  error_message?: string;
  statements?: {
    node: { select_list?: Syntax[]; from_table?: { type: string } } & Record<string, unknown>;
  }[];
};

/** All that a SELECT of one expression consists of. */
const BARE_SELECT = ["type", "cte_map", "select_list", "from_table", "aggregate_handling"];

function soleExpression({ error, error_message, statements = [] }: Parsed): Syntax {
  if (error) {
    const hint = "Write text in 'single quotes', and a column whose name SQL reserves in \"double quotes\".";
    throw new InvalidSqlError(`This is not one SQL expression: ${error_message?.split("\n")[0]}. ${hint}`);
  }
  const node = statements.length === 1 ? statements[0]?.node : undefined;
  const [first, second] = node?.select_list ?? [];
  const bare =
    node && Object.keys(node).every((key) => BARE_SELECT.includes(key)) && node.from_table?.type === "EMPTY";
  if (!bare || !first || second || first.alias) {
    throw new InvalidSqlError(
      `This is not one SQL expression. Write a column whose name has spaces in "double quotes", and if it stands alone, as '"its name"'.`,
    );
  }
  return first;
}

/** Without one of these, words side by side are no expression. */
const SQL_WORDS =
  /\b(and|or|not|is|isnull|notnull|in|like|ilike|glob|similar|between|when|collate|interval|at time zone|as|from)\b/i;

/** Most expressions are a lone name or number, which needs no parser. It also lets `end` or `order` be a column. */
function simpleSyntax(text: string): Syntax | null {
  if (UNQUOTED_CONSTANT.test(text) || /^0\d+$/.test(text))
    return { class: "CONSTANT", type: "", literal: { kind: "STRING", text } };
  if (/^\d+$/.test(text)) return { class: "CONSTANT", type: "", literal: { kind: "INTEGER", text } };
  // YAML strips the quotes from "Date of birth".
  if (/^\p{L}[\p{L}\p{N}_]*( [\p{L}\p{N}_]+)+$/u.test(text) && !SQL_WORDS.test(text))
    return { class: "COLUMN_REF", type: "", column_names: [text] };
  if (!/^[a-z_]\w*(\.[a-z_]\w*)?$/i.test(text) || /^(null|true|false)$/i.test(text)) return null;
  return { class: "COLUMN_REF", type: "", column_names: text.split(".") };
}

/** Turns users' expressions into trees, with DuckDB's own parser. Nothing is executed. */
export class Parser {
  readonly #db: Database;
  /** For each text, a function that returns its syntax, or throws if the text is not an expression. */
  readonly #syntax = new Map<string, () => Syntax>();
  readonly #trees = new Map<string | Expression, Tree | InvalidSqlError>();

  constructor(db: Database) {
    this.#db = db;
  }

  /** Parses many at once, which is much quicker than one by one. */
  async prepare(expressions: Expression[]): Promise<void> {
    const texts: string[] = [];
    for (const text of new Set(expressions.flatMap(textsOf))) {
      if (this.#syntax.has(text)) continue;
      const simple = simpleSyntax(text);
      if (simple) this.#syntax.set(text, () => simple);
      else if (text.length <= LIMITS.expressionLength && !text.includes("\0")) texts.push(text);
    }
    if (texts.length === 0) return;
    const rows = await this.#db.all<{ text: string; parsed: string }>(`
      SELECT text, json_serialize_sql('SELECT ' || text, skip_null := true, skip_empty := true)::VARCHAR AS parsed
      FROM unnest([${texts.map(literal)}]) AS expressions(text)`);
    for (const { text, parsed } of rows) {
      const statement: Parsed = JSON.parse(parsed);
      this.#syntax.set(text, () => soleExpression(statement));
    }
  }

  /** The tree of a prepared expression, unless it is faulty. */
  known(expression: Expression): Tree | undefined {
    const tree = this.#read(expression);
    return tree instanceof InvalidSqlError ? undefined : tree;
  }

  async parse(expression: Expression): Promise<Tree> {
    await this.prepare([expression]);
    return this.treeOf(expression);
  }

  treeOf(expression: Expression): Tree {
    const tree = this.#read(expression);
    if (tree instanceof InvalidSqlError) throw faultAt(expression.at, "invalid_expression", tree.message);
    return tree;
  }

  #read(expression: Expression): Tree | InvalidSqlError {
    const syntaxOf = (text: string): Syntax => this.#syntax.get(text)?.() as Syntax;
    const key = expression.macros || expression.args ? expression : expression.text;
    if (!this.#trees.has(key) && !textsOf(expression).every((text) => this.#syntax.has(text)))
      return new InvalidSqlError(`An expression is text of at most ${LIMITS.expressionLength} characters.`);
    return remember(this.#trees, key, () => {
      try {
        const tree = expandedTree(expression, syntaxOf, readTree);
        if (sizeOf(tree) <= LIMITS.expressionParts) return tree;
        return new InvalidSqlError("The expression is too intricate. Split it over the columns of a view.");
      } catch (error) {
        if (error instanceof InvalidSqlError) return error;
        throw error;
      }
    });
  }
}
