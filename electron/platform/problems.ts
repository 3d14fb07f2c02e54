import { plural } from "../../shared/format.ts";
import { type Problem, ProblemError } from "../../shared/model/problem.ts";
import type { Place } from "../../shared/model/project.ts";
import { ranOutOfMemory } from "./duckdb-errors.ts";
import { errorCode } from "./files.ts";

/** A fault at a line of a project file. */
export function faultAt(
  { file, line, via }: Place,
  code: string,
  message: string,
  remedy = "Correct the file.",
): ProblemError {
  return new ProblemError({
    code,
    message: `${file}:${line}: ${message}${via ? ` (In ${via}.)` : ""}`,
    remedy,
    file,
    line,
  });
}

/** Runs `work`, and files an expected failure in `problems` so that the next one can be found too. */
export async function collecting<T>(problems: Problem[], work: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error;
    problems.push(...(error.problem.causes ?? [error.problem]));
    return undefined;
  }
}

export function invalidProject(problems: Problem[]): ProblemError {
  const causes = [...new Map(problems.map((problem) => [problem.message, problem])).values()];
  return new ProblemError({
    code: "invalid_project",
    message: `The project has ${plural(causes.length, "problem")}, so nothing was changed.`,
    remedy: "Correct them, then try again.",
    causes,
  });
}

export const readOnly = (folder: string): Problem => ({
  code: "read_only",
  message: `The project is read-only: Warren is not allowed to write to ${folder}.`,
  remedy:
    "Get write access, copy the project, or set 'data' in warren.yaml to a folder that you can write to.",
});

/** What to tell the operator about anything that was thrown. */
export function toProblem(error: unknown): Problem {
  if (error instanceof ProblemError) return error.problem;
  const code = errorCode(error) ?? "";
  const detail = error instanceof Error ? error.message : String(error);
  const path = (error as NodeJS.ErrnoException | null)?.path;
  if (
    /^(ENOSPC|EDQUOT|EFBIG|SQLITE_FULL)$/.test(code) ||
    /no space left|not enough space|quota exceeded|file too large/i.test(detail)
  ) {
    return {
      code: "disk_full",
      message: `The disk is full. (${detail})`,
      remedy: "Free some space, then try again. The folder data/cache is safe to delete.",
    };
  }
  if (/^(EROFS|SQLITE_READONLY)/.test(code)) return readOnly(path ?? "its history, history.sqlite");
  if (/^(EBUSY|EPERM|EACCES)$/.test(code)) {
    return {
      code: "file_in_use",
      message: `${path ?? "A file"} is open in another program, or is protected (${code}).`,
      remedy: "Close it there, or correct its permissions, then try again.",
    };
  }
  if (ranOutOfMemory(error)) {
    return {
      code: "out_of_memory",
      message: `Memory ran short. (${detail.split("\n")[0]})`,
      remedy: "Allow more with WARREN_MEMORY (such as 8GB), or use fewer threads with WARREN_THREADS.",
    };
  }
  if (code.startsWith("SQLITE_")) {
    return {
      code: "history_unreadable",
      message: `The run history, data/history.sqlite, cannot be used: ${detail}.`,
      remedy:
        "If the disk is full, free some space. If the file is damaged, put back a copy, or move it aside and run the pipeline; the CDM files are as they were.",
    };
  }
  return {
    code: "unexpected",
    message: `Something unexpected went wrong: ${detail}`,
    remedy: "Try again. If it happens again, please report it, with WARREN_DEBUG=1 set for the details.",
    ...(process.env.WARREN_DEBUG && error instanceof Error ? { message: error.stack ?? detail } : {}),
  };
}

/** Whether nothing better than "something unexpected" can be said of an error as it stands. */
export const isUnexplained = (error: unknown): error is Error =>
  error instanceof Error && !(error instanceof ProblemError) && toProblem(error).code === "unexpected";
