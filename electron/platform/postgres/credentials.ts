import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { type ConnectionOptions, checkServerIdentity, getCACertificates, type SecureVersion } from "node:tls";
import { ifExists, writeWhole } from "../files.ts";
import { realPlace } from "../paths.ts";
import { badSetting, postgresProblem } from "./problems.ts";
import { type Settings, SOCKET_FOLDERS } from "./settings.ts";

const FIELD = String.raw`((?:\\.|[^:\\])*)`;
const PASSWORD_LINE = new RegExp(`^(?!#)${Array(5).fill(FIELD).join(":")}`);

const unescaped = (field: string): string => field.replace(/\\(.)/g, "$1");

const loginOf = ({ host, port, database, user }: Settings): string[] => [
  SOCKET_FOLDERS.includes(host) ? "localhost" : host,
  String(port),
  database,
  user,
];

/** Puts a password in the operator's password file, ahead of any line that would also match. */
export async function savePassword(settings: Settings, password: string): Promise<void> {
  const escaped = (field: string): string => field.replace(/[:\\*]/g, "\\$&");
  const login = `${loginOf(settings).map(escaped).join(":")}:`;
  const path = await realPlace(settings.passwordFile);
  const others = ((await ifExists(readFile(path, "utf8"))) ?? "")
    .replace(/^\uFEFF/, "")
    .split("\n")
    .filter((line) => !line.startsWith(login));
  await writeWhole(path, [login + escaped(password), ...others].join("\n"), 0o600);
}

/** PGPASSWORD, or else the first matching line of the password file. Called only if the server asks. */
export async function findPassword(settings: Settings): Promise<string> {
  const { given, user, passwordFile, server } = settings;
  if (given.password) return given.password;
  const asked = `PostgreSQL at ${server} asks for the password of '${user}'`;
  const stats = await ifExists(stat(passwordFile));
  if (stats && process.platform !== "win32" && stats.mode & 0o077) {
    throw postgresProblem(
      "login",
      `${asked}, and the password file ${passwordFile} is not used, because others can read it.`,
      "Make it private (chmod 600), then try again.",
    );
  }
  const wanted = loginOf(settings);
  for (const line of stats ? new TextDecoder().decode(await readFile(passwordFile)).split(/\r?\n/) : []) {
    const fields = PASSWORD_LINE.exec(line)?.slice(1) ?? [];
    const matches = (value: string, position: number): boolean =>
      fields[position] === "*" || unescaped(fields[position] ?? "") === value;
    if (fields[4] && wanted.every(matches)) return unescaped(fields[4]);
  }
  throw postgresProblem(
    "login",
    `${asked}, and there is none in PGPASSWORD or ${passwordFile}.`,
    `Add the line ${wanted.join(":")}:PASSWORD to that file, set PGPASSWORD, or give it under Connection in the app.`,
  );
}

/** As in libpq: the chain is verified whenever there is a root certificate, and the name only under verify-full. */
export async function tlsOptions(settings: Settings): Promise<ConnectionOptions> {
  const { given, sslMode, host, certificateFolder } = settings;
  const read = async (named: string | undefined, usual: string): Promise<Buffer | undefined> => {
    const contents = await ifExists(readFile(named ?? join(certificateFolder, usual)));
    // libpq passes over a mistyped path, and connects with less protection than was asked for.
    if (named && !contents) throw badSetting(`The TLS file ${named} does not exist.`);
    return contents ?? undefined;
  };
  const ca =
    given.sslrootcert === "system"
      ? [...getCACertificates("system"), ...getCACertificates("default")]
      : await read(given.sslrootcert, "root.crt");
  if (!ca && sslMode.startsWith("verify")) {
    throw badSetting(
      `PGSSLMODE=${sslMode} needs a root certificate, and ${join(certificateFolder, "root.crt")} does not exist.`,
      "Name the file in PGSSLROOTCERT, or set that to 'system' for the authorities that this machine trusts.",
    );
  }
  const cert = given.sslcertmode === "disable" ? undefined : await read(given.sslcert, "postgresql.crt");
  return {
    ca,
    crl: ca && (await read(given.sslcrl, "root.crl")),
    cert,
    key: cert && (await read(given.sslkey, "postgresql.key")),
    passphrase: given.sslpassword,
    rejectUnauthorized: ca !== undefined,
    checkServerIdentity: (_, peer) =>
      sslMode === "verify-full" ? checkServerIdentity(host, peer) : undefined,
    minVersion: given.ssl_min_protocol_version as SecureVersion | undefined,
    maxVersion: given.ssl_max_protocol_version as SecureVersion | undefined,
  };
}
