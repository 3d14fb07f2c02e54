import { ChevronDown, Database, FolderOpen, FolderSearch, Keyboard, X } from "lucide-react";
import type { ReactElement } from "react";
import type { ProjectSummary } from "../../shared/contract/session.ts";
import { PROJECT_FILE } from "../../shared/model/project-layout.ts";
import { DatabaseActions } from "../database/database-actions.tsx";
import {
  ask,
  chooseProject,
  closeProject,
  openProject,
  revealFile,
  selectEnvironment,
} from "../store/actions.ts";
import { useApp } from "../store/store.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Menu, MenuChoices, MenuItem, MenuSeparator } from "../ui/menu.tsx";
import logo from "./logo.svg";
import { ThemeMenu } from "./theme-menu.tsx";

function ProjectMenu({ project }: { project: ProjectSummary }): ReactElement {
  const session = useApp((state) => state.session);
  const others = session?.recent.filter(({ folder, missing }) => !missing && folder !== project.folder) ?? [];
  return (
    <Menu
      trigger={
        <Button variant="ghost" className="project-button" aria-label={`Project: ${project.name}`}>
          <strong className="truncate">{project.name}</strong>
          <ChevronDown />
        </Button>
      }
    >
      <p className="menu-note">
        {project.folder} · CDM {project.cdm}
      </p>
      <MenuItem icon={FolderOpen} onSelect={chooseProject}>
        Open another project…
      </MenuItem>
      {session?.host.canReveal && (
        <MenuItem icon={FolderSearch} onSelect={() => revealFile(PROJECT_FILE)}>
          Show in folder
        </MenuItem>
      )}
      <MenuItem icon={X} onSelect={closeProject}>
        Close project
      </MenuItem>
      {others.length > 0 && <MenuSeparator />}
      {others.map(({ folder, name }) => (
        <MenuItem key={folder} detail={folder} onSelect={() => openProject(folder)}>
          {name}
        </MenuItem>
      ))}
    </Menu>
  );
}

function EnvironmentMenu({ project }: { project: ProjectSummary }): ReactElement {
  const choices = project.environments.map(({ name, backend }) => ({
    value: name,
    label: name,
    detail: { csv: "CSV files", parquet: "Parquet files", postgres: "PostgreSQL" }[backend],
  }));
  return (
    <Menu
      trigger={
        <Button
          variant="ghost"
          icon={Database}
          className="project-button"
          aria-label={`Environment: ${project.environment}`}
        >
          <span className="truncate">{project.environment}</span>
          <ChevronDown />
        </Button>
      }
    >
      <MenuChoices value={project.environment} choices={choices} onChange={selectEnvironment} />
    </Menu>
  );
}

export function Header({ project, modes }: { project: ProjectSummary; modes: ReactElement }): ReactElement {
  return (
    <header className="app-header">
      <div className="header-side">
        <img src={logo} alt="" width={24} height={24} />
        <h1 className="visually-hidden">{project.name} in Warren</h1>
        <ProjectMenu project={project} />
        <EnvironmentMenu project={project} />
      </div>
      {modes}
      <div className="header-side">
        <DatabaseActions />
        <IconButton icon={Keyboard} label="Keyboard shortcuts" onClick={() => ask({ kind: "shortcuts" })} />
        <ThemeMenu />
      </div>
    </header>
  );
}
