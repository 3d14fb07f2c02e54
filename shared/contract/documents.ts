import { z } from "zod";
import type { Problem } from "../model/problem.ts";
import { method } from "./method.ts";
import { FilePath } from "./session.ts";

const writesFile = method(z.object({ path: FilePath })).returns<{ path: string; warnings: Problem[] }>();

/** Files to send to others. A relative path is taken from the project. */
export const documentsContract = {
  writeSpecification: writesFile,
  writeScan: writesFile,
  writeDqdResults: writesFile,
};
