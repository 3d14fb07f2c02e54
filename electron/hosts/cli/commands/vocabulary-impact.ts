import { resolve } from "node:path";
import type { Command } from "commander";
import { plural } from "../../../../shared/format.ts";
import {
  CHANGE_KINDS,
  type ChangeKind,
  describeConcept,
  describeSide,
  type VocabularyImpact,
} from "../../../../shared/model/vocabulary-impact.ts";
import { acceptReplacements, expandHome, readVocabularyImpact } from "../../../services/use-cases.ts";
import { type ProjectOptions, print, projectCommand, wholeNumber, withSnapshot } from "../command.ts";
import { count, oneLine, paint, table } from "../format.ts";

function changesText({ totals, changes }: VocabularyImpact, kind: ChangeKind): string {
  const { codes, rows } = totals[kind];
  const own = changes.filter((change) => change.kind === kind);
  const more = codes > own.length ? `; these are the first ${own.length}` : "";
  const lines = own.map((change) =>
    [
      count(change.rows),
      change.system,
      change.code,
      describeSide(change, "before"),
      describeSide(change, "after"),
    ].map(oneLine),
  );
  const title = paint(
    "bold",
    `${CHANGE_KINDS[kind]}: ${plural(codes, "code")}, ${plural(rows, "row")}${more}`,
  );
  return codes === 0
    ? title
    : `${title}\n${table([["rows", "system", "code", "now", "with the new release"], ...lines])}`;
}

function retiredText({ retired }: VocabularyImpact): string {
  const title = paint("bold", `Retired code-map targets: ${count(retired.length)}`);
  const lines = retired.map(({ rows, file, code, target, status, replacements }) =>
    [
      count(rows),
      file,
      code,
      describeConcept(target),
      status,
      replacements.map(describeConcept).join("; ") || "none",
    ].map(oneLine),
  );
  return lines.length === 0
    ? title
    : `${title}\n${table([["rows", "code map", "code", "target", "status", "replacement"], ...lines])}`;
}

function impactText(impact: VocabularyImpact, edited: string[] | undefined): string {
  const release = (version: string | null, otherwise: string): string => oneLine(version ?? otherwise);
  const replaceable = impact.retired.some(({ replacements }) => replacements.length > 0);
  const done = edited?.length
    ? `The replacements are now in ${oneLine(edited.join(", "))}.`
    : `Nothing was changed.${replaceable ? " --accept-replacements writes the replacements to the code maps." : ""}`;
  return [
    `From ${release(impact.before, "the present vocabulary")} to ${release(impact.after, "the new one")}`,
    ...(Object.keys(CHANGE_KINDS) as ChangeKind[]).map((kind) => changesText(impact, kind)),
    retiredText(impact),
    `${done}\nTo use the release, point 'vocabulary' in warren.yaml at it and run 'warren rerun --stale'.`,
  ].join("\n\n");
}

export function register(program: Command): void {
  projectCommand(
    program,
    "vocabulary-impact",
    "show what another vocabulary release would change, without running",
  )
    .argument("<new>", "the new Athena download, folder or zip", expandHome)
    .option("--limit <codes>", "how many codes of each kind to list", wholeNumber(1, 100_000), 50)
    .option("--accept-replacements", "write the replacements of retired targets to the code maps")
    .action((given: string, options: ProjectOptions & { limit: number; acceptReplacements?: boolean }) =>
      withSnapshot(options, async (snapshot) => {
        const path = resolve(given);
        const impact = await readVocabularyImpact(snapshot, path, options.limit);
        const edited = options.acceptReplacements ? await acceptReplacements(snapshot, path) : undefined;
        print(options, { ...impact, edited }, () => impactText(impact, edited));
      }),
    );
}
