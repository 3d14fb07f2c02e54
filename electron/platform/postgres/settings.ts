import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import type { Connection } from "../../../shared/model/project.ts";
import { ifExists } from "../files.ts";
import { isApproved } from "./approval.ts";
import { badSetting } from "./problems.ts";

/** libpq's connection parameters, and the variable that gives each. */
const VARIABLES = {
  host: "PGHOST",
  hostaddr: "PGHOSTADDR",
  port: "PGPORT",
  dbname: "PGDATABASE",
  user: "PGUSER",
  password: "PGPASSWORD",
  passfile: "PGPASSFILE",
  options: "PGOPTIONS",
  application_name: "PGAPPNAME",
  connect_timeout: "PGCONNECT_TIMEOUT",
  channel_binding: "PGCHANNELBINDING",
  sslmode: "PGSSLMODE",
  sslnegotiation: "PGSSLNEGOTIATION",
  sslrootcert: "PGSSLROOTCERT",
  sslcrl: "PGSSLCRL",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
  sslpassword: "",
  sslcertmode: "PGSSLCERTMODE",
  ssl_min_protocol_version: "PGSSLMINPROTOCOLVERSION",
  ssl_max_protocol_version: "PGSSLMAXPROTOCOLVERSION",
  sslcrldir: "PGSSLCRLDIR",
  gssencmode: "PGGSSENCMODE",
  require_auth: "PGREQUIREAUTH",
  requirepeer: "PGREQUIREPEER",
} as const;

type Parameter = keyof typeof VARIABLES;
type Given = Partial<Record<Parameter, string>>;

const SSL_MODES = ["prefer", "disable", "allow", "require", "verify-ca", "verify-full"] as const;
const WINDOWS = process.platform === "win32";

/** Where builds of libpq look for the socket when no host is named. */
export const SOCKET_FOLDERS = ["/var/run/postgresql", "/run/postgresql", "/tmp"];

export type Settings = {
  /** May hold passwords, so it goes nowhere but to the connection. */
  given: Given;
  host: string;
  port: number;
  database: string;
  user: string;
  isSocket: boolean;
  sslMode: (typeof SSL_MODES)[number];
  channelBinding: "prefer" | "disable" | "require";
  passwordFile: string;
  /** Holds root.crt and the client's certificate, unless they are named. */
  certificateFolder: string;
  /** The host and port, for messages. */
  server: string;
  /** The operator's own variables or service file name this server, or they have approved it. */
  trusted: boolean;
};

/** A file in the user's home, or where libpq keeps it on Windows. */
function userFile(env: NodeJS.ProcessEnv, name: string, windowsName: string): string {
  return WINDOWS ? join(env.APPDATA ?? "", "postgresql", windowsName) : join(env.HOME ?? homedir(), name);
}

async function readService(env: NodeJS.ProcessEnv, service: string): Promise<Given> {
  const files = [
    env.PGSERVICEFILE || userFile(env, ".pg_service.conf", ".pg_service.conf"),
    ...(env.PGSYSCONFDIR ? [join(env.PGSYSCONFDIR, "pg_service.conf")] : []),
  ];
  for (const file of files) {
    const lines = ((await ifExists(readFile(file, "utf8"))) ?? "").split("\n").map((line) => line.trim());
    const start = lines.indexOf(`[${service}]`);
    if (start < 0) continue;
    const end = lines.findIndex((line, position) => position > start && line.startsWith("["));
    const entries = lines
      .slice(start + 1, end < 0 ? undefined : end)
      .filter((line) => line !== "" && !line.startsWith("#"))
      .map((line) => {
        const [, name, value] = /^(\w+)=(.*)$/.exec(line) ?? [];
        if (!name) throw badSetting(`Line ${lines.indexOf(line, start) + 1} of ${file} is not name=value.`);
        return [name, value];
      });
    return Object.fromEntries(entries.toReversed());
  }
  throw badSetting(`The PostgreSQL service '${service}' is not in ${files.join(" or ")}.`);
}

function oneOf<const Value extends string>(given: Given, name: Parameter, values: readonly Value[]): Value {
  const value = (given[name] ?? values[0]) as Value;
  if (values.includes(value)) return value;
  throw badSetting(`${VARIABLES[name]} is '${value}', and must be one of ${values.join(", ")}.`);
}

/** Refuses a security setting that Warren does not support, because ignoring it would weaken the connection. */
function refuseUnsupported(given: Given): void {
  const unsupportedNames: Parameter[] = ["sslcrldir", "require_auth", "requirepeer"];
  const unmet =
    unsupportedNames.find((name) => given[name]) ??
    (["gssencmode", "sslcertmode"] as const).find((name) => given[name] === "require");
  if (unmet) {
    throw badSetting(
      `${VARIABLES[unmet]} (${unmet}) asks for something that Warren cannot do.`,
      "Unset it for Warren. PGSSLMODE=verify-full verifies the server's identity.",
    );
  }
  for (const name of ["host", "dbname", "user"] as const) {
    // Not quoted, since a connection string may hold a password.
    if (/:\/\/|password\s*=/.test(given[name] ?? ""))
      throw badSetting(
        `${VARIABLES[name]} holds a connection string.`,
        "Give each part in its own variable.",
      );
  }
  if (`${given.host}${given.hostaddr}${given.port}`.includes(","))
    throw badSetting("The host or port lists several servers.", "Name only the one that takes writes.");
}

function sslModeOf(given: Given, env: NodeJS.ProcessEnv): Settings["sslMode"] {
  const trustsSystem = given.sslrootcert === "system";
  const fallback = trustsSystem ? "verify-full" : env.PGREQUIRESSL === "1" ? "require" : "prefer";
  const mode = oneOf({ sslmode: fallback, ...given }, "sslmode", SSL_MODES);
  if (trustsSystem && mode !== "verify-full")
    throw badSetting("PGSSLROOTCERT=system needs PGSSLMODE=verify-full.");
  if (oneOf(given, "sslnegotiation", ["postgres", "direct"]) === "direct" && !/^(require|verify)/.test(mode))
    throw badSetting("PGSSLNEGOTIATION=direct needs PGSSLMODE=require or stronger.");
  return mode;
}

const withoutBlanks = (given: Given): Given =>
  Object.fromEntries(Object.entries(given).filter(([, value]) => value));

function serverOf(given: Given): Pick<Settings, "host" | "port" | "server"> {
  const port = Number(given.port ?? 5432);
  const host =
    given.host ??
    given.hostaddr ??
    SOCKET_FOLDERS.find((folder) => !WINDOWS && existsSync(join(folder, `.s.PGSQL.${port}`))) ??
    "localhost";
  const via = given.hostaddr && given.hostaddr !== host ? ` (${given.hostaddr})` : "";
  return { host, port, server: `${host}:${port}${via}` };
}

/**
 * The connection that psql would make: warren.yaml's values come first, then the service's, then the variables.
 * node-postgres reads few of the variables, and those differently.
 */
export async function readSettings(
  project: Connection,
  env: NodeJS.ProcessEnv = process.env,
): Promise<Settings> {
  const service = project.service ?? env.PGSERVICE;
  const operators: Given = {
    ...withoutBlanks(
      Object.fromEntries(
        Object.entries(VARIABLES).map(([name, variable]) => [name, variable && env[variable]]),
      ),
    ),
    ...withoutBlanks(service ? await readService(env, service) : {}),
  };
  const given: Given = {
    ...operators,
    ...withoutBlanks({
      host: project.host,
      port: project.port?.toString(),
      dbname: project.database,
      user: project.user,
    }),
  };
  // That address is another host's, and would take the connection there.
  if (given.host !== operators.host) delete given.hostaddr;
  refuseUnsupported(given);
  const { host, port, server } = serverOf(given);
  if (!Number.isInteger(port) || port < 1 || port > 65_535)
    throw badSetting(`PGPORT is '${given.port}', which is not a port number.`);
  if (!/^-?\d+$/.test(given.connect_timeout?.trim() ?? "0"))
    throw badSetting(`PGCONNECT_TIMEOUT is '${given.connect_timeout}', which is not a number of seconds.`);

  const user = given.user ?? userInfo().username;
  return {
    given,
    host,
    port,
    user,
    database: given.dbname ?? user,
    isSocket: !WINDOWS && !given.hostaddr && host.startsWith("/"),
    sslMode: sslModeOf(given, env),
    channelBinding: oneOf(given, "channel_binding", ["prefer", "disable", "require"]),
    passwordFile: given.passfile ?? userFile(env, ".pgpass", "pgpass.conf"),
    certificateFolder: userFile(env, ".postgresql", ""),
    server,
    trusted: server === serverOf(operators).server || (await isApproved(server)),
  };
}
