/** An expected failure, as plain data so that it survives IPC, JSON output and history. */
export type Problem = {
  code: string;
  /** What happened. It names the place itself, so it can be shown alone. */
  message: string;
  /** What to do next. */
  remedy: string;
  /** A project file (relative to the project) or a source file (relative to the source folder). */
  file?: string;
  line?: number;
  column?: string;
  value?: string;
  /** The step that it belongs to, or that reads the view it belongs to. */
  stepId?: string;
  /** The stale steps upstream that may have caused it, and that a re-run can include. */
  staleUpstream?: string[];
  /** Its step failed on a mapping or source that differed from the one it was published from. */
  ownInputsChanged?: boolean;
  /** A warning stops nothing. */
  warning?: boolean;
  /** The separate problems that this one sums up. */
  causes?: Problem[];
};

/** A run stopped for shrunken sources. Each cause has a source as its `file`, and the rows now in it as its `value`. */
export const SOURCE_SHRANK = "source_shrank";

export type Result<T> = { ok: true; value: T } | { ok: false; problem: Problem };

/** Carries a Problem up the stack. Anything else that is thrown is a bug. */
export class ProblemError extends Error {
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.message);
    this.problem = problem;
  }
}
