import { faultAt } from "../../platform/problems.ts";

/** Throws if git has left an unfinished merge in a project file, which would otherwise read as a syntax error. */
export function refuseConflictMarkers(file: string, text: string): void {
  const marker = /^\uFEFF?(<{7}|={7}|>{7}|\|{7})(?= |$)/m.exec(text);
  if (!marker) return;
  throw faultAt(
    { file, line: text.slice(0, marker.index).split(/\r\n?|\n/).length },
    "merge_conflict",
    `This line is a git conflict marker (${marker[1]}), so the file has an unfinished merge.`,
    "Keep the lines that you want, and remove the <<<<<<<, ======= and >>>>>>> lines.",
  );
}
