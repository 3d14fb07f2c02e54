import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { chainProject } from "../../../support/cli.js";
import { editFile } from "../../../support/folders.js";
import { hasPostgres, staleSteps, usePostgres } from "../../../support/postgres.js";

const server = usePostgres();

/** The number of people, and who had the drug and the first observation: all three change together. */
const GLIMPSE = `SELECT concat_ws(' ', (SELECT count(*) FROM cdm.person), (SELECT min(person_id) FROM cdm.drug_exposure),
  (SELECT person_id FROM cdm.observation WHERE observation_id = 1)) AS cdm`;
const [OLD, NEW] = ["3 1 3", "4 2 4"];

const glimpse = async (site) => (await site.sql(GLIMPSE))[0].cdm;

async function session(site, sql) {
  const client = await site.connect();
  onTestFinished(() => client.end());
  await client.query(sql);
  return client;
}

/** A published chain with a new first patient waiting, and a reader that notes every state it sees. */
async function changedChain() {
  const site = await server.site(chainProject());
  await site.succeed("run");
  editFile(site.project, "source/patients.csv", "007,", "p0,1999-01-01,M\n007,");
  const seen = new Set([await glimpse(site)]);
  let polling = true;
  const poller = (async () => {
    // While the server is down there is nothing to see.
    for (; polling; await sleep(30))
      await glimpse(site).then(
        (cdm) => seen.add(cdm),
        () => {},
      );
  })();
  onTestFinished(async () => {
    polling = false;
    await poller;
    expect([...seen].filter((cdm) => cdm !== OLD && cdm !== NEW)).toEqual([]);
  });
  return site;
}

/** Starts a cascade, and holds its publish at an event, with some tables loaded already, until `release`. */
async function heldAt(site, event) {
  await site.sql(`
    CREATE FUNCTION public.pause() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NEW; END';
    CREATE TRIGGER pause ${event} EXECUTE FUNCTION public.pause()`);
  const holder = await session(site, "SELECT pg_advisory_lock(1)");
  const run = site.start("rerun", "person", "--yes");
  await site.blocked();
  return { ...run, release: () => holder.query("SELECT pg_advisory_unlock(1)") };
}

const MIDWAY = "AFTER DELETE ON cdm.measurement";
const MID_COPY = "BEFORE INSERT ON cdm.measurement FOR EACH ROW";

/** The server then commits, but keeps its answer back for a standby that never comes. */
async function heldAfterCommit(site) {
  const setStandby = async (name) => {
    await site.sql(`ALTER SYSTEM SET synchronous_standby_names = '${name}'`);
    await site.sql("SELECT pg_reload_conf()");
  };
  await setStandby("nobody");
  onTestFinished(() => setStandby(""));
  const run = site.start("rerun", "person", "--yes");
  const waiting = async () =>
    (await site.sql("SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND query = 'COMMIT'")).length;
  await vi.waitUntil(waiting, { timeout: 60_000, interval: 25 });
  return { ...run, release: () => setStandby("") };
}

async function expectSettled(site) {
  const status = await site.succeed("status");
  expect(status.latestRun).toMatchObject({ id: 2, status: "succeeded" });
  expect(staleSteps(status)).toEqual({});
  expect(await glimpse(site)).toBe(NEW);
}

describe.skipIf(!hasPostgres)("a publish to PostgreSQL", () => {
  test("is neither seen nor held up by a reader in mid-transaction", async () => {
    const site = await changedChain();
    // One has only its snapshot, which is what TRUNCATE would betray; the other holds locks as well.
    const readers = [
      await session(site, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1"),
      await session(site, `BEGIN ISOLATION LEVEL REPEATABLE READ; ${GLIMPSE}`),
    ];
    await site.succeed("run");
    for (const reader of readers) expect((await reader.query(GLIMPSE)).rows).toEqual([{ cdm: OLD }]);
    expect(await glimpse(site)).toBe(NEW);
  });

  test("shows its first tables whole even to a transaction that began before them", async () => {
    const site = await server.site(chainProject());
    const reader = await session(site, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    await site.succeed("run");
    expect((await reader.query(GLIMPSE)).rows).toEqual([{ cdm: OLD }]);
  });

  test("is finished by resume when Warren is killed midway", async () => {
    const site = await changedChain();
    const run = await heldAt(site, MIDWAY);
    run.child.kill("SIGKILL");
    await run.done;
    expect(await glimpse(site)).toBe(OLD);
    await run.release();
    await site.succeed("resume");
    await expectSettled(site);
  });

  test("waits, when the server is killed midway, and is finished by resume", async () => {
    const site = await changedChain();
    // More than the socket holds, so that Warren is still sending.
    appendFileSync(join(site.project, "source/labs.csv"), "7,2020-02-14,sodium,139.5,\n".repeat(40_000));
    const run = await heldAt(site, MID_COPY);
    await server.crash();
    const { code, json } = await run.done;
    const status = await site.succeed("status");
    await server.start();
    expect([code, json.error.code]).toEqual([1, "postgres_connection_lost"]);
    expect(status.activeRun).toMatchObject({ id: 2, orphaned: true });
    expect(await glimpse(site)).toBe(OLD);
    await site.succeed("resume");
    await expectSettled(site);
  });

  test("that the server committed is never undone or repeated, though Warren died and cannot ask", async () => {
    const site = await changedChain();
    const run = await heldAfterCommit(site);
    run.child.kill("SIGKILL");
    await run.done;
    await run.release();
    await vi.waitUntil(async () => (await glimpse(site)) === NEW, { timeout: 60_000 });
    const versions = await site.sql("SELECT xmin::text FROM cdm.person");

    expect((await site.as({ PGDATABASE: "postgres" }).warren("resume")).json.error.code).toBe(
      "postgres_moved",
    );
    await server.crash();
    const aborted = await site.warren("abort");
    await server.start();
    expect(aborted.json.error).toMatchObject({
      code: "postgres_unreachable",
      message: expect.stringContaining("the old CDM or the new one"),
    });

    await expectSettled(site);
    expect(await site.sql("SELECT xmin::text FROM cdm.person")).toEqual(versions);
  });

  test("can be aborted while it loads, or once its connection has dropped", async () => {
    const site = await changedChain();
    const run = await heldAt(site, MIDWAY);
    run.child.kill("SIGINT");
    expect((await run.done).json.status).toBe("aborted");

    const others = "FROM pg_stat_activity WHERE application_name = 'warren'";
    await vi.waitUntil(async () => (await site.sql(`SELECT ${others}`)).length === 0, { timeout: 60_000 });
    const again = site.start("rerun", "person", "--yes");
    await site.blocked();
    await site.sql(`SELECT pg_terminate_backend(pid) ${others}`);
    expect((await again.done).json.error.code).toBe("postgres_connection_lost");
    expect((await site.succeed("abort")).status).toBe("aborted");
    expect(await glimpse(site)).toBe(OLD);
    expect(staleSteps(await site.succeed("status"))).toEqual({
      person: [expect.stringContaining("patients.csv")],
    });
  });

  test("gives up on a lock that is held too long, naming who holds it", async () => {
    const site = await changedChain();
    const writer = await session(site, "BEGIN; LOCK cdm.measurement IN ROW EXCLUSIVE MODE");
    const { code, json } = await site
      .as({ PGOPTIONS: "-c lock_timeout=100" })
      .warren("rerun", "person", "--yes");
    expect([code, json.status, json.problem.code]).toEqual([1, "failed", "postgres_locked"]);
    expect(json.problem.message).toContain(`process ${writer.processID} (admin) on measurement`);
    expect(await glimpse(site)).toBe(OLD);
    await writer.query("ROLLBACK");
    await site.succeed("rerun", "person", "--yes");
    expect(await glimpse(site)).toBe(NEW);
  });
});
