// DuckDB's hash() collides on structured text, so equal hashes prove nothing. Its result therefore travels with
// what was hashed. Joins, groups and partitions compare both, and anything else sees the plain hash.
import type { Operation, Tree } from "./expression/tree.ts";
import { UNKNOWN } from "./questions.ts";
import { combine, PENDING, type Value } from "./value.ts";

const HASHED = /^STRUCT\("?_hash"? (.+), "?_of"? VARCHAR\)$/;
/** A hash that has become one of these types, or a list or struct, keeps enough bits to count as a key. */
const WIDE = /^(VARCHAR|U?(INTEGER|BIGINT|HUGEINT)|DOUBLE|DECIMAL\(.*|STRUCT\(.*|TUPLE\(.*|.*\[\])$/;
const KEEPS_ALL =
  /^(\|\||concat|concat_ws|format|printf|[-+*~]|xor|abs|hex|to_hex|bin|to_base|md5|md5_number|sha1|sha256|[lr]pad|[lr]?trim|upper|lower|reverse|list_value|row|struct_pack|to_json)$/;

const hashedType = (hashType: string): string => `STRUCT(_hash ${hashType}, _of VARCHAR)`;

export const isHashed = ({ type }: { type?: string }): boolean => HASHED.test(type ?? "");

/** Takes either the hash or its input from a hashed value. Any other value stays as it is. */
function half(value: Value, part: "_hash" | "_of"): Value {
  if (!isHashed(value)) return value;
  const type = part === "_hash" ? HASHED.exec(value.type ?? "")?.[1] : "VARCHAR";
  return { ...combine([value], ([sql]) => `(${sql}).${part}`), type, failsWhen: value.failsWhen };
}

export const plainHash = (value: Value): Value => half(value, "_hash");

/** A hashed value as text that is the same whatever type its hash was cast to. */
export const hashedKey = (sql: string): string => `((${sql})._hash::VARCHAR || ' ' || (${sql})._of)`;

const exactText = (operands: Value[]): Value =>
  combine(operands, (sql) => `to_json([${sql.map((one) => `(${one})::VARCHAR`)}])::VARCHAR`);

/** Pairs `result`, of `type`, which was computed from the operands' hashes, with the inputs of those hashes. */
export function stillHashed(result: Value, type: string, operands: Value[]): Value {
  if (type === UNKNOWN) return PENDING;
  if (!WIDE.test(type)) return result;
  const parts = operands.filter(isHashed).map((operand) => half(operand, "_of"));
  const print = ([hash, ...of]: string[]): string =>
    `CASE WHEN ${hash} IS NOT NULL THEN {_hash: ${hash}, _of: concat(${of})} END`;
  return { ...combine([result, ...parts], print), type: hashedType(type) };
}

/** The value of a constant such as `(2 ** 62)::bigint - 1`, or NaN. */
function constant(tree: Tree | undefined): number {
  if (tree?.kind === "literal") return Number(tree.text);
  if (tree?.kind === "cast") return constant(tree.operands[0]);
  if (tree?.kind !== "scalar") return Number.NaN;
  const [a, b] = [constant(tree.operands[0]), constant(tree.operands[1])];
  if (/^(\*\*|\^|pow|power)$/.test(tree.name ?? "")) return a ** b;
  return { "<<": a * 2 ** b, "*": a * b, "+": a + b, "-": a - b }[tree.name ?? ""] ?? Number.NaN;
}

/** Whether the result still identifies what was hashed. `hash(id) % 10` does not: it is meant to put ids together. */
function identifies({ name = "", operands: [, second, third] }: Operation): boolean {
  if (/^(%|&|mod)$/.test(name)) return constant(second) >= 1e9;
  if (name === "left" || name === "right") return constant(second) >= 8;
  if (name === "substr" || name === "substring")
    return constant(second) <= 8 && (!third || constant(third) >= 8);
  if (name === "//") return constant(second) <= 2 ** 33;
  if (name === ">>") return constant(second) <= 33;
  return KEEPS_ALL.test(name);
}

/** The operation's value if it makes, passes on or compares hashed values. */
export function withHashes(
  tree: Operation,
  operands: Value[],
  typeOf: (value: Value) => string,
): Value | undefined {
  const plain = (): Value => combine(operands.map(plainHash), tree.print);
  if (tree.name === "hash") {
    const parts = [plain(), exactText(operands)];
    return { ...combine(parts, ([hash, of]) => `{_hash: ${hash}, _of: ${of}}`), type: hashedType("UBIGINT") };
  }
  const hashed = operands.find(isHashed);
  if (!hashed) return undefined;
  if (identifies(tree)) return stillHashed(plain(), typeOf(plain()), operands);
  // As a sort key, it puts the values of one hash in order too, so that they do not share a rank.
  if (tree.kind === "scalar" && tree.ranks) return hashed;
  const alike = (operand: Value | undefined): boolean =>
    operand !== undefined && (isHashed(operand) || operand.sql === "NULL");
  if (tree.kind === "comparison") return operands.every(alike) ? combine(operands, tree.print) : undefined;
  if (tree.kind !== "choice" || !tree.results.includes(operands.indexOf(hashed))) return undefined;
  // A result that is no hash, as in coalesce(hash(id), 0), stands for itself.
  const results = operands.map((operand, position) =>
    alike(operand) || !tree.results.includes(position)
      ? operand
      : combine([operand], ([sql]) => `{_hash: ${sql}, _of: ''}::${hashed.type}`),
  );
  return { ...combine(results, tree.print), type: hashed.type };
}
