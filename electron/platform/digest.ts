import { hash } from "node:crypto";

/** A short, stable name for a JSON value. */
export function digestOf(value: unknown): string {
  return hash("sha256", JSON.stringify(value), "hex").slice(0, 32);
}
