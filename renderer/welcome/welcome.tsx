import "./welcome.css";
import { FilePlus2, FolderOpen, Hospital, Lock, Sparkles, Users, X } from "lucide-react";
import type { ReactElement } from "react";
import type { RecentProject, Session } from "../../shared/contract/session.ts";
import { ImportRiahButton } from "../riah/import-riah-button.tsx";
import logo from "../shell/logo.svg";
import { ThemeMenu } from "../shell/theme-menu.tsx";
import { ask, chooseProject, forgetProject, openProject } from "../store/actions.ts";
import { useApp } from "../store/store.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { formatAgo } from "../ui/format.ts";
import { ProblemView } from "../ui/problem-view.tsx";
import { EmptyState } from "../ui/states.tsx";
import { WelcomeAction } from "./welcome-action.tsx";

function Recent({ project }: { project: RecentProject }): ReactElement {
  const { folder, name, openedAt, missing } = project;
  return (
    <li className="recent">
      <button type="button" className="grow" title={folder} onClick={() => openProject(folder)}>
        <span className="row">
          <strong className="grow truncate">{name}</strong>
          <span className="muted">{missing ? "not found" : formatAgo(openedAt)}</span>
        </span>
        <span className="muted truncate">{folder}</span>
      </button>
      <IconButton
        icon={X}
        size="small"
        label={`Remove ${name} from this list`}
        onClick={() => forgetProject(folder)}
      />
    </li>
  );
}

export function Welcome({ session }: { session: Session }): ReactElement {
  const problem = useApp((state) => state.hostProblem) ?? session.problem;
  return (
    <div className="welcome">
      <header>
        <img src={logo} alt="" width={52} height={52} />
        <div className="grow">
          <h1>Warren</h1>
          <p className="muted">Turn health data into an OMOP CDM, and re-run only what a change requires.</p>
        </div>
        <ThemeMenu />
      </header>
      {problem && <ProblemView problem={problem} />}
      <div className="welcome-columns">
        <section>
          <h2>Start</h2>
          <WelcomeAction
            icon={Sparkles}
            title="Try the demo"
            detail="A whole pipeline on generated patients, ready to run."
            onClick={() => ask({ kind: "new-project", template: "demo" })}
          />
          <WelcomeAction
            icon={Users}
            title="New from a Synthea export"
            detail="Ready-made steps for Synthea's CSV files."
            onClick={() => ask({ kind: "new-project", template: "synthea" })}
          />
          <WelcomeAction
            icon={Hospital}
            title="New from MIMIC-IV"
            detail="Ready-made steps for its hosp and icu files."
            onClick={() => ask({ kind: "new-project", template: "mimic" })}
          />
          <WelcomeAction
            icon={FilePlus2}
            title="New empty project"
            detail="Map your own files, in Design mode."
            onClick={() => ask({ kind: "new-project", template: "empty" })}
          />
          <ImportRiahButton />
        </section>
        <section>
          <div className="row">
            <h2 className="grow">Recent</h2>
            <Button icon={FolderOpen} onClick={chooseProject}>
              Open a project…
            </Button>
          </div>
          <div className="recent-list">
            {session.recent.length === 0 ? (
              <EmptyState icon={FolderOpen} title="No projects yet">
                Those that you open will be listed here.
              </EmptyState>
            ) : (
              <ul className="plain-list" aria-label="Recent projects">
                {session.recent.map((project) => (
                  <Recent key={project.folder} project={project} />
                ))}
              </ul>
            )}
          </div>
        </section>
      </div>
      <p className="row muted">
        <Lock /> Warren works offline. Nothing leaves this machine, except to a database that you name.
      </p>
    </div>
  );
}
