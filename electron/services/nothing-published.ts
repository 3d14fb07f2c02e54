import { ProblemError } from "../../shared/model/problem.ts";
import type { Environment } from "../../shared/model/project.ts";

export const nothingPublished = ({ name }: Environment): ProblemError =>
  new ProblemError({
    code: "nothing_published",
    message: `Environment '${name}' has no published CDM yet.`,
    remedy: "Run the pipeline first.",
  });
