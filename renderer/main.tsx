import "./ui/theme.css";
import "./ui/controls.css";
import "./ui/overlays.css";
import "./ui/content.css";
import { createRoot } from "react-dom/client";
import { receiveUnsent } from "./design/drafts/backup.ts";
import { App } from "./shell/app.tsx";
import { runCommand } from "./shell/commands.ts";
import { listenToWindow } from "./shell/keyboard.ts";
import { followHost } from "./store/sync.ts";

followHost(runCommand);
listenToWindow();
createRoot(document.getElementById("root") as HTMLElement).render(<App />);
receiveUnsent();
