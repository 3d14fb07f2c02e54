export type JsonObject = Record<string, unknown>;

const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const isId = (value: unknown): value is number | string =>
  typeof value === "number" || typeof value === "string";

/** Java objects as the json-io library writes them: each once with `@id`, and elsewhere as `{"@ref": id}`. */
export class ObjectGraph {
  readonly #byId = new Map<string, JsonObject>();
  /** Ids that are referred to and never defined. */
  readonly dangling: string[];

  constructor(root: unknown) {
    const referred = new Set<string>();
    const index = (value: unknown): void => {
      if (typeof value !== "object" || value === null) return;
      if (isObject(value)) {
        if (isId(value["@id"])) this.#byId.set(String(value["@id"]), value);
        if (isId(value["@ref"])) referred.add(String(value["@ref"]));
      }
      for (const child of Object.values(value)) index(child);
    };
    index(root);
    this.dangling = [...referred].filter((id) => !this.#byId.has(id));
  }

  object(value: unknown): JsonObject | undefined {
    if (!isObject(value)) return undefined;
    return isId(value["@ref"]) ? this.#byId.get(String(value["@ref"])) : value;
  }

  /** A bare array or a wrapper's entries, with undefined for one that leads nowhere. Null if it is no list. */
  list(value: unknown, entries: "@items" | "@keys" = "@items"): (JsonObject | undefined)[] | null {
    const wrapper = this.object(value);
    const items = wrapper ? (wrapper[entries] ?? []) : value;
    return Array.isArray(items) ? items.map((item) => this.object(item)) : null;
  }
}
