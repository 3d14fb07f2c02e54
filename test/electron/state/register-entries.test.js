import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { withDigests } from "../../../electron/state/ids/entries.ts";
import { testQueryContext } from "../../support/query-context.js";

// A register outlives every release, so these bits must never change.
test("a key's digest and mask are the first 128 and the last 64 bits of its salted SHA-256", async () => {
  const { db } = await testQueryContext();
  const rows = await db.all(`SELECT _stable AS key, _digest::VARCHAR AS digest, printf('%016x', _mask) AS mask
    FROM (${withDigests("SELECT 'läb|' || n AS _stable FROM range(2000) AS keys(n)", "salt")})`);
  expect(rows).toHaveLength(2000);
  for (const { key, digest, mask } of rows) {
    const sha = hash("sha256", `salt${key}`);
    expect([digest.replaceAll("-", ""), mask]).toEqual([sha.slice(0, 32), sha.slice(48)]);
  }
});
