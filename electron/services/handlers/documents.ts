import type { documentsContract } from "../../../shared/contract/documents.ts";
import type { Problem } from "../../../shared/model/problem.ts";
import { SMALLEST_CELL } from "../../../shared/model/report.ts";
import { type Snapshot, scanSources, typedPath, writeDqdResults, writeSpecification } from "../use-cases.ts";
import type { Context, Handlers } from "../window/context.ts";

function writing(write: (snapshot: Snapshot, path: string) => Promise<Problem[]>) {
  return async (input: { path: string }, { session: { project } }: Context) => {
    const path = typedPath(input.path, project.folder);
    return { path, warnings: await write(await project.stoppableSnapshot(), path) };
  };
}

export const documentsHandlers: Handlers<typeof documentsContract> = {
  writeSpecification: writing(writeSpecification),
  writeScan: writing(async (snapshot, path) => (await scanSources(snapshot, SMALLEST_CELL, path)).warnings),
  writeDqdResults: writing((snapshot, path) => writeDqdResults(snapshot, path).then(() => [])),
};
