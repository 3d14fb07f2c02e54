import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import type { CodeMap, Environment, Project, Selection, Source, View } from "../../shared/model/project.ts";
import { remember } from "../platform/concurrency.ts";
import { digestOf } from "../platform/digest.ts";
import type { FileDigests } from "../platform/file-digests.ts";
import type { Cluster } from "../platform/procedures.ts";
import { cdmKey } from "./project/cdm.ts";
import { expressionsIn, inputsOf, meaningOf, textsOf } from "./project/meaning.ts";
import { locationUsers, policyDigest } from "./project/privacy.ts";
import { ensureExtract, extractOf } from "./sources/databases/extracts.ts";
import { findSourceFiles, listSourceTables, type SourceFile } from "./sources/files.ts";
import { mayOverlap, settingsOf } from "./sources/settings.ts";
import { vocabularyDigestOf, vocabularyFilesOf } from "./vocabulary/environment.ts";

/** Raise the number when the same files would give other rows. Stored outputs then go stale, and caches are not used. */
export const ENGINE_VERSION = `5, DuckDB ${manifest.dependencies["@duckdb/node-bindings"]}`;

/** Digests of all that some rows are made from, by `kind` or `kind:name`. */
export type Fingerprint = Record<string, string>;

/** All that some selections read, through their views too. */
export type Dependencies = {
  views: View[];
  sources: Source[];
  codeMaps: CodeMap[];
  usesVocabulary: boolean;
  selections: Selection[];
};

/** Finds and fingerprints what mappings read in one environment. Each file is looked at once. */
export class InputResolver {
  readonly #project: Project;
  readonly #environment: Environment;
  readonly #digests: FileDigests;
  readonly #files = new Map<string, Promise<SourceFile[]>>();
  readonly #known = new Map<string, Promise<string | null>>();
  readonly #dependencies = new Map<Selection[], Dependencies>();
  readonly #meanings = new Map<Selection[], string>();
  readonly #signal: AbortSignal | undefined;
  readonly #cluster: Cluster | undefined;
  #vocabularyPaths: Promise<string[]> | undefined;

  constructor(
    project: Project,
    environment: Environment,
    digests: FileDigests,
    signal?: AbortSignal,
    cluster?: Cluster,
  ) {
    this.#project = project;
    this.#environment = environment;
    this.#digests = digests;
    this.#signal = signal;
    this.#cluster = cluster;
  }

  get sourceFolder(): string {
    return this.#environment.source;
  }

  dependenciesOf(own: Selection[]): Dependencies {
    return remember(this.#dependencies, own, () => this.#findDependencies(own));
  }

  #findDependencies(own: Selection[]): Dependencies {
    const views = new Set<View>();
    const selections = [...own, ...this.#locationUsers(own)];
    const sources: Source[] = [];
    for (const selection of selections) {
      for (const input of inputsOf(selection)) {
        if (input.kind === "source") sources.push(this.settled(input.source));
        const view = input.kind === "view" && this.#project.views.find(({ id }) => id === input.id);
        if (!view || views.has(view)) continue;
        views.add(view);
        selections.push(...view.parts);
      }
    }
    const concepts = selections.flatMap(({ joins }) => joins).filter((join) => join.kind === "concept");
    return {
      views: [...views],
      sources,
      codeMaps: concepts.flatMap(({ codeMap }) => codeMap ?? []),
      usesVocabulary:
        concepts.length > 0 ||
        own.some((selection) => "routes" in selection) ||
        /vocabulary_version/i.test(sqlOf(selections)),
      selections,
    };
  }

  /** A source with the settings that it inherits: its environment's, and the entries of `sources:` that may apply. */
  settled(source: Source): Source {
    const declared = this.#project.sources
      .filter(({ name }) => source.patterns.some((pattern) => mayOverlap(name, pattern)))
      .map(({ at: _, ...declaration }) => declaration);
    return { ...source, inherited: { environment: this.#environment.settings, declared } };
  }

  /** The source's files. A table in a database is first copied to one, unless its extract is current. */
  filesOf(source: Source): Promise<SourceFile[]> {
    return remember(this.#files, source.name, async () => {
      for (const name of source.patterns)
        await ensureExtract(this.#project, this.#environment, name, this.#signal);
      return this.filesOnDisk(source);
    });
  }

  /** The same without ever connecting to a database, so an extract may be absent. */
  async filesOnDisk(source: Source): Promise<SourceFile[]> {
    const extracts = source.patterns.map((name) => extractOf(this.#project, this.#environment, name));
    const patterns = source.patterns.filter((_, index) => !extracts[index]);
    const files = await findSourceFiles(this.#environment.source, { ...source, patterns });
    return [...files, ...new Map(extracts.flatMap((file) => (file ? [[file.name, file]] : []))).values()];
  }

  /** All that `from` can name here: files, sheets, and the tables declared in databases. */
  async listSources(): Promise<SourceFile[]> {
    const tables = this.#project.sources.flatMap(
      ({ name }) => extractOf(this.#project, this.#environment, name) ?? [],
    );
    const files = await listSourceTables(this.#environment.source);
    // A table hides a file of its name.
    return [...files.filter(({ name }) => !extractOf(this.#project, this.#environment, name)), ...tables];
  }

  /** Every file on disk that the selections read. */
  async pathsOf(own: Selection[]): Promise<string[]> {
    const { sources, codeMaps, usesVocabulary } = this.dependenciesOf(own);
    const files = await Promise.all(sources.map((source) => this.filesOf(source)));
    const exclude = this.#environment.privacy?.exclude;
    return [
      ...new Set([
        ...files.flat().map(({ path }) => path),
        ...codeMaps.map(({ file }) => join(this.#project.folder, file)),
        ...(usesVocabulary ? await this.vocabularyPaths() : []),
        ...(exclude ? [exclude.path] : []),
      ]),
    ];
  }

  async vocabularyPaths(): Promise<string[]> {
    this.#vocabularyPaths ??= vocabularyFilesOf(this.#environment);
    return this.#vocabularyPaths;
  }

  /** The part of a fingerprint that needs no data file to be read. */
  recipeOf(own: Selection[]): Fingerprint {
    const { views, sources, selections } = this.dependenciesOf(own);
    const sql = sqlOf(selections).toLowerCase();
    const params = /\bparam\b/.test(sql) ? Object.entries(this.#project.params) : [];
    const settings = [...Map.groupBy(sources, ({ name }) => name)];
    const [{ privacy }, users] = [this.#environment, this.#locationUsers(own)];
    return Object.fromEntries([
      ...(privacy ? [["privacy", policyDigest(privacy)]] : []),
      ...(users.length > 0 ? [["location_users", meaningOf(users)]] : []),
      ["engine", ENGINE_VERSION],
      ["cdm", cdmKey(this.#project.resolvedCdm.settings)],
      ["time_zone", this.#environment.timeZone ?? "none"],
      ["mapping", this.#meaning(own)],
      ...views.map((view) => [`view:${view.id}`, this.#meaning(view.parts)]),
      ...settings.map(([name, uses]) => [
        `settings:${name}`,
        digestOf(uses.map((use) => [use.settings, use.inherited])),
      ]),
      ...params
        .filter(([name]) => sql.includes(name.toLowerCase()))
        .map(([name, value]) => [`param:${name}`, digestOf(value)]),
    ]);
  }

  /** `sources: false` is for callers that name the source rows in another way. */
  async fingerprintOf(own: Selection[], wanted = { sources: true }): Promise<Fingerprint> {
    const { sources, codeMaps, usesVocabulary } = this.dependenciesOf(own);
    const contents = await Promise.all([
      ...(wanted.sources ? sources : []).map(async (source) => [
        `source:${source.name}`,
        await this.#sourceDigest(source),
      ]),
      ...codeMaps.map(async ({ file }) => [
        `code_map:${file}`,
        await this.#digest(join(this.#project.folder, file)),
      ]),
      ...(usesVocabulary ? [this.#vocabularyDigest().then((digest) => ["vocabulary", digest])] : []),
    ]);
    return {
      ...this.recipeOf(own),
      ...(await this.policyFingerprint()),
      ...Object.fromEntries(contents.map(([key, digest]) => [key, digest ?? ABSENT])),
    };
  }

  /** Post-automation reads no mapping, but it ends periods by the extract date and finds ingredients in the vocabulary. */
  async automationFingerprint(): Promise<Fingerprint> {
    return {
      engine: ENGINE_VERSION,
      cdm: cdmKey(this.#project.resolvedCdm.settings),
      extract_date: this.#environment.extractDate ?? "none",
      vocabulary: (await this.#vocabularyDigest()) ?? ABSENT,
      ...(await this.policyFingerprint()),
    };
  }

  /** The part of every step's fingerprint that comes of the privacy policy. It is empty without one. */
  async policyFingerprint(): Promise<Fingerprint> {
    const { privacy } = this.#environment;
    if (!privacy) return {};
    const exclude = privacy.exclude && (await this.#excludeDigest(privacy.exclude));
    return { privacy: policyDigest(privacy), ...(exclude && { exclude }) };
  }

  /** The exclude list does not come with the extract, so the environment's delimiter and header line are not its own. */
  excludeSource(name: string): Source {
    const declared = this.settled({ name, patterns: [name], settings: {} }).inherited?.declared ?? [];
    return { name, patterns: [name], settings: {}, inherited: { environment: {}, declared } };
  }

  async #excludeDigest({ name, path }: SourceFile): Promise<string> {
    const digest = await this.#digest(path);
    return digest ? digestOf([digest, settingsOf(this.excludeSource(name), name)]) : ABSENT;
  }

  #locationUsers(own: Selection[]): Selection[] {
    return locationUsers(this.#project, this.#environment.privacy, own);
  }

  #meaning(selections: Selection[]): string {
    return remember(this.#meanings, selections, () => meaningOf(selections));
  }

  #digest(path: string): Promise<string | null> {
    return remember(this.#known, path, () =>
      this.#digests.ofSource(path, { signal: this.#signal, cluster: this.#cluster }),
    );
  }

  async #sourceDigest(source: Source): Promise<string | null> {
    const files = await this.filesOf(source);
    const digests = await Promise.all(files.map(async ({ name, path }) => [name, await this.#digest(path)]));
    return files.length > 0 ? digestOf(digests) : null;
  }

  #vocabularyDigest(): Promise<string | null> {
    return remember(this.#known, "vocabulary", () =>
      vocabularyDigestOf(this.#environment, this.#digests, this.#signal),
    );
  }
}

export const ABSENT = "absent";

function sqlOf(selections: Selection[]): string {
  return expressionsIn(selections).flatMap(textsOf).join("\n");
}
