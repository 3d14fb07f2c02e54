import type { Command } from "commander";
import { type ProjectOptions, print, projectCommand, say, wholeNumber } from "../command.ts";

function untilStopped(): Promise<void> {
  return new Promise((resolve) => {
    // Once only: a second Ctrl-C ends the process at once.
    const stop = (): void => {
      process.off("SIGINT", stop).off("SIGTERM", stop);
      resolve();
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
}

export function register(program: Command): void {
  projectCommand(
    program,
    "serve",
    "open the app in a browser on this machine; outside a project, on its welcome screen",
  )
    .option("--port <port>", "the port on 127.0.0.1; 0 picks a free one", wholeNumber(0, 65_535), 0)
    .action(async (options: ProjectOptions & { port: number }, command: Command) => {
      const { serveApp } = await import("../../browser/serve-app.ts");
      const stopped = untilStopped();
      const host = await serveApp({
        folder: options.project,
        mustBeProject: command.getOptionValueSource("project") !== "default",
        environment: options.env,
        port: options.port,
      });
      print(options, { url: host.url }, () => host.url);
      say(
        "Open that address in a browser. Keep it to yourself: its token gives access to your data. Ctrl-C stops Warren.",
      );
      await stopped;
      await host.close();
    });
}
