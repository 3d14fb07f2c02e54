import { fileSignature } from "../../platform/file-digests.ts";
import { listEntries } from "../../platform/folder-entries.ts";

const MOST_FILES = 5000;
const LEAST_PAUSE_MS = 400;

/** The files under `root`, shallowest first, or `root` itself if it is a file or holds nothing. */
async function filesUnder(root: string, ignored: string): Promise<string[]> {
  const files: string[] = [];
  const folders = [root];
  for (const folder of folders) {
    const entries = await listEntries(folder).catch(() => []);
    if (folder === root && entries.length === 0) files.push(folder);
    for (const { name, path, kind, isLink } of entries) {
      if (name.startsWith(".") || name === "node_modules" || path === ignored) continue;
      (kind === "folder" && !isLink ? folders : files).push(path);
    }
    if (files.length + folders.length > MOST_FILES) break;
  }
  return files.slice(0, MOST_FILES);
}

async function survey(roots: string[], ignored: string): Promise<string> {
  const files = new Set(
    (await Promise.all([...new Set(roots)].map((root) => filesUnder(root, ignored)))).flat(),
  );
  const signatures = [...files].map(async (file) => `${file} ${await fileSignature(file).catch(() => null)}`);
  return (await Promise.all(signatures)).join("\n");
}

/**
 * Calls `onChange` when a file under `roots()` changes, until `signal` aborts. It polls, because the systems'
 * own watchers miss changes on network shares, and lose a folder that an editor or git replaces.
 */
export async function watchFolders(
  options: { roots(): string[]; ignored: string; signal: AbortSignal },
  onChange: () => void,
): Promise<void> {
  let known: string | undefined;
  async function look(): Promise<void> {
    if (options.signal.aborted) return;
    const began = performance.now();
    const found = await survey(options.roots(), options.ignored);
    if (known !== undefined && found !== known && !options.signal.aborted) onChange();
    known = found;
    // A large or slow folder is looked at less often.
    const pause = Math.min(5000, Math.max(LEAST_PAUSE_MS, (performance.now() - began) * 10));
    setTimeout(look, pause).unref();
  }
  await look();
}
