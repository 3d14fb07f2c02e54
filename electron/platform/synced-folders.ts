import { stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { isWithin, realPlace } from "./paths.ts";

/** The names that sync clients give to their top folders. */
const FOLDER_NAMES: [service: string, name: RegExp][] = [
  ["OneDrive", /^OneDrive( ?- ?.+)?$/i],
  ["Dropbox", /^(Dropbox( \(.+\)|-.+)?|.+ Dropbox)$/],
  ["iCloud", /^(iCloud ?Drive|Mobile Documents)$/i],
  ["Google Drive", /^(GoogleDrive-.+|Google Drive|My Drive)$/],
];

const statOf = (path: string) => stat(path).catch(() => null);

/** The cloud service that copies the files under `path` off this machine, or null. The path need not exist. */
export async function syncServiceOf(path: string): Promise<string | null> {
  const real = await realPlace(path);
  // Windows names OneDrive's folders here, even if they were renamed.
  const { OneDrive, OneDriveCommercial, OneDriveConsumer } = process.env;
  if ([OneDrive, OneDriveCommercial, OneDriveConsumer].some((root) => root && isWithin(real, root)))
    return "OneDrive";
  // macOS can sync Desktop and Documents where they are, and then lists them in iCloud Drive.
  for (const name of ["Desktop", "Documents"]) {
    const listed = join(homedir(), "Library", "Mobile Documents", "com~apple~CloudDocs", name);
    if (isWithin(real, join(await realPlace(homedir()), name)) && (await statOf(listed))) return "iCloud";
  }
  for (let folder = real; folder !== dirname(folder); folder = dirname(folder)) {
    const named = FOLDER_NAMES.find(([, name]) => name.test(basename(folder)));
    if (named) return named[0];
    if ((await statOf(join(folder, ".dropbox")))?.isFile()) return "Dropbox";
  }
  return null;
}
