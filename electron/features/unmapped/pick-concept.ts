import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { resultAlias } from "../../../shared/model/concept-joins.ts";
import type { Project, Selection } from "../../../shared/model/project.ts";
import type { NewConcept, Picked, UnmappedCode } from "../../../shared/model/unmapped.ts";
import { type Drafts, loadProject } from "../../inputs/project/load.ts";
import { saveCodeMapping } from "../../inputs/vocabulary/save-mapping.ts";
import { listFolder } from "../../platform/files.ts";
import { literal } from "../../platform/sql.ts";
import type { ManifestReader } from "../lineage/manifest-reader.ts";
import { addCodeMap, type DirectiveKey } from "./add-code-map.ts";
import { type Directive, directivesOf } from "./code-occurrences.ts";
import { selectionsOf } from "./domains.ts";
import { draftLocalConcept } from "./local-concept.ts";
import { chosenConcept, pickRefusal, saveDrafts } from "./picks.ts";
import type { Site, UnmappedList } from "./unmapped.ts";

export type Choice = { system: string; code: string } & ({ conceptId: number } | { local: NewConcept });

const FOLDER = "code-maps";

const placeOf = ({ at }: Directive): string => `${at.file}:${at.line}`;

/** Never a file that is there already: its codes were chosen for other rows. */
async function newCodeMap(project: Project, system: string): Promise<string> {
  const stem =
    system
      .toLowerCase()
      .match(/[a-z\d]+/g)
      ?.join("-")
      .slice(0, 40) ?? "codes";
  const taken = [
    ...(await listFolder(join(project.folder, FOLDER))).map((name) => `${FOLDER}/${name}`),
    ...selectionsOf(project)
      .flatMap(directivesOf)
      .flatMap(({ codeMap }) => codeMap?.file ?? []),
  ].map((file) => file.toLowerCase());
  for (let count = 1; ; count++) {
    const file = `${FOLDER}/${stem}${count > 1 ? `-${count}` : ""}.csv`;
    if (!taken.includes(file)) return file;
  }
}

/** Columns with the same directive share one join, and must go on sharing it. */
function keysOf({ selection, directive }: Site): DirectiveKey[] {
  const alias = resultAlias(selection.joins, directive);
  const { position, at } = directive.alternative ?? { at: directive.at, position: undefined };
  const columns = selection.columns.filter((column) => column.kind === "joined" && column.alias === alias);
  return (columns.length > 0 ? columns : [{ name: alias, at }]).map(({ name, at: { line } }) => ({
    name,
    line,
    position,
  }));
}

async function draftsNaming(project: Project, sites: Site[], codeMap: string): Promise<Drafts> {
  const drafts: Drafts = {};
  for (const [file, own] of Map.groupBy(sites, ({ directive }) => directive.at.file))
    drafts[file] = addCodeMap(
      await readFile(join(project.folder, file), "utf8"),
      own.flatMap(keysOf),
      codeMap,
    );
  return drafts;
}

/** The code map that each site would have. Through an anchor, an edit reaches more sites than it was made for. */
async function codeMapsAfter(
  project: Project,
  drafts: Drafts,
  sites: Site[],
): Promise<(string | undefined)[]> {
  const [before, after] = [selectionsOf(project), selectionsOf(await loadProject(project.folder, drafts))];
  const shapeOf = (selections: Selection[]): string => selections.map(({ joins }) => joins.length).join();
  if (shapeOf(before) !== shapeOf(after)) return [];
  return sites.map(({ selection, nth }) => {
    return directivesOf(after[before.indexOf(selection)] as Selection)[nth]?.codeMap?.file;
  });
}

/** A code map takes no notice of the code system, so it would also give the concept to the same code in another system. */
async function refuseSharedCode(
  { db }: ManifestReader,
  sites: Site[],
  { system, code }: Choice,
): Promise<void> {
  for (const { occurrences, nth, directive } of sites) {
    const [other] = await db.all<{ system: string }>(`
      SELECT system FROM ${occurrences.codes}
      WHERE nth = ${nth} AND code = ${literal(code)} AND system <> ${literal(system)} ORDER BY system LIMIT 1`);
    if (!other) continue;
    throw pickRefusal(
      `'${code}' is also a code of ${other.system} at ${placeOf(directive)}, and one code map would give both this concept.`,
      "Map each code system with a 'concept' and a 'code_map' of its own, then pick again.",
    );
  }
}

/** Gives an unmapped code a concept, in the code map of each directive that missed it. */
export async function pickConcept(
  reader: ManifestReader,
  list: UnmappedList,
  choice: Choice,
): Promise<Picked> {
  const { project, context } = reader.engine;
  const { system, code } = choice;
  const [entry] = await context.db.all<UnmappedCode & { sites: number[] }>(
    `FROM ${list.sql} WHERE system = ${literal(system)} AND code = ${literal(code)}`,
  );
  if (!entry)
    throw pickRefusal(
      `'${code}' is no longer unmapped.`,
      "Change its concept under Picked here, or in its code map.",
    );
  const { concept, save: saveLocalConcept } =
    "local" in choice
      ? await draftLocalConcept(reader.engine, choice.local)
      : { concept: await chosenConcept(reader.engine, choice.conceptId), save: undefined };
  const own = entry.sites.flatMap((site) => list.sites[site] ?? []);
  const unapproving = own.find(({ directive }) => directive.codeMap?.statuses.includes("APPROVED") === false);
  if (unapproving)
    throw pickRefusal(
      `${placeOf(unapproving.directive)} does not count approved rows.`,
      "Add APPROVED to its 'statuses'.",
    );

  const bare = own.filter(({ directive }) => !directive.codeMap);
  const created = await newCodeMap(project, system);
  const drafts = await draftsNaming(project, bare, created);
  const files = await codeMapsAfter(project, drafts, list.sites);
  const missed = own.find((site) => !files[list.sites.indexOf(site)]);
  if (missed) {
    const remedy = `Add 'code_map: ${created}' to it by hand, with a Usagi save of that name, then pick again.`;
    throw pickRefusal(
      `a code map could not be added to the 'concept' at ${placeOf(missed.directive)}.`,
      remedy,
    );
  }
  const codeMaps = [...new Set(own.map(({ directive }) => directive.codeMap?.file ?? created))];
  const reached = list.sites.filter((_, site) => codeMaps.includes(files[site] ?? ""));
  await refuseSharedCode(reader, reached, choice);

  await saveLocalConcept?.();
  // The new file comes last, and before the mappings that name it: a refusal then leaves nothing half made.
  const about = { description: entry.description ?? undefined, frequency: entry.rows + entry.leftOut };
  for (const file of codeMaps.toSorted((a, b) => Number(a === created) - Number(b === created)))
    await saveCodeMapping(context, project.folder, { file, code, concept, ...about });
  await saveDrafts(project, drafts);
  return { codeMaps, edited: Object.keys(drafts) };
}
