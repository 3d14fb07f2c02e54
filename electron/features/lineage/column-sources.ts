import { alternativesOf } from "../../../shared/model/concept-joins.ts";
import type { Input, Join, Selection, View } from "../../../shared/model/project.ts";
import { inputName } from "../../../shared/model/project.ts";
import type { Trees } from "../../engine/compiler/expression/tree.ts";
import { pathsIn } from "../../engine/compiler/usage.ts";
import { remember } from "../../platform/concurrency.ts";

export type SourceColumn = { source: string; column: string };

const distinct = (columns: SourceColumn[]): SourceColumn[] =>
  [...new Map(columns.map((one) => [JSON.stringify(one), one]))]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, one]) => one);

/** Follows expressions through joins and views to the source columns that they read. It looks at the mappings alone. */
export class ColumnSources {
  readonly #trees: Trees;
  readonly #views: View[];
  readonly #guessesSql: boolean;
  readonly #known = new Map<object, Map<string, SourceColumn[]>>();

  /** `trees` has every expression of the project. A trace ends at a SQL view, unless `guessesSql` goes on by names. */
  constructor(trees: Trees, views: View[], { guessesSql = false } = {}) {
    this.#guessesSql = guessesSql;
    this.#trees = trees;
    this.#views = views;
  }

  /** `piece` is a column of the selection, or anything else in it that holds expressions. */
  of(selection: Selection, piece: unknown): SourceColumn[] {
    const { alias } = (piece ?? {}) as { alias?: string };
    const paths = [...pathsIn(this.#trees, piece), ...(alias ? [[alias, ""]] : [])];
    return distinct(
      paths.flatMap(([name = "", member]) => {
        const join = member !== undefined && selection.joins.find((one) => one.alias === name);
        if (join) return this.#ofJoin(selection, join, member);
        const { unpivot, input } = selection;
        const names = unpivot && [unpivot.name, unpivot.value].includes(name) ? unpivot.columns : [name];
        return names.flatMap((one) => this.#ofInput(input, one.toLowerCase()));
      }),
    );
  }

  #ofJoin(selection: Selection, join: Join, member: string): SourceColumn[] {
    if (join.kind === "rows") return this.#ofInput(join.input, member);
    return this.#once(join, "", () =>
      this.of(
        selection,
        join.kind === "lookup" ? join.key : alternativesOf(selection.joins, join).map(({ code }) => code),
      ),
    );
  }

  #ofInput(input: Input, column: string): SourceColumn[] {
    if (input.kind !== "view") return [{ source: inputName(input), column }];
    const parts = this.#views.find(({ id }) => id === input.id)?.parts ?? [];
    const query = parts[0]?.sqlInput?.query.text;
    if (query && !this.#guessesSql) return [{ source: `view ${input.id}`, column }];
    // In `x as y`, and in `x::varchar as y`, y is x under another name.
    const renamed = [...(query ?? "").toLowerCase().matchAll(/(\w+)"?(?:::\w+)?\)?\s+as\s+"?(\w+)/g)];
    const names = new Set([column]);
    for (const name of names) for (const [, from, to] of renamed) if (from && to === name) names.add(from);
    return [...names].flatMap((wanted) =>
      parts.flatMap((part) =>
        this.#once(part, wanted, () => {
          const own = part.columns.find(({ name }) => name === wanted);
          return !own && part.passThrough ? this.#ofInput(part.input, wanted) : this.of(part, own);
        }),
      ),
    );
  }

  /** Remembers each answer. It is empty while it is worked out, so that a faulty project's cycle ends. */
  #once(owner: object, name: string, find: () => SourceColumn[]): SourceColumn[] {
    const known = remember(this.#known, owner, () => new Map<string, SourceColumn[]>());
    if (!known.has(name)) known.set(name, []).set(name, find());
    return known.get(name) ?? [];
  }
}
