import { join } from "node:path";
import { ProblemError } from "../../../shared/model/problem.ts";
import { fileSignature } from "../../platform/file-digests.ts";
import { flushFolder, remove, writeWhole } from "../../platform/files.ts";
import { isProblem, postgresProblem } from "../../platform/postgres/problems.ts";
import { readSettings } from "../../platform/postgres/settings.ts";
import { toProblem } from "../../platform/problems.ts";
import { type CommitOptions, PublishInDoubt } from "../backend.ts";
import { applyLoad, type Publish } from "./apply.ts";
import { lockHolders } from "./catalog.ts";
import { lockSchema, readSchema } from "./marker.ts";
import { placeOf, type Session, type Target, withSession } from "./session.ts";

/** This file is written to the staging folder just before COMMIT is sent. If it is absent, the server has not committed. */
const COMMIT_SENT = "commit-sent";

/** `unseen` until the marker has been read, `absent` once it shows that the server lacks the publish. */
type Stage = "unseen" | "absent" | "sent";

/** Adds the sessions that hold the locks to the error for a lock timeout. */
async function namingHolders(session: Session, error: unknown): Promise<never> {
  if (!isProblem(error, "locked")) throw error;
  const { problem } = error as ProblemError;
  const holders = await session
    .run("ROLLBACK")
    .then(() => lockHolders(session))
    .catch(() => []);
  const held = holders.length > 0 ? ` Locks are held by ${holders.slice(0, 5).join("; ")}.` : "";
  throw new ProblemError({ ...problem, message: problem.message + held });
}

function inDoubt(error: unknown, maybeTaken: boolean): PublishInDoubt {
  const { code, message, remedy } = toProblem(error);
  const cause = new ProblemError({
    code,
    message: `${message} Nothing is lost: the database holds ${maybeTaken ? "the old CDM or the new one, whole" : "the old CDM"}, and the publish is waiting.`,
    remedy: `${remedy.replace(/,? then try again\./, ".")} Then 'warren resume' finishes the publish${maybeTaken ? "" : ", or 'warren abort' drops it"}.`,
  });
  return new PublishInDoubt(cause.message, { cause });
}

/**
 * Commits a load in one transaction, and does nothing if that load is already committed.
 * It fails outright only when the server is
 * known to lack the publish and has refused it, or the operator has aborted; all else is left for `resume`.
 */
export async function commitLoad(target: Target, publish: Publish, options: CommitOptions): Promise<void> {
  const { load, folder } = publish;
  const sentFile = join(folder, COMMIT_SENT);
  let stage = ((await fileSignature(sentFile)) ? "sent" : "unseen") as Stage;
  const stop = new AbortController();
  const stopIfSafe = (): void => {
    if (options.signal.aborted && stage !== "sent") stop.abort(options.signal.reason);
  };
  options.signal.addEventListener("abort", stopIfSafe);
  stopIfSafe();

  async function transact(session: Session): Promise<void> {
    await lockSchema(session);
    const state = await readSchema(session);
    if (state.marker?.publishId === load.id) return;
    await remove(sentFile);
    stage = "absent";
    stopIfSafe();
    // So that the server lets go of its locks soon after Warren is killed. Not every server can.
    await session.attempt("SET LOCAL client_connection_check_interval = '1s'", /^(42704|22023)$/);
    await applyLoad(session, state, publish);
    // Users' deferred constraints are checked now, so that a failed COMMIT can only mean a lost connection.
    await session.run("SET CONSTRAINTS ALL IMMEDIATE");
    await writeWhole(sentFile, `${load.id}\n`);
    await flushFolder(folder);
    stop.signal.throwIfAborted();
    stage = "sent";
    await session.run("COMMIT");
  }

  try {
    stop.signal.throwIfAborted();
    const place = placeOf(await readSettings(target.connection), target.schema);
    if (place !== load.place) {
      throw postgresProblem(
        "moved",
        `A publish to ${load.place} was interrupted, and warren.yaml and the PG variables now lead to ${place}.`,
        "Set them as they were.",
      );
    }
    if (options.withinMs)
      await withSession(target, { access: "read", withinMs: options.withinMs }, async () => {});
    await withSession(target, { access: "write", signal: stop.signal }, (session) =>
      transact(session).catch((error) => namingHolders(session, error)),
    );
  } catch (error) {
    stop.signal.throwIfAborted();
    if (stage === "absent" && !isProblem(error, "connection_lost")) throw error;
    throw inDoubt(error, stage === "sent");
  }
}
