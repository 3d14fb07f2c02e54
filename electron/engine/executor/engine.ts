import type { CdmDefinition } from "../../../shared/model/cdm.ts";
import type { Environment, Project, Selection } from "../../../shared/model/project.ts";
import { InputResolver } from "../../inputs/input-resolver.ts";
import { expressionsIn } from "../../inputs/project/meaning.ts";
import { openVocabularyOf } from "../../inputs/vocabulary/environment.ts";
import type { Vocabulary } from "../../inputs/vocabulary/vocabulary.ts";
import type { Cache } from "../../platform/cache.ts";
import { limit } from "../../platform/concurrency.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import type { StepOutput } from "../../state/store/output.ts";
import { Store } from "../../state/store/store.ts";
import { Answers } from "./answers.ts";
import type { InputRows } from "./input-rows.ts";
import { Parser } from "./parser.ts";
import type { Partitions } from "./partitioned/partitions.ts";
import { Sources } from "./sources.ts";

export type EngineOptions = {
  context: QueryContext;
  project: Project;
  environment: Environment;
  storeFolder: string;
  /** The outputs that the CDM holds now. */
  published: StepOutput[];
  /** Makes the digests of new rows differ from any earlier ones, so that everything is published again. */
  salt?: string;
  vocabularyIndexes: Cache;
  /** Reads only this many rows of each source, for previews. */
  sampleRows?: number;
  /** Only for a run in an environment that has partitions. */
  partitions?: Partitions;
};

/** One project and environment on one DuckDB. It remembers what it reads, so it lives for one run or request. */
export class Engine {
  readonly options: EngineOptions;
  readonly context: QueryContext;
  readonly project: Project;
  readonly environment: Environment;
  readonly cdm: CdmDefinition;
  readonly resolver: InputResolver;
  readonly parser: Parser;
  readonly sources: Sources;
  readonly store: Store;
  /** Views, with rows and without, by id. */
  readonly views = new Map<string, Promise<InputRows>>();
  readonly schemaOnlyViews = new Map<string, Promise<InputRows>>();
  /** Queries over whole tables take turns: each uses every core, and holds its rows in memory. */
  readonly heavy = limit(2);
  /** Answers about types, and answers about sources. */
  readonly types = new Answers();
  readonly answers = new Answers();
  #vocabulary: Promise<Vocabulary | null> | undefined;

  constructor(options: EngineOptions) {
    const { context, project, environment } = options;
    this.options = options;
    this.context = context;
    this.project = project;
    this.environment = environment;
    this.cdm = project.resolvedCdm;
    this.resolver = new InputResolver(
      project,
      environment,
      context.digests,
      context.db.signal,
      context.cluster,
    );
    this.parser = new Parser(context.db);
    this.sources = new Sources(context, this.resolver, this.parser, project, options.sampleRows);
    this.store = new Store(options.storeFolder, this.cdm);
  }

  async preparedParser(selection: Selection): Promise<Parser> {
    // `wanted` parses all the project's expressions in one query, which is quicker than one for each selection.
    await this.sources.wanted();
    await this.parser.prepare(expressionsIn(selection));
    return this.parser;
  }

  vocabulary(): Promise<Vocabulary | null> {
    this.#vocabulary ??= openVocabularyOf(this.context, this.environment, this.options.vocabularyIndexes);
    return this.#vocabulary;
  }
}
