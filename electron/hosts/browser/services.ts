import { type HostServices, settingsFolder } from "../../services/window/host.ts";

export function browserServices(): HostServices {
  return { kind: "browser", settingsFolder: settingsFolder() };
}
