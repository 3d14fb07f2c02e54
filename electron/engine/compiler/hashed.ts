// DuckDB's hash() collides on structured text, so equal hashes prove nothing. Its result therefore travels with
// what was hashed. Joins, groups and partitions compare both, and anything else sees the plain hash.
import type { Operation } from "./expression/tree.ts";
import { combine, type Value } from "./value.ts";

const typeOf = (hashType: string): string => `STRUCT(_hash ${hashType}, _of VARCHAR)`;

export const isHashed = ({ type }: { type?: string }): boolean => /^STRUCT\("?_hash"? /.test(type ?? "");

/** One half of a hashed value. Any other value stays as it is. */
export function half(value: Value, part: "_hash" | "_of"): Value {
  if (!isHashed(value)) return value;
  const type = part === "_hash" && !value.type?.includes("VARCHAR,") ? "UBIGINT" : "VARCHAR";
  return { ...combine([value], ([sql]) => `(${sql}).${part}`), type, failsWhen: value.failsWhen };
}

export const plainHash = (value: Value): Value => half(value, "_hash");

const pair = (hash: Value, of: Value, hashType: string): Value => ({
  ...combine([hash, of], ([a, b]) => `CASE WHEN ${a} IS NOT NULL THEN {_hash: ${a}, _of: ${b}} END`),
  type: typeOf(hashType),
});

const exactText = (operands: Value[]): Value =>
  combine(operands, (sql) => `to_json([${sql.map((one) => `(${one})::VARCHAR`)}])::VARCHAR`);

/** Text that is made of hashes and other values, and that still tells apart what was hashed. */
export const hashedText = (operands: Value[], print: Operation["print"]): Value =>
  pair(combine(operands.map(plainHash), print), exactText(operands), "VARCHAR");

/** The operation's value if it makes, passes on or compares hashed values. */
export function withHashes(tree: Operation, operands: Value[]): Value | undefined {
  if (tree.name === "hash") {
    const parts = [combine(operands.map(plainHash), tree.print), exactText(operands)];
    return { ...combine(parts, ([hash, of]) => `{_hash: ${hash}, _of: ${of}}`), type: typeOf("UBIGINT") };
  }
  const hashed = operands.find(isHashed);
  if (!hashed) return undefined;
  if (/^(\|\||concat|concat_ws)$/.test(tree.name ?? "")) return hashedText(operands, tree.print);
  const alike = (operand: Value | undefined): boolean =>
    operand?.type === hashed.type || operand?.sql === "NULL";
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
