import type { Client } from "pg";
import { notApproved } from "./approval.ts";
import { findPassword, tlsOptions } from "./credentials.ts";
import { connectProblem, isProblem, postgresProblem, stateOf } from "./problems.ts";
import type { Settings } from "./settings.ts";

/** libpq would wait for ever. */
const CONNECT_SECONDS = 15;

/** Whether each attempt uses TLS, in order. */
function attemptsOf({ isSocket, sslMode }: Settings): boolean[] {
  if (isSocket || sslMode === "disable") return [false];
  return sslMode === "prefer" ? [true, false] : sslMode === "allow" ? [false, true] : [true];
}

async function attempt(settings: Settings, secure: boolean, signal: AbortSignal): Promise<Client> {
  const { given, channelBinding } = settings;
  const { default: pg } = await import("pg");
  let bound = false;
  const requireBinding = (): void => {
    if (bound || channelBinding !== "require") return;
    throw postgresProblem(
      "login",
      `PGCHANNELBINDING is require, and PostgreSQL at ${settings.server} did not offer channel binding.`,
      "It takes TLS and a SCRAM password. Check the server's pg_hba.conf.",
    );
  };
  const client = new pg.Client({
    host: given.hostaddr ?? settings.host,
    port: settings.port,
    database: settings.database,
    user: settings.user,
    password: () => {
      if (!settings.trusted) throw notApproved(settings.server);
      requireBinding();
      return findPassword(settings);
    },
    ssl: secure && (await tlsOptions(settings)),
    sslnegotiation: secure && given.sslnegotiation === "direct" ? "direct" : "postgres",
    enableChannelBinding: secure && channelBinding !== "disable",
    options: given.options,
    application_name: given.application_name ?? "warren",
    connectionTimeoutMillis: Number(given.connect_timeout ?? CONNECT_SECONDS) * 1000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  });
  // The statement in progress, or the next one, reports a lost connection.
  client.on("error", () => {});
  client.connection.on("authenticationSASL", ({ mechanisms }: { mechanisms: string[] }) => {
    bound = secure && mechanisms.includes("SCRAM-SHA-256-PLUS");
  });
  let proved = false;
  client.connection.on("authenticationSASLFinal", () => {
    proved = true;
  });
  const cut = (): void => void client.connection.stream.destroy();
  signal.throwIfAborted();
  signal.addEventListener("abort", cut, { once: true });
  try {
    await client.connect();
    bound &&= proved;
    requireBinding();
    return client;
  } catch (error) {
    cut();
    throw error;
  }
}

/** Logs in. The signal cuts the connection, then or later. */
export async function connect(settings: Settings, signal: AbortSignal): Promise<Client> {
  // A socket leads nowhere but to this machine, so it needs approval only before it is sent a password.
  if (!settings.trusted && !settings.isSocket) throw notApproved(settings.server);
  let failure: unknown;
  for (const secure of attemptsOf(settings)) {
    try {
      return await attempt(settings, secure, signal);
    } catch (error) {
      signal.throwIfAborted();
      const problem = connectProblem(error, settings.server, settings.user);
      // If pg_hba.conf rejects the second attempt, the first attempt's error is the more useful one to report.
      const rejectedByHba = stateOf(error) === "28000";
      if (!rejectedByHba || !failure || /does not support SSL/.test(String(failure))) failure = problem;
      if (!rejectedByHba && !isProblem(problem, "tls")) break;
    }
  }
  throw failure;
}
