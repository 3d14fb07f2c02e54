import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { withSession } from "../../../../electron/targets/postgres/session.ts";
import { chainProject } from "../../../support/cli.js";
import { editFile, tempFolder, writeFiles } from "../../../support/folders.js";
import { hasPostgres, staleSteps, usePostgres } from "../../../support/postgres.js";

const PASSWORD = "s3:cr\\et pässword";
const certificates = tempFolder();
const pem = (name) => join(certificates, name);

function makeCertificate(name, subject, issuer) {
  const signing = issuer
    ? ["-CA", `${issuer}.crt`, "-CAkey", `${issuer}.key`, "-addext", "basicConstraints=CA:FALSE"]
    : [];
  const key = [
    "-newkey",
    "ec",
    "-pkeyopt",
    "ec_paramgen_curve:prime256v1",
    "-nodes",
    "-keyout",
    `${name}.key`,
  ];
  execFileSync(
    "openssl",
    ["req", "-x509", ...key, "-subj", `/CN=${subject}`, "-out", `${name}.crt`, ...signing],
    { cwd: certificates, stdio: "ignore" },
  );
}

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

const HBA = `
local all admin trust
local all all scram-sha-256
hostssl all holder cert
hostssl all secure scram-sha-256
hostnossl all plain scram-sha-256
hostssl all trusted trust
`.replace(/^(host\w+ all \w+)/gm, "$1 127.0.0.1/32");

const server = usePostgres(async () => {
  makeCertificate("root", "Test authority");
  makeCertificate("stranger", "Another authority");
  makeCertificate("server", "db.test", "root");
  makeCertificate("client", "holder", "root");
  const files = ["root.crt", "server.crt", "server.key"].map((name) => [name, readFileSync(pem(name))]);
  return {
    port: await freePort(),
    settings: { ssl: "on", ssl_ca_file: "root.crt" },
    files: { ...Object.fromEntries(files), "pg_hba.conf": HBA },
  };
});

/** How a login with these variables turns out: the link that it got, or the problem. */
async function login(variables, connection = {}) {
  onTestFinished(() => vi.unstubAllEnvs());
  vi.unstubAllEnvs();
  for (const [name, value] of Object.entries({ ...server.env("postgres"), ...variables }))
    vi.stubEnv(name, value);
  const link = async (session) =>
    `${(await session.one("SELECT current_user")).current_user} ${session.encrypted ? "tls" : "plain"}`;
  return withSession({ schema: "cdm", connection }, { access: "read" }, link).catch(
    ({ problem }) => `${problem.code}: ${problem.message}`,
  );
}

function privateFile(text) {
  const path = join(tempFolder({ file: text }), "file");
  chmodSync(path, 0o600);
  return path;
}

describe.skipIf(!hasPostgres)("connecting as psql would", () => {
  beforeAll(() =>
    server.query(
      "postgres",
      ["secure", "plain", "holder", "trusted"]
        .map((role) => `CREATE ROLE ${role} LOGIN SUPERUSER PASSWORD '${PASSWORD}'`)
        .join(";"),
    ),
  );
  const overTcp = { PGHOST: "127.0.0.1", PGUSER: "secure", PGPASSWORD: PASSWORD };
  const byName = { PGHOST: "db.test", PGHOSTADDR: "127.0.0.1" };
  const [root, stranger] = [{ PGSSLROOTCERT: pem("root.crt") }, { PGSSLROOTCERT: pem("stranger.crt") }];

  test.for([
    ["TLS is preferred, unverified", {}, /^secure tls/],
    ["prefer falls back when only plain is let in", { PGUSER: "plain" }, /^plain plain/],
    ["allow turns to TLS when it must", { PGSSLMODE: "allow" }, /^secure tls/],
    ["disable never does", { PGSSLMODE: "disable" }, /^postgres_login.*pg_hba/],
    ["require accepts any certificate", { PGSSLMODE: "require" }, /^secure tls/],
    ["require never falls back", { PGSSLMODE: "require", PGUSER: "plain" }, /^postgres_login/],
    ["require verifies once there is a root", { PGSSLMODE: "require", ...stranger }, /^postgres_tls/],
    ["verify-ca ignores the name", { PGSSLMODE: "verify-ca", ...root }, /^secure tls/],
    ["verify-ca needs a root", { PGSSLMODE: "verify-ca" }, /^postgres_settings.*root\.crt/],
    ["verify-full refuses another name", { PGSSLMODE: "verify-full", ...root }, /^postgres_tls/],
    [
      "verify-full checks PGHOST, not PGHOSTADDR",
      { PGSSLMODE: "verify-full", ...root, ...byName },
      /^secure tls/,
    ],
    ["the system's roots imply verify-full", { PGSSLROOTCERT: "system", ...byName }, /^postgres_tls/],
    [
      "a mistyped root is no excuse",
      { PGSSLMODE: "require", PGSSLROOTCERT: pem("typo") },
      /^postgres_settings.*typo/,
    ],
    ["a mistyped mode is refused", { PGSSLMODE: "verify_full" }, /^postgres_settings.*PGSSLMODE/],
    [
      "a client certificate logs in",
      { PGUSER: "holder", PGSSLCERT: pem("client.crt"), PGSSLKEY: pem("client.key") },
      /^holder tls/,
    ],
    ["channel binding can be required", { PGCHANNELBINDING: "require" }, /^secure tls/],
    [
      "and is then insisted on",
      { PGCHANNELBINDING: "require", PGUSER: "trusted" },
      /^postgres_login.*binding/,
    ],
    ["a demand that cannot be met stops it", { PGGSSENCMODE: "require" }, /^postgres_settings.*PGGSSENCMODE/],
    [
      "a wrong password is named as such",
      { PGPASSWORD: "wrong" },
      /^postgres_login.*password authentication failed/,
    ],
    ["so is a missing database", { PGDATABASE: "absent" }, /^postgres_no_database/],
  ])("%s", async ([, variables, outcome]) => {
    expect(await login({ ...overTcp, ...variables })).toMatch(outcome);
  });

  test("a socket takes no TLS, and a password comes from the first matching line of a private file", async () => {
    const escaped = PASSWORD.replace(/[:\\]/g, "\\$&");
    const PGPASSFILE = privateFile(
      `#*:*:*:*:no\r\n*:*:*:other:no\r\n${server.folder}:*:postgres:secure:${escaped}\r\n*:*:*:secure:no\r\n`,
    );
    const variables = { PGUSER: "secure", PGSSLMODE: "require", PGPASSFILE };
    expect(await login(variables)).toBe("secure plain");
    expect(await login({ ...variables, PGUSER: "plain" })).toMatch(
      /asks for the password of 'plain', and there is none/,
    );
    chmodSync(PGPASSFILE, 0o644);
    expect(await login(variables)).toMatch(/others can read it/);
  });

  test("a service's settings come before the variables", async () => {
    const PGSERVICEFILE = privateFile(
      `[other]\nuser=secure\n\n[cdm]\n# ours\nuser=plain\npassword=${PASSWORD}\n[more]\nuser=secure\n`,
    );
    expect(await login({ PGSERVICEFILE, PGSERVICE: "cdm" })).toBe("plain plain");
    expect(await login({ PGSERVICEFILE, PGSERVICE: "typo" })).toMatch(/^postgres_settings.*'typo'/);
  });

  test("warren.yaml comes before a service and the variables", async () => {
    const PGSERVICEFILE = privateFile(`[cdm]\nhost=127.0.0.1\nuser=plain\npassword=${PASSWORD}\n`);
    expect(await login({ PGSERVICEFILE }, { service: "cdm" })).toBe("plain plain");
    expect(await login({ PGSERVICEFILE }, { service: "cdm", user: "secure" })).toBe("secure tls");
    expect(await login(overTcp, { host: "127.0.0.1", user: "plain" })).toBe("plain plain");
  });

  test("a server that only warren.yaml names gets no connection, or on a socket no password, until it is approved", async () => {
    const mine = { WARREN_SETTINGS: tempFolder(), PGPASSWORD: PASSWORD };
    const elsewhere = { ...mine, PGHOST: tempFolder() };
    expect(await login(elsewhere, { host: server.folder })).toBe("admin plain");
    expect(await login(elsewhere, { host: server.folder, user: "secure" })).toMatch(/^postgres_not_approved/);

    const site = (await server.site(chainProject())).as(mine);
    const named = `127.0.0.1:${site.env.PGPORT}`;
    editFile(
      site.project,
      "warren.yaml",
      "backend: postgres",
      "backend: postgres, host: 127.0.0.1, user: trusted",
    );
    expect((await site.warren("run")).json.error).toMatchObject({
      code: "postgres_not_approved",
      message: expect.stringContaining(named),
    });
    expect((await site.warren("connection", "--approve", "127.0.0.1:1")).code).toBe(2);
    expect(await site.succeed("connection", "--approve", named)).toMatchObject({
      server: named,
      user: "trusted",
    });
    await site.succeed("run");
    const colleague = site.as({ WARREN_SETTINGS: tempFolder() });
    expect((await colleague.succeed("status")).problems).toMatchObject([{ code: "postgres_not_approved" }]);
  });

  test("a publish outlasts the server's timeouts, and replaces a replicated table that has no key", async () => {
    const site = await server.site(chainProject());
    writeFiles(site.project, {
      "steps/death.yaml":
        "id: death\nmaps:\n  - from: labs.csv\n    to: death\n    unique: { key: patient, keep: first }\n    columns:\n      person_id: { lookup: person, key: patient }\n      death_date: \"'2030-01-01'\"\n",
    });
    await site.succeed("run");
    await site.sql(`
      CREATE PUBLICATION everything FOR ALL TABLES;
      CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        ASSERT current_setting('idle_in_transaction_session_timeout') = '0'; PERFORM pg_sleep(1.2); RETURN NULL; END $$;
      CREATE TRIGGER slow AFTER INSERT ON cdm.death EXECUTE FUNCTION slow()`);
    editFile(site.project, "steps/death.yaml", "2030", "2031");
    await site
      .as({ PGOPTIONS: "-c statement_timeout=1s -c idle_in_transaction_session_timeout=1min" })
      .succeed("run");
    expect(await site.sql("SELECT DISTINCT death_date::text AS day FROM cdm.death")).toEqual([
      { day: "2031-01-01" },
    ]);
  });

  test("the password reaches no output and no file of the project", async () => {
    const site = (await server.site(chainProject())).as(overTcp);
    const refused = await site.as({ PGPASSWORD: `${PASSWORD}!` }).warren("run");
    expect([refused.code, refused.json.error.code]).toEqual([1, "postgres_login"]);
    const results = [refused, await site.warren("run"), await site.warren("connection")];
    expect(results[2].json).toMatchObject({
      transport: "tls",
      user: "secure",
      schemaState: "ours",
      problem: null,
    });
    const files = readdirSync(site.project, { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    const texts = [
      ...results.map(({ stdout, stderr }) => stdout + stderr),
      ...files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8")),
    ];
    expect(texts.filter((text) => text.includes("pässword"))).toEqual([]);
  });

  test("status answers though the server never does", async () => {
    const site = await server.site(chainProject());
    await site.succeed("run");
    const folder = tempFolder();
    const mute = createServer((socket) => socket.resume()).listen(
      join(folder, `.s.PGSQL.${site.env.PGPORT}`),
    );
    onTestFinished(() => mute.close());
    expect(staleSteps(await site.as({ PGHOST: folder }).succeed("status"))).toEqual({});
  });
});
