import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { Theme } from "../../../shared/contract/session.ts";
import { limit } from "../../platform/concurrency.ts";
import { writeWhole } from "../../platform/files.ts";

const Settings = z.object({
  theme: Theme.catch("system"),
  recent: z.array(z.object({ folder: z.string(), name: z.string(), openedAt: z.string() })).catch([]),
});
export type Settings = z.infer<typeof Settings>;

/** The operator's preferences. They are a convenience, so a damaged or read-only file stops nothing. */
export class SettingsFile {
  readonly #path: string;
  #unsaved: Settings | null = null;
  readonly #inTurn = limit(1);

  constructor(folder: string) {
    this.#path = join(folder, "settings.json");
  }

  async read(): Promise<Settings> {
    return (
      this.#unsaved ??
      readFile(this.#path, "utf8")
        .then((text) => Settings.parse(JSON.parse(text)))
        .catch(() => Settings.parse({}))
    );
  }

  update(change: (settings: Settings) => Partial<Settings>): Promise<void> {
    return this.#inTurn(async () => {
      const before = await this.read();
      const after = { ...before, ...change(before) };
      this.#unsaved = await writeWhole(this.#path, JSON.stringify(after, null, 2), 0o600).then(
        () => null,
        () => after,
      );
    });
  }
}
