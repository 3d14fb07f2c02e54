export type MenuCommand =
  | "open-project"
  | "new-synthea-project"
  | "new-empty-project"
  | "new-demo-project"
  | "close-project"
  | "run-pipeline"
  | "rerun-stale"
  | "abort"
  | "restore"
  | "show-run"
  | "show-design"
  | "show-quality"
  | "show-history"
  | "show-shortcuts";

/** Events carry no data of the project's: they tell the window what to ask for again. */
export type AppEvent =
  /** Another project or environment is open, or a setting changed. */
  | { type: "session" }
  /** A project file or a source changed on disk or, with `published`, a file of the CDM. */
  | { type: "files"; published?: true }
  /** Some process started, advanced or ended a run. */
  | { type: "history" }
  | { type: "menu"; command: MenuCommand };
