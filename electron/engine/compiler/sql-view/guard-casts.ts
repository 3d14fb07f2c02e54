// In a view's SQL, text no longer knows which file it came from, and DuckDB's casts read only ISO dates and decimal
// points. So each cast first checks its text, and fails on a value that it might read differently from the file's settings.
import { InvalidSqlError, type Syntax } from "../expression/syntax.ts";
import {
  argumentsOf,
  call,
  cast,
  constant,
  expressionsOf,
  functionOf,
  partsIn,
  type Query,
} from "./statement.ts";

/** What the settings of a view's sources say of their text. */
export type TextSettings = {
  /** Some file has a decimal comma, so 1.234 may be over a thousand. */
  decimalComma: boolean;
  dateOrders: string[];
  timeZone: string | null;
};

/** Marks a guard's error. The value follows it. */
export const UNREADABLE = "Unreadable in a view's SQL: ";

export const POINT_GROUPS = "[+-]?[1-9]\\d{0,2}(\\.\\d{3})+";
const WITH_COMMA = "[+-]?[\\d. ]*,\\d[\\d.,]*";
const FRACTION = "[+-]?\\d*\\.\\d*[1-9]\\d*";
const LOCAL_DATE = "\\d{1,2}[./ -]\\w{1,9}[./ -]\\d{2,4}.*|\\d{8}";

const NESTING = 6;

/** The text that DuckDB would misread as this type, or take for no value at all. Null if the type is not at risk. */
function riskyText(type: string, { decimalComma, timeZone }: TextSettings): string | null {
  const number = `${WITH_COMMA}${decimalComma ? `|${POINT_GROUPS}` : ""}`;
  if (/^(u?(tiny|small|big|huge)?int(eger|\d*)|long|short|signed)$/.test(type))
    return `${number}|${FRACTION}`;
  if (/^(double|float\d?|real|dec(imal)?|numeric)$/.test(type)) return number;
  if (/^timestamp(tz| with time zone)$/.test(type)) return LOCAL_DATE;
  const offset = `.*:\\d\\d(\\.\\d+)? ?([+-]\\d[\\d:]*${timeZone ? "|Z" : ""})`;
  return /^(date|datetime|timestamp.*)$/.test(type) ? `${LOCAL_DATE}|${offset}` : null;
}

/** The same value, of the same type. DuckDB drops the check where the value is not text. */
function guarded(value: Syntax, pattern: string): Syntax {
  const text = call("concat", value);
  const type = call("typeof", value);
  const isOther = {
    class: "COMPARISON",
    type: "COMPARE_NOTEQUAL",
    left: type,
    right: constant("STRING", "VARCHAR"),
  };
  const isRisky = call("regexp_full_match", text, constant("STRING", `\\s*(${pattern})\\s*`));
  // This cast fails on risky text. error() would too, but a window cannot be ordered by that.
  const message = call("concat", constant("STRING", UNREADABLE), text);
  const fails = cast(
    {
      class: "CASE",
      type: "CASE_EXPR",
      case_checks: [{ when_expr: isRisky, then_expr: message }],
      else_expr: constant("STRING", "false"),
    },
    "BOOLEAN",
  );
  const case_checks = [
    { when_expr: isOther, then_expr: value },
    { when_expr: fails, then_expr: value },
  ];
  return { class: "CASE", type: "CASE_EXPR", case_checks, else_expr: value };
}

function checkDateFormat(format: string, { dateOrders }: TextSettings): void {
  if (format.includes("%y"))
    throw new InvalidSqlError(
      "%y does not show the century. Cast the column under 'inputs', with 'two_digit_years_from'.",
    );
  const order = /^%-?d.%-?m/.test(format) ? "dmy" : /^%-?m.%-?d/.test(format) ? "mdy" : null;
  if (order && dateOrders.length > 0 && !dateOrders.includes(order))
    throw new InvalidSqlError(
      `'${format}' goes against the source's 'date_order: ${dateOrders[0]}'. Cast the column under 'inputs'.`,
    );
}

const isNumber = (syntax: Syntax | undefined): boolean => /INTEGER|NUMERIC/.test(syntax?.literal?.kind ?? "");

/** Changes the statement. */
export function guardCasts(statement: Query, settings: TextSettings): void {
  const depths = new Map<Syntax, number>();
  const guard = (value: Syntax, type: string): Syntax => {
    const pattern = riskyText(type.toLowerCase(), settings);
    if (!pattern || value.class === "CONSTANT" || value.class === "STAR") return value;
    // A guard repeats its value, so guards within guards multiply.
    const depth = 1 + Math.max(0, ...expressionsOf(value, true).map((inner) => depths.get(inner) ?? 0));
    if (depth > NESTING)
      throw new InvalidSqlError("Casts are nested too deep. Split the expression over two SELECTs.");
    const result = guarded(value, pattern);
    depths.set(result, depth);
    return result;
  };
  // The innermost come first.
  for (const syntax of expressionsOf(statement, true).reverse()) {
    const { child, left, right, children = [] } = syntax;
    if (syntax.class === "CAST" && child) syntax.child = guard(child, syntax.type_expr?.type_name ?? "");
    // DuckDB implicitly casts text that is tested for equality with a number.
    if (/^COMPARE_(NOT_?)?(EQUAL|DISTINCT_FROM)$/.test(syntax.type) && left && right) {
      if (isNumber(right)) syntax.left = guard(left, right.literal?.kind ?? "");
      if (isNumber(left)) syntax.right = guard(right, left.literal?.kind ?? "");
    }
    if (/^COMPARE_(NOT_)?IN$/.test(syntax.type) && children[0] && children.some(isNumber))
      children[0] = guard(
        children[0],
        children.some(({ literal }) => literal?.kind === "NUMERIC") ? "double" : "integer",
      );
    if (/^(try_)?strptime$/.test(functionOf(syntax)))
      for (const format of expressionsOf(argumentsOf(syntax).slice(1)))
        checkDateFormat(format.literal?.text ?? "", settings);
  }
}

/** The parts of an expression in DuckDB's bound plan, as json_serialize_plan gives it. */
type Bound = { type: string; alias?: string; return_type?: { id: string }; children?: Bound[] };

/**
 * DuckDB casts text that is compared with a date or a number, which only its bound plan shows. It would take 03-04-20
 * for a day in the year 3, and 2.6 for the integer 3. So a cast of a column's text that has no guard is refused.
 */
export function refuseImplicitCasts(plan: object, settings: TextSettings): void {
  for (const { type, return_type: target, children: [value] = [] } of partsIn(plan, true) as Bound[]) {
    if (type !== "OPERATOR_CAST" || value?.return_type?.id !== "VARCHAR") continue;
    const to = target?.id.toLowerCase() ?? "";
    const column = (partsIn(value, true) as Bound[]).find((part) => /^BOUND_(COLUMN_)?REF$/.test(part.type));
    const isGuarded = value.type === "CASE_EXPR" && JSON.stringify(value).includes(UNREADABLE);
    if (!column || isGuarded || !riskyText(to, settings)) continue;
    throw new InvalidSqlError(
      `${column.alias ? `'${column.alias}'` : "A column"} is text, but is used as ${to.toUpperCase()}, so it could be misread. Cast it under 'inputs'.`,
    );
  }
}
