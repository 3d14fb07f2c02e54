import { ProblemError } from "../../../shared/model/problem.ts";
import { errorCode } from "../files.ts";

export const postgresProblem = (code: string, message: string, remedy: string): ProblemError =>
  new ProblemError({ code: `postgres_${code}`, message, remedy });

export const badSetting = (message: string, remedy = "Correct it, then try again."): ProblemError =>
  postgresProblem("settings", message, remedy);

export const isProblem = (error: unknown, code: string): boolean =>
  error instanceof ProblemError && error.problem.code === `postgres_${code}`;

/** The SQLSTATE, if the server itself said no. */
export function stateOf(error: unknown): string | undefined {
  return error instanceof Error && "severity" in error ? errorCode(error) : undefined;
}

const SERVER_GONE = /^(08|57P0)/;

/** Why no session could be opened. */
export function connectProblem(error: unknown, server: string, user: string): ProblemError {
  if (error instanceof ProblemError) return error;
  const [state, code] = [stateOf(error), errorCode(error) ?? ""];
  // Node reports a name with several addresses as one error without a message.
  const detail = (error as Error).message || code;
  if (state?.startsWith("28") || state === "42501") {
    return postgresProblem(
      "login",
      `PostgreSQL at ${server} refused the login of '${user}': ${detail}.`,
      "Check the user (warren.yaml or PGUSER) and the password (PGPASSWORD or the password file). The server's pg_hba.conf says who may connect.",
    );
  }
  if (state === "3D000") {
    return postgresProblem(
      "no_database",
      `PostgreSQL at ${server} says: ${detail}.`,
      "Create the database, or name another in warren.yaml or PGDATABASE. Warren creates only the schema.",
    );
  }
  if (!state && /SSL|TLS|CERT|CRL|SIGNATURE/i.test(`${code} ${detail}`)) {
    return postgresProblem(
      "tls",
      `No secure connection to PostgreSQL at ${server} could be made: ${detail}.`,
      "Check PGSSLMODE and PGSSLROOTCERT, and that the host is the name on the server's certificate.",
    );
  }
  return postgresProblem(
    "unreachable",
    `PostgreSQL at ${server} cannot be reached: ${detail}.`,
    "Check that the server is running, and that the host and port (warren.yaml, or PGHOST and PGPORT) name it.",
  );
}

const REFUSALS: [state: RegExp, code: string, what: string, remedy: string][] = [
  [
    /^42501/,
    "privilege",
    "lacks a privilege",
    "Have it granted, or connect as the role that owns the schema.",
  ],
  [
    /^(55P03|40P01)/,
    "locked",
    "waited too long for a lock that another session holds",
    "End that session's transaction, then try again. PGOPTIONS='-c lock_timeout=5min' waits longer.",
  ],
  [
    /^57014/,
    "cancelled",
    "had a statement cancelled",
    "Ask the server's administrator what cancelled it, then try again.",
  ],
  [/^25006/, "read_only", "may only read", "Connect to the primary server, as a role that may write."],
  [/^53/, "resources", "ran the server short", "Free space or memory on the server, then try again."],
  [
    /^(22021|22P05)/,
    "bad_text",
    "sent text that the database cannot hold",
    "PostgreSQL holds no NUL character: map the column as replace(column, chr(0), ''). For other characters, the database's encoding must be UTF8.",
  ],
  [
    /^2[23]/,
    "bad_row",
    "sent a row that the table does not accept",
    "Correct the mapping or the vocabulary, or drop the constraint if it was added to the table.",
  ],
];

/** Why a statement failed. Of the server's context only the place is kept, since the rest quotes the row. */
export function statementProblem(error: unknown, place: string, user: string): ProblemError {
  const state = stateOf(error);
  const { message, where = "" } = error as Error & { where?: string };
  if (!state || SERVER_GONE.test(state)) {
    return postgresProblem(
      "connection_lost",
      `The connection to ${place} was lost: ${message}.`,
      "Check the server and the network, then try again.",
    );
  }
  const [, code = "refused", what = "was refused", remedy = "Correct that, then try again."] =
    REFUSALS.find(([pattern]) => pattern.test(state)) ?? [];
  const at = /^COPY \w+, line \d+(, column \w+)?/.exec(where)?.[0];
  return postgresProblem(
    code,
    `In ${place}, the role '${user}' ${what}: ${message}${at ? ` (${at})` : ""}.`,
    remedy,
  );
}
