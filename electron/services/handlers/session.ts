import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { NewProject, PickRequest, Session, sessionContract } from "../../../shared/contract/session.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import {
  createDemoProject,
  createEmptyProject,
  createMimicProject,
  createSyntheaProject,
  typedPath,
} from "../use-cases.ts";
import type { Handlers } from "../window/context.ts";

function desktopOnly(action: string): never {
  throw new ProblemError({
    code: "desktop_only",
    message: `Only the desktop app can ${action}.`,
    remedy: "Use the path itself instead.",
  });
}

function create(request: NewProject, folder: string, signal: AbortSignal): Promise<unknown> {
  if (request.kind === "demo") return createDemoProject({ folder, patients: request.patients, signal });
  const source = typedPath(request.source);
  if (request.kind === "synthea") {
    return createSyntheaProject({ folder, source, vocabulary: typedPath(request.vocabulary), signal });
  }
  if (request.kind === "mimic") {
    const paths = { vocabulary: typedPath(request.vocabulary), codeMaps: typedPath(request.codeMaps) };
    return createMimicProject({ folder, source, ...paths, signal });
  }
  const vocabulary = request.vocabulary && typedPath(request.vocabulary);
  return createEmptyProject({ folder, source, vocabulary, signal });
}

/** Where a picker opens. Given no path, or one that is relative or does not exist, the system picks a place of its own. */
function pickerStart({ kind, defaultPath = "." }: PickRequest, { project, recent }: Session): string {
  const last = recent.find(({ missing }) => !missing);
  const wanted = typedPath(defaultPath, project?.folder ?? (last ? dirname(last.folder) : homedir()));
  if (kind === "save" && existsSync(dirname(wanted))) return wanted;
  let path = wanted;
  while (!existsSync(path) && dirname(path) !== path) path = dirname(path);
  return path;
}

export const sessionHandlers: Handlers<typeof sessionContract> = {
  getSession: (_, { session }) => session.describe(),
  openProject: ({ folder }, { session }) => session.open(typedPath(folder)),
  closeProject: (_, { session }) => session.close(),

  async createProject(request, { session }) {
    session.refuseWhileRunning();
    const folder = typedPath(request.folder);
    await session.cancellable((signal) => create(request, folder, signal));
    return session.open(folder);
  },

  cancelCreateProject(_, { session }) {
    session.cancel();
    return null;
  },

  async forgetProject({ folder }, { session }) {
    await session.settings.update(({ recent }) => ({
      recent: recent.filter((one) => one.folder !== folder),
    }));
    return session.announce();
  },

  async selectEnvironment({ name }, { session }) {
    await session.project.selectEnvironment(name);
    return session.announce();
  },

  async setTheme({ theme }, { session }) {
    await session.settings.update(() => ({ theme }));
    return session.announce();
  },

  // Not under Documents, which macOS and Windows often copy to a cloud: a project holds patient data.
  suggestFolder({ name }) {
    for (let nth = 1; ; nth++) {
      const folder = join(homedir(), nth === 1 ? name : `${name}-${nth}`);
      if (!existsSync(folder)) return folder;
    }
  },

  async pickPath(request, { host, session }) {
    if (!host.pickPath) return desktopOnly("open a file picker");
    return host.pickPath({ ...request, defaultPath: pickerStart(request, await session.describe()) });
  },

  revealFile({ path }, { host, session }) {
    if (!host.revealFile) return desktopOnly("show a file in its folder");
    host.revealFile(typedPath(path, session.project.folder));
    return null;
  },
};
