import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative, sep } from "node:path";

function eachFile(project, environment, read) {
  const data = join(project, "data");
  const paths = ["csv_cdm", "indexes"]
    .map((kind) => join(data, kind, environment))
    .filter(existsSync)
    .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(
    paths.sort().map((path) => [relative(data, path).replaceAll(sep, "/"), read(path)]),
  );
}

/** The bytes of every table, index map and sequence, by path under data/. */
export const published = (project, environment = "dev") =>
  eachFile(project, environment, (path) => readFileSync(path, "latin1"));

/** For the same files, something that changes if one is written, replaced or touched. */
export const stamps = (project, environment = "dev") =>
  eachFile(project, environment, (path) => {
    const { ino, mtimeNs, ctimeNs } = statSync(path, { bigint: true });
    return `${ino} ${mtimeNs} ${ctimeNs}`;
  });

export const differing = (before, after) =>
  Object.keys({ ...before, ...after })
    .filter((path) => before[path] !== after[path])
    .sort();
