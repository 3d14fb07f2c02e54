import { createReadStream, createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import type { Client } from "pg";
import type { Connection } from "../../../shared/model/project.ts";
import { connect } from "../../platform/postgres/connect.ts";
import { badSetting, postgresProblem, statementProblem, stateOf } from "../../platform/postgres/problems.ts";
import { readSettings, type Settings } from "../../platform/postgres/settings.ts";
import { toProblem } from "../../platform/problems.ts";
import { identifier } from "../../platform/sql.ts";

const CHUNK_BYTES = 2 ** 20;
const LONGEST_NAME_BYTES = 63;

/** Local to the transaction, so that a connection pool passes none of it on. A large load outlasts a server's usual timeouts. */
const PREAMBLE = `
  SET LOCAL search_path = pg_catalog, pg_temp;
  SET LOCAL client_encoding = 'UTF8';
  SET LOCAL standard_conforming_strings = on;
  SET LOCAL DateStyle = 'ISO, YMD';
  SET LOCAL extra_float_digits = 3;
  SET LOCAL row_security = off;
  SELECT set_config(name, '0', true) FROM pg_settings
    WHERE name IN ('statement_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout');
  SELECT set_config('lock_timeout', '30s', true) WHERE current_setting('lock_timeout') = '0'`;

export type Target = { schema: string; connection: Connection };

export type SessionOptions = {
  /** A reading session sees one moment throughout. */
  access: "read" | "write";
  signal?: AbortSignal;
  /** Gives up if the whole of the work, login included, takes longer. */
  withinMs?: number;
};

export function placeOf({ database, server }: Settings, schema: string): string {
  return `schema '${schema}' of the PostgreSQL database '${database}' at ${server}`;
}

/** One transaction on one connection, about one schema. Every failure comes out as a ProblemError. */
export class Session {
  readonly schema: string;
  readonly settings: Settings;
  readonly place: string;
  readonly #client: Client;
  readonly #signal: AbortSignal;

  constructor(client: Client, settings: Settings, schema: string, signal: AbortSignal) {
    this.#client = client;
    this.#signal = signal;
    this.settings = settings;
    this.schema = schema;
    this.place = placeOf(settings, schema);
  }

  get encrypted(): boolean {
    return "encrypted" in this.#client.connection.stream;
  }

  /** A table or function of the schema, quoted. */
  qualified(name: string): string {
    return `${identifier(this.schema)}.${identifier(name)}`;
  }

  async run(...statements: string[]): Promise<void> {
    if (statements.length > 0) await this.#explained(this.#client.query(statements.join(";\n")));
  }

  async all<Row>(sql: string, ...values: unknown[]): Promise<Row[]> {
    return (await this.#explained(this.#client.query(sql, values))).rows;
  }

  async one<Row>(sql: string, ...values: unknown[]): Promise<Row> {
    return (await this.all<Row>(sql, ...values))[0] as Row;
  }

  /** Runs a statement that may be refused with `state`, and says whether it took effect. */
  async attempt(sql: string, state: RegExp): Promise<boolean> {
    await this.run("SAVEPOINT attempt");
    const taken = await this.#client.query(sql).then(
      () => true,
      (error) => (state.test(stateOf(error) ?? "") ? false : this.#fail(error)),
    );
    await this.run(...(taken ? [] : ["ROLLBACK TO attempt"]), "RELEASE attempt");
    return taken;
  }

  /** Sends a file's bytes to a COPY FROM STDIN, and returns how many rows the server took. */
  async copyIn(sql: string, path: string): Promise<number> {
    const { default: copy } = await import("pg-copy-streams");
    const sink = this.#client.query(copy.from(sql));
    // Not `pipeline`: the sink throws, or never ends, when it is written to or destroyed after a failure.
    const failed = new Promise<never>((_, reject) => sink.on("error", reject));
    let failure: unknown;
    failed.catch((error) => (failure = error));
    const send = (write: (done: () => void) => void): Promise<void> =>
      this.#explained(failure ? failed : Promise.race([failed, new Promise<void>(write)]));
    for await (const chunk of createReadStream(path, { highWaterMark: CHUNK_BYTES }))
      await send((done) => sink.write(chunk, () => done()));
    await send((done) => sink.end(done));
    return sink.rowCount;
  }

  /** Writes what a COPY TO STDOUT gives to a private file. */
  async copyOut(sql: string, path: string): Promise<void> {
    const { default: copy } = await import("pg-copy-streams");
    const file = createWriteStream(path, { mode: 0o600, highWaterMark: CHUNK_BYTES });
    await pipeline(this.#client.query(copy.to(sql)), file).catch((error) =>
      // A full disk or a spent quota here is no fault of the server.
      error.syscall === "open" || (toProblem(error).code === "disk_full" && !stateOf(error))
        ? Promise.reject(error)
        : this.#fail(error),
    );
  }

  #explained<T>(work: Promise<T>): Promise<T> {
    return work.catch((error) => this.#fail(error));
  }

  #fail(error: unknown): never {
    this.#signal.throwIfAborted();
    throw statementProblem(error, this.place, this.settings.user);
  }
}

/** Does `work` in a transaction, which is rolled back unless `work` commits it. */
export async function withSession<T>(
  { schema, connection }: Target,
  { access, signal, withinMs }: SessionOptions,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  // The server would cut a longer name short, and so write to another schema.
  if (Buffer.byteLength(schema) > LONGEST_NAME_BYTES || !/^(?!pg_)[^\0]+$/.test(schema)) {
    throw badSetting(
      `'${schema}' cannot be the name of a PostgreSQL schema.`,
      `In warren.yaml, give a name of up to ${LONGEST_NAME_BYTES} bytes that does not begin with pg_.`,
    );
  }
  const settings = await readSettings(connection);
  const end = new AbortController();
  const cut = AbortSignal.any([end.signal, ...(signal ? [signal] : [])]);
  const giveUp = (): void =>
    end.abort(
      postgresProblem(
        "unreachable",
        `PostgreSQL at ${settings.server} did not answer in time.`,
        "Check the server and the network with 'warren connection'.",
      ),
    );
  // The driver is loaded before the timer starts, so that only the server is timed.
  await import("pg");
  const timer = withinMs === undefined ? undefined : setTimeout(giveUp, withinMs);
  try {
    const client = await connect(settings, cut);
    const session = new Session(client, settings, schema, cut);
    const isolation = access === "read" ? "REPEATABLE READ" : "READ COMMITTED";
    await session.run(`BEGIN ISOLATION LEVEL ${isolation}`, PREAMBLE);
    const result = await work(session);
    await client.end();
    return result;
  } finally {
    clearTimeout(timer);
    end.abort();
  }
}
