import type { Status } from "../../shared/model/run.ts";
import type { Api } from "./api.ts";

async function run(api: Api): Promise<void> {
  const started = await api.dispatch("startFullRun", {});
  if (!started.ok) console.error(`The first run could not start. ${started.problem.message}`);
}

/**
 * For `npm start`: runs a project that has never run, once the window first asks for its status,
 * so that the newcomer is watching. Only the project that was opened at launch is ever run.
 */
export function withFirstRun(api: Api): Api {
  let waiting = true;
  return {
    ...api,
    async dispatch(method, input) {
      if (method === "openProject" || method === "createProject") waiting = false;
      const result = await api.dispatch(method, input);
      if (waiting && method === "getStatus") {
        waiting = false;
        if (result.ok && (result.value as Status).latestRun === null) void run(api);
      }
      return result;
    },
  };
}
