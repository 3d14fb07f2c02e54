// A three-way merge of one file. `mine` is the operator's version, `base` the draft that it began as, and
// `next` the new draft.
import type { RiahConflict } from "../../../shared/model/riah.ts";
import { addComments, commentsAt, commentsIn, removeComments } from "../../../shared/yaml/comments.ts";
import {
  asMap,
  asTexts,
  isSame,
  isYamlMap,
  type Path,
  parsedForEdit,
  valueAt,
  type Yaml,
} from "../../../shared/yaml/data.ts";
import { copyYaml, editYaml, holdsAnchor } from "../../../shared/yaml/edit.ts";
import { type Mapping, mappingsOf, ownKey } from "../../../shared/yaml/mappings.ts";
import { flowText } from "../../../shared/yaml/render.ts";
import { withNewlinesOf } from "../../../shared/yaml/splice.ts";
import { identityOf, pairMappings, sourceIn } from "./pairing.ts";

type Versions = { mine: Mapping; base: Mapping | undefined; next: Mapping };

function describeValue(value: Yaml | undefined): string | null {
  if (typeof value !== "object") return value ?? null;
  const { todo } = asMap(value);
  return typeof todo === "string" ? `to do: ${todo}` : flowText(value);
}

const columnsOf = ({ path, keys }: Mapping): Mapping => ({
  path: [...path, "columns"],
  keys: asMap(keys.columns),
});

const notesOf = (text: string, { path }: Mapping): string[] =>
  commentsAt(text, [...path, "columns"]).above.map((comment) => comment.text);

class Merge {
  text: string;
  readonly conflicts: RiahConflict[] = [];
  readonly #file: string;
  readonly #base: string;
  readonly #next: string;
  /** The comments that the importer wrote. All others are the operator's. */
  readonly #drafted: Set<string>;

  constructor(file: string, mine: string, base = "", next = "") {
    this.text = mine;
    this.#file = file;
    this.#base = base;
    this.#next = next;
    this.#drafted = new Set(commentsIn(base).map(({ text }) => text));
  }

  run(): void {
    const mappingsIn = (text: string): Mapping[] => mappingsOf(this.#file, parsedForEdit(text).data);
    const byIdentity = (text: string) => new Map(mappingsIn(text).map((one) => [identityOf(one), one]));
    const [bases, nexts] = [byIdentity(this.#base), byIdentity(this.#next)];
    const pairs = pairMappings(mappingsIn(this.text), [...bases.values()]);
    const dropped: [mine: Mapping, base: Mapping][] = [];
    for (const identity of new Set([...nexts.keys(), ...bases.keys()])) {
      const [base, next, own] = [bases.get(identity), nexts.get(identity), pairs.get(identity)];
      if (isSame(base?.keys, next?.keys)) continue;
      if (next && !own) this.#addMapping(next, base);
      for (const mine of own ?? []) {
        if (next) this.#mergeMapping({ mine, base, next });
        else if (base) dropped.push([mine, base]);
      }
    }
    // Later maps go first, so that the paths of the others stay true.
    dropped.sort(([a], [b]) => Number(b.path[1]) - Number(a.path[1]));
    for (const [mine, base] of dropped) this.#dropMapping(mine, base);
  }

  #valueAt(path: Path): Yaml | undefined {
    return valueAt(parsedForEdit(this.text).data, path);
  }

  #conflict(place: string, yours: string | null, spec: string | null): void {
    this.conflicts.push({ file: this.#file, place, yours, spec });
  }

  /** Whether the operator has put a comment on an item, or an anchor that other places may use. */
  #isAnnotated(path: Path): boolean {
    const { above, within } = commentsAt(this.text, path);
    return holdsAnchor(this.text, path) || [...above, ...within].some(({ text }) => !this.#drafted.has(text));
  }

  #removeDraftedComments(path: Path, where: "above" | "within"): void {
    const comments = commentsAt(this.text, path)[where];
    this.text = removeComments(
      this.text,
      comments.filter(({ text }) => this.#drafted.has(text)),
    );
  }

  #remove(path: Path): void {
    this.#removeDraftedComments(path, "within");
    this.text = editYaml(this.text, path, undefined);
  }

  /** Takes the spec's change of one key, unless the operator changed it too. Returns false for a conflict. */
  #mergeKey({ mine, base, next }: Versions, key: string): boolean {
    const path = [...mine.path, ownKey(mine.keys, key)];
    const [is, was, will] = [this.#valueAt(path), base?.keys[key], next.keys[key]];
    if (isSame(was, will) || isSame(is, will)) return true;
    if (!isSame(is, was) || holdsAnchor(this.text, path)) return false;
    if (will === undefined) {
      if (this.#isAnnotated(path)) return false;
      this.#remove(path);
    } else {
      this.#removeDraftedComments(path, "within");
      const source = { text: this.#next, path: [...next.path, key] };
      this.text = copyYaml(this.text, path, source, Object.keys(next.keys));
    }
    return true;
  }

  #editTodos(mine: Mapping, added: string[], dropped: string[] = []): void {
    const path = [...mine.path, "todo"];
    const present = asTexts(this.#valueAt(path));
    const todos = [...new Set([...present.filter((text) => !dropped.includes(text)), ...added])];
    if (isSame(todos, present)) return;
    this.text = editYaml(this.text, path, todos.length > 0 ? todos : undefined, ["from", "to", "todo"]);
  }

  /** A conflict stays in the file as a to-do, so the step cannot run against a spec that nobody has read. */
  #flag(mine: Mapping, what: string, spec: string | null): void {
    const change = spec === null ? "no longer has it." : `now has:\n${spec}`;
    this.#editTodos(mine, [`Conflict in ${what}. Your version was kept, but the spec ${change}`]);
  }

  #mergeTodos({ mine, base, next }: Versions): void {
    const [is, was, will] = [asTexts(mine.keys.todo), asTexts(base?.keys.todo), asTexts(next.keys.todo)];
    const added = will.filter((text) => !was.includes(text));
    const dropped = was.filter((text) => !will.includes(text));
    this.#editTodos(mine, added, dropped);
    if (added.length > 0) return;
    // The spec withdrew logic that the operator has already acted on, and no new to-do would tell them.
    for (const text of dropped.filter((todo) => !is.includes(todo))) {
      this.#flag(mine, `"${text}"`, null);
      this.#conflict(sourceIn(mine), `done: ${text}`, null);
    }
  }

  #mergeMapping(versions: Versions): void {
    const { mine, base, next } = versions;
    const mergeKeys = (blocks: Versions, except: string[]): void => {
      for (const key of Object.keys({ ...blocks.next.keys, ...blocks.base?.keys })) {
        if (except.includes(key) || this.#mergeKey(blocks, key)) continue;
        const spec = describeValue(blocks.next.keys[key]);
        const yours = describeValue(blocks.mine.keys[ownKey(blocks.mine.keys, key)]);
        this.#conflict(`${sourceIn(mine)}, ${key}`, yours, spec);
        this.#flag(mine, key, spec);
      }
    };
    const hasColumns = isYamlMap(mine.keys.columns);
    this.#mergeTodos(versions);
    mergeKeys(versions, hasColumns ? ["from", "todo", "columns"] : ["from", "todo"]);
    if (!hasColumns) return;
    mergeKeys({ mine: columnsOf(mine), base: base && columnsOf(base), next: columnsOf(next) }, []);

    // The draft's notes stand above `columns`. They follow the spec unless the operator has changed them.
    const [was, will] = [base ? notesOf(this.#base, base) : [], notesOf(this.#next, next)];
    if (isSame(was, will) || !isSame(was, notesOf(this.text, mine))) return;
    this.#removeDraftedComments(columnsOf(mine).path, "above");
    this.text = addComments(this.text, columnsOf(mine).path, will);
  }

  #addMapping(next: Mapping, base: Mapping | undefined): void {
    const listPath = next.path.slice(0, 1);
    const list = this.#valueAt(listPath);
    if (base || !Array.isArray(list))
      this.#conflict(sourceIn(next), null, base ? "the map, with changes" : "a new map");
    else this.text = copyYaml(this.text, [...listPath, list.length], { text: this.#next, path: next.path });
  }

  /** A map stays, with a to-do, if the operator has edited it or the spec has dropped the whole edited file. */
  #dropMapping(mine: Mapping, base: Mapping): void {
    const inList = mine.path.length === 2;
    if (this.#next && inList && isSame(mine.keys, base.keys) && !this.#isAnnotated(mine.path)) {
      this.#remove(mine.path);
      return;
    }
    this.#flag(mine, "this map", null);
    this.#conflict(sourceIn(mine), "the map, as you edited it", null);
  }
}

/**
 * Brings the changes between two drafts into the operator's file, keeping its edits, comments, layout and line
 * ends. With no `base`, the file was never drafted; with no `next`, the spec has dropped it.
 */
export function mergeDraft(
  file: string,
  mine: string,
  base: string | undefined,
  next: string | undefined,
): { text: string | undefined; conflicts: RiahConflict[] } {
  const unedited = [base, next].includes(mine.replaceAll("\r\n", "\n"));
  if (unedited) return { text: next && withNewlinesOf(mine, next), conflicts: [] };
  const merge = new Merge(file, mine, base, next);
  merge.run();
  return { text: merge.text, conflicts: merge.conflicts };
}
