import "./shell.css";
import { Tooltip } from "radix-ui";
import type { ReactElement } from "react";
import { projectKey, useApp } from "../store/store.ts";
import { refreshSession } from "../store/sync.ts";
import { Boundary } from "../ui/boundary.tsx";
import { ErrorState, Loading } from "../ui/states.tsx";
import { Toasts } from "../ui/toast.tsx";
import { Welcome } from "../welcome/welcome.tsx";
import { ProjectWindow } from "./project-window.tsx";
import { Prompts } from "./prompts.tsx";

function Screen(): ReactElement {
  const session = useApp((state) => state.session);
  const hostProblem = useApp((state) => state.hostProblem);
  if (!session)
    return hostProblem ? <ErrorState problem={hostProblem} onRetry={refreshSession} /> : <Loading />;
  return session.project ? (
    <ProjectWindow key={projectKey(session)} project={session.project} />
  ) : (
    <Welcome session={session} />
  );
}

export function App(): ReactElement {
  return (
    <Tooltip.Provider delayDuration={350}>
      <main className="app">
        <Boundary>
          <Screen />
          <Prompts />
        </Boundary>
      </main>
      <Toasts />
    </Tooltip.Provider>
  );
}
