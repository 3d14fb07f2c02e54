import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import pg from "pg";

const INSTALLS = "/usr/lib/postgresql";

export const postgresBin = (existsSync(INSTALLS) ? readdirSync(INSTALLS) : [])
  .sort((a, b) => b - a)
  .map((version) => join(INSTALLS, version, "bin"))
  .find((folder) => existsSync(join(folder, "initdb")));

/** PostgreSQL refuses to run as root. */
function serverAccount() {
  if (process.getuid() !== 0) return {};
  const id = (flag) => Number(execFileSync("id", [flag, "postgres"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

/**
 * A server of the caller's own, on a socket in a private folder, and on 127.0.0.1 too if given a `port`.
 * `files` go in its data folder. The role `admin` is a superuser that needs no password.
 */
export async function startPostgres({ settings = {}, files = {}, port } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "warren-pg-"));
  const data = join(folder, "data");
  const account = serverAccount();
  const own = (path) => account.uid && chownSync(path, account.uid, account.gid);
  const options = { ...account, cwd: folder, env: { LC_ALL: "C" } };
  own(folder);
  const init = ["-D", data, "-U", "admin", "-A", "trust", "-E", "UTF8", "--no-sync"];
  await promisify(execFile)(join(postgresBin, "initdb"), init, options);
  for (const [name, contents] of Object.entries(files)) {
    writeFileSync(join(data, name), contents, { mode: 0o600 });
    own(join(data, name));
  }

  const login = {
    host: folder,
    port: port ?? 5432,
    user: "admin",
    password: "unused",
    ssl: false,
    options: " ",
  };
  const all = {
    listen_addresses: port ? "127.0.0.1" : "",
    port: login.port,
    unix_socket_directories: folder,
    ...settings,
  };
  const flags = Object.entries(all).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
  let child;

  async function connect(database = "postgres", user = "admin") {
    const client = new pg.Client({ ...login, database, user });
    client.on("error", () => {});
    return client.connect();
  }

  async function query(database, sql, values) {
    const client = await connect(database);
    const result = await client.query(sql, values).finally(() => client.end());
    return [result].flat().at(-1).rows;
  }

  async function start() {
    let log = "";
    child = spawn(join(postgresBin, "postgres"), ["-D", data, ...flags], {
      ...options,
      stdio: ["ignore", "ignore", "pipe"],
    });
    child.stderr.on("data", (text) => {
      log = (log + text).slice(-4000);
    });
    while (!(await query("postgres", "SELECT 1").catch(() => null))) {
      if (child.exitCode !== null) throw new Error(`PostgreSQL did not start:\n${log}`);
      await sleep(25);
    }
  }

  /** An immediate shutdown: every process quits where it stands, and the next start recovers from the log. */
  async function crash() {
    if (child.exitCode !== null || child.signalCode !== null) return;
    child.kill("SIGQUIT");
    await once(child, "exit");
  }

  await start();
  return {
    folder,
    connect,
    query,
    start,
    crash,
    async stop() {
      await crash();
      rmSync(folder, { recursive: true, force: true });
    },
    /** Variables that lead to this server alone: those of the caller's shell, and the files in its home, are shut out. */
    env: (database, user = "admin") => ({
      ...Object.fromEntries(
        Object.keys(process.env).flatMap((name) => (name.startsWith("PG") ? [[name, undefined]] : [])),
      ),
      HOME: folder,
      PGHOST: folder,
      PGPORT: String(login.port),
      PGDATABASE: database,
      PGUSER: user,
      PGPASSFILE: join(folder, "no-passwords"),
    }),
  };
}
