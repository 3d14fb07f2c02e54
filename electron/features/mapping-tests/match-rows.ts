import type { CdmField } from "../../../shared/model/cdm.ts";

const DATE_TIME = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(:\d\d)?)?$/;

/** One text for each value of a field, so that 1.50 equals 1.5. Undefined if the field cannot hold the value. */
export function canonical({ type }: CdmField, text: string): string | undefined {
  if (type === "text") return text;
  if (type === "integer") return /^[+-]?\d+$/.test(text) ? String(BigInt(text)) : undefined;
  if (type === "float")
    return text.trim() && Number.isFinite(Number(text)) ? String(Number(text)) : undefined;
  const [, day, clock, seconds = ":00"] = DATE_TIME.exec(text) ?? [];
  if (type === "date") return clock ? undefined : day;
  return day && `${day} ${clock ?? "00:00"}${seconds}`;
}

/**
 * Gives as many expected items as possible a found one of their own, and returns those left over on each side.
 * Taking the first fit is not enough: a loose expectation could take the only row that a strict one fits.
 */
export function pairUp<Expected, Found>(
  expected: Expected[],
  found: Found[],
  fits: (one: Expected, other: Found) => boolean,
): { missing: Expected[]; extra: Found[] } {
  const owners = new Map<number, Expected>();
  const place = (one: Expected, tried: Set<number>): boolean =>
    found.some((other, position) => {
      if (tried.has(position) || !fits(one, other)) return false;
      tried.add(position);
      const owner = owners.get(position);
      if (owner !== undefined && !place(owner, tried)) return false;
      owners.set(position, one);
      return true;
    });
  const missing = expected.filter((one) => !place(one, new Set()));
  return { missing, extra: found.filter((_, position) => !owners.has(position)) };
}
