import type { MenuCommand } from "../../../shared/contract/events.ts";
import type { PickRequest, ProjectSummary, Theme } from "../../../shared/contract/session.ts";

export { settingsFolder } from "../../platform/settings-folder.ts";

/** What the dispatcher asks of its host. Only the desktop has the optional ones. */
export type HostServices = {
  kind: "desktop" | "browser";
  /** Where the recent projects and the theme are kept. */
  settingsFolder: string;

  /** An absolute path, or null when the operator cancels. */
  pickPath?(request: PickRequest): Promise<string | null>;
  revealFile?(path: string): void;
  /** From 0 to 1 while a run is in flight, then null. */
  setProgress?(fraction: number | null): void;
  /** Called when a long run ends. */
  notify?(message: { title: string; body: string }): void;
  /** Called when another project, environment or theme is chosen: for the title, menus and native theme. */
  sessionChanged?(session: { project: ProjectSummary | null; theme: Theme }): void;
  /** Passes the native menu's commands to the window. Returns a function that stops them. */
  onMenuCommand?(listener: (command: MenuCommand) => void): () => void;
};
