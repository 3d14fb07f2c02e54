import { LIMITS } from "../../../inputs/project/limits.ts";
import { identifier } from "../../../platform/sql.ts";
import { readCall, readWindow } from "./calls.ts";
import { BARE_FUNCTIONS, whyRefused } from "./functions.ts";
import type { Names } from "./macros.ts";
import { equality, rangeComparison, timeCast } from "./on-text.ts";
import { InvalidSqlError, type Syntax } from "./syntax.ts";
import { NULL, nodesOf, scalar, type Tree, textLiteral } from "./tree.ts";

const COMPARISONS: Record<string, string> = {
  COMPARE_EQUAL: "=",
  COMPARE_NOTEQUAL: "<>",
  COMPARE_LESSTHAN: "<",
  COMPARE_GREATERTHAN: ">",
  COMPARE_LESSTHANOREQUALTO: "<=",
  COMPARE_GREATERTHANOREQUALTO: ">=",
  COMPARE_DISTINCT_FROM: "IS DISTINCT FROM",
  COMPARE_NOT_DISTINCT_FROM: "IS NOT DISTINCT FROM",
};

const OPERATORS: Record<string, (operands: string[]) => string> = {
  OPERATOR_NOT: ([value]) => `(NOT ${value})`,
  OPERATOR_IS_NULL: ([value]) => `(${value} IS NULL)`,
  OPERATOR_IS_NOT_NULL: ([value]) => `(${value} IS NOT NULL)`,
  OPERATOR_TRY: ([value]) => `TRY(${value})`,
  ARRAY_EXTRACT: ([list, position]) => `(${list})[${position}]`,
  ARRAY_SLICE: ([list, ...range]) =>
    `(${list})[${range.map((end) => (end === "list_value()" ? "" : end)).join(":")}]`,
  ARRAY_CONSTRUCTOR: (items) => `[${items}]`,
  STRUCT_EXTRACT: ([value, name]) => `struct_extract(${value}, ${name})`,
};

function unsupported(syntax: Syntax): InvalidSqlError {
  return new InvalidSqlError(
    syntax.class === "SUBQUERY"
      ? "A subquery is not allowed in a step. Join other files with 'with', or use a view."
      : `This kind of SQL (${syntax.class === "OPERATOR" ? syntax.type : syntax.class}) is not allowed in a step.`,
  );
}

function readLiteral(syntax: Syntax): Tree {
  const { kind, text = "" } = syntax.literal ?? {};
  if (kind === "NULL_LITERAL") return NULL;
  if (kind === "STRING") return textLiteral(text);
  if (!/^(-?[\d.][\d._eE+-]*|true|false)$/i.test(text)) throw unsupported(syntax);
  const sql = text.startsWith("-") ? `(${text})` : text;
  return { kind: "literal", sql, text, type: kind === "INTEGER" ? "integer" : "other" };
}

function readType(syntax: Syntax | undefined): string {
  if (syntax?.class === "CONSTANT" && /^\d+$/.test(syntax.literal?.text ?? ""))
    return `${syntax.literal?.text}`;
  const name = syntax?.type_name?.toUpperCase() ?? "";
  if (!/^[A-Z][A-Z\d_ ]*$/.test(name)) throw new InvalidSqlError("This type is not allowed in a step.");
  const details = syntax?.children?.map(readType);
  if (name === "LIST") return `${details}[]`;
  // In DuckDB a bare NUMERIC keeps three decimals, and a FLOAT seven digits, so that 0.0004 and 0.1 would change.
  if (!details && /^(NUMERIC|DEC|DECIMAL|FLOAT4?|REAL)$/.test(name)) return "DOUBLE";
  return details ? `${name}(${details})` : name;
}

const mayFail = (tree: Tree): boolean =>
  [...nodesOf(tree)].some(
    (node) => node.kind !== "column" && !(node.kind === "literal" && node.type === "text") && node !== tree,
  );

/** DuckDB reorders the terms of AND and OR as it goes. Here they are evaluated left to right, and short-circuit. */
function readLogic(operator: "AND" | "OR", operands: Tree[]): Tree {
  const plain = (terms: string[]): string => `(${terms.join(` ${operator} `)})`;
  const decided =
    operator === "AND"
      ? (term: string) => `WHEN NOT ${term} THEN false`
      : (term: string) => `WHEN ${term} THEN true`;
  const lazy = (terms: string[]): string =>
    `CASE ${terms.slice(0, -1).map(decided).join(" ")} ELSE ${plain(terms)} END`;
  return {
    kind: "scalar",
    name: operator,
    operands,
    surelyTries: 1,
    print: operands.some(mayFail) ? lazy : plain,
  };
}

/** Reads DuckDB's syntax tree. Whatever is not named here is refused, which is what confines a step. */
export function readTree(syntax: Syntax | undefined, names: Names, depth: number): Tree {
  if (!syntax) return NULL;
  if (depth > LIMITS.expressionNesting) {
    throw new InvalidSqlError(`The expression is nested over ${LIMITS.expressionNesting} deep, the limit.`);
  }
  const read = (child: Syntax | undefined): Tree => readTree(child, names, depth + 1);
  const children = (): Tree[] => (syntax.children ?? []).map(read);
  switch (syntax.class) {
    case "CONSTANT":
      return readLiteral(syntax);
    case "COLUMN_REF": {
      const path = (syntax.column_names ?? []).map((name) => name.toLowerCase());
      const name = path.join(".");
      if (BARE_FUNCTIONS.has(name)) throw new InvalidSqlError(whyRefused(name, 0) ?? name);
      const [first = "", ...fields] = path;
      const bound = names.bound.get(first);
      if (!bound) return { kind: "column", path };
      // A parameter may stand for a `with` name, and a lambda's for a struct.
      if (bound.kind === "column" && fields.length > 0)
        return { kind: "column", path: [...bound.path, ...fields] };
      return fields.reduce(
        (struct, field) => scalar([struct], ([sql]) => `(${sql}).${identifier(field)}`),
        bound,
      );
    }
    case "CAST": {
      const [value, type, lenient] = [
        read(syntax.child),
        readType(syntax.type_expr),
        syntax.try_cast === true,
      ];
      return { kind: "cast", operands: [value], type, lenient, onText: timeCast(value, type, lenient) };
    }
    case "FUNCTION": {
      const given = (): Tree[] => (syntax.arguments ?? []).map(({ expression }) => read(expression));
      const isPlain = !syntax.schema && !syntax.is_operator && !syntax.arguments?.some(({ name }) => name);
      return (
        (isPlain && names.expand(`${syntax.function_name}`.toLowerCase(), given, depth)) ||
        readCall(syntax, read)
      );
    }
    case "WINDOW":
      return readWindow(syntax, read);
    case "CONJUNCTION":
      return readLogic(syntax.type === "CONJUNCTION_AND" ? "AND" : "OR", children());
    case "COMPARISON": {
      const operator = COMPARISONS[syntax.type];
      if (!operator) throw unsupported(syntax);
      const operands = [read(syntax.left), read(syntax.right)];
      const print = ([a, b]: string[]): string => `(${a} ${operator} ${b})`;
      if (/DISTINCT/.test(syntax.type)) return { kind: "comparison", operands, print };
      return /THAN/.test(syntax.type)
        ? rangeComparison(operator, operands, print)
        : equality(operands, print);
    }
    case "BETWEEN":
      return rangeComparison(
        /NOT/.test(syntax.type) ? "NOT BETWEEN" : "BETWEEN",
        [syntax.input, syntax.lower, syntax.upper].map(read),
        ([value, low, high]) =>
          `(${value} ${/NOT/.test(syntax.type) ? "NOT " : ""}BETWEEN ${low} AND ${high})`,
      );
    case "CASE": {
      const branches = (syntax.case_checks ?? []).flatMap((check) => [check.when_expr, check.then_expr]);
      const operands = [...branches, syntax.else_expr].map(read);
      const keyword = (position: number): string =>
        position === branches.length ? "ELSE" : position % 2 ? "THEN" : "WHEN";
      return {
        kind: "choice",
        operands,
        results: [...operands.keys()].filter((position) => keyword(position) !== "WHEN"),
        print: (sql) =>
          `CASE ${sql.map((operand, position) => `${keyword(position)} ${operand}`).join(" ")} END`,
      };
    }
    case "COLLATE": {
      const collation = (syntax.collation ?? "").split(".").map(identifier).join(".");
      return {
        kind: "scalar",
        operands: [read(syntax.child)],
        print: ([value]) => `(${value} COLLATE ${collation})`,
      };
    }
    case "LAMBDA": {
      if (syntax.syntax_type !== "LAMBDA_KEYWORD") {
        throw new InvalidSqlError(
          "In place of ->, write 'lambda x: …' for a function, or json_extract for JSON.",
        );
      }
      const parameters = syntax.lhs?.arguments?.map(({ expression }) => expression) ?? [syntax.lhs];
      // The depth keeps a named expression's own lambda from capturing a variable of its caller.
      const variables = parameters.map((parameter): [string, Tree & { kind: "variable" }] => {
        const name = `${parameter?.column_names?.[0]}`.toLowerCase();
        return [name, { kind: "variable", name: identifier(`lambda ${name} ${depth}`) }];
      });
      return {
        kind: "scalar",
        surelyTries: 0,
        variable: variables[0]?.[1].name,
        operands: [
          readTree(syntax.expr, { ...names, bound: new Map([...names.bound, ...variables]) }, depth + 1),
        ],
        print: ([body]) => `lambda ${variables.map(([, { name }]) => name)}: ${body}`,
      };
    }
    case "OPERATOR": {
      const operands = children();
      if (syntax.type === "OPERATOR_COALESCE") {
        return {
          kind: "choice",
          operands,
          results: [...operands.keys()],
          name: "coalesce",
          print: (sql) => `coalesce(${sql.join(", ")})`,
        };
      }
      if (/^COMPARE_(NOT_)?IN$/.test(syntax.type)) {
        const operator = syntax.type === "COMPARE_IN" ? "IN" : "NOT IN";
        return equality(operands, ([value, ...list]) => `(${value} ${operator} (${list.join(", ")}))`);
      }
      const print = OPERATORS[syntax.type];
      if (print)
        return {
          kind: "scalar",
          operands,
          print,
          name: syntax.type === "ARRAY_CONSTRUCTOR" ? "list_value" : undefined,
          surelyTries: syntax.type === "OPERATOR_TRY" ? 0 : undefined,
        };
      throw unsupported(syntax);
    }
    default:
      throw unsupported(syntax);
  }
}
