import { homedir } from "node:os";
import { isAbsolute, resolve } from "node:path";
import { ProblemError } from "../../../shared/model/problem.ts";
import { expandHome } from "../../platform/paths.ts";

/**
 * A path as an operator types or pastes it, with `~` or Explorer's quotes, made absolute.
 * A relative one needs a `base`: the window has no working folder that the operator can see.
 */
export function typedPath(text: string, base?: string): string {
  const path = expandHome(text.trim().replace(/^"(.*)"$/, "$1"));
  if (base !== undefined || isAbsolute(path)) return resolve(base ?? "", path);
  throw new ProblemError({
    code: "relative_path",
    message: `'${path}' is not a full path.`,
    remedy: `Give the whole path, such as ${resolve(homedir(), path)}.`,
  });
}
