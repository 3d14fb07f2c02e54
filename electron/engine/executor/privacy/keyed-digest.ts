import type { Database } from "../../../platform/database.ts";
import type { MapRows } from "../map-rows.ts";

/** Gives the SQL of a text's HMAC-SHA-256, in hexadecimal. */
export type KeyedDigest = (text: string) => string;

const BLOCK_BYTES = 64;

/**
 * DuckDB has SHA-256 but no HMAC, so this builds one as RFC 2104 defines it. The key reaches DuckDB as a bound
 * parameter and stays in a scratch table, so it is in no SQL text, cache key or error message.
 */
export async function keyedDigest(db: Database, rows: MapRows, key: Buffer): Promise<KeyedDigest> {
  const { blobValue } = await import("@duckdb/node-api");
  const [table] = await rows.create(
    "pads",
    "SELECT ''::BLOB AS inner_pad, ''::BLOB AS outer_pad WHERE false",
  );
  const pads = [0x36, 0x5c].map((pad) =>
    blobValue(Uint8Array.from({ length: BLOCK_BYTES }, (_, place) => (key[place] ?? 0) ^ pad)),
  );
  await db.withConnection((connection) => connection.run(`INSERT INTO ${table} VALUES ($1, $2)`, pads));
  return (text) =>
    `sha256((SELECT outer_pad FROM ${table}) || unhex(sha256((SELECT inner_pad FROM ${table}) || encode(${text}))))`;
}
