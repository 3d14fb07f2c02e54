import { app, type Session, type WebContents } from "electron";
import { isOwnUrl } from "./scheme.ts";

function confineSession(session: Session): void {
  // `spellcheck: false` alone does not stop Chromium from downloading dictionaries.
  session.setSpellCheckerEnabled(false);
  session.setSpellCheckerLanguages([]);
  session.setPermissionRequestHandler((_contents, _permission, answer) => answer(false));
  session.setPermissionCheckHandler(() => false);
  session.on("will-download", (event) => event.preventDefault());
  session.webRequest.onBeforeRequest(({ url }, answer) =>
    answer({ cancel: !isOwnUrl(url) && !/^(data|devtools):/.test(url) }),
  );
}

function confineContents(contents: WebContents): void {
  // A reload counts as a navigation, and is allowed.
  contents.on("will-frame-navigate", (event) => {
    if (!event.isMainFrame || event.url !== contents.getURL()) event.preventDefault();
  });
  contents.on("will-attach-webview", (event) => event.preventDefault());
  contents.setWindowOpenHandler(() => ({ action: "deny" }));
}

/** Keeps every page on the app's own files and Chromium off the network. Call this before the app is ready. */
export function confine(): void {
  // For Chromium's own requests, which pass no session's filter. PostgreSQL is reached through Node, unaffected.
  app.commandLine.appendSwitch("host-resolver-rules", "MAP * ~NOTFOUND");
  app.commandLine.appendSwitch("no-proxy-server");
  app.on("session-created", confineSession);
  app.on("web-contents-created", (_, contents) => confineContents(contents));
}
