import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
  visit,
} from "yaml";
import type { ProblemError } from "../../../shared/model/problem.ts";
import type { Place } from "../../../shared/model/project.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { faultAt } from "../../platform/problems.ts";
import { refuseConflictMarkers } from "./conflict-markers.ts";
import { LIMITS } from "./limits.ts";

type File = { name: string; document: Document; lines: LineCounter; anchors: Map<Node, Node>; reads: number };

const QUOTE_IT = "If an expression begins with a quote, put all of it on a line of its own, under >-.";

export const invalid = (at: Place, message: string, code = "invalid_format"): ProblemError =>
  faultAt(at, code, message);

/** A value in a YAML file that knows its line. Every scalar is text, so that `007` and `no` stay as written. */
export class YamlNode {
  readonly at: Place;
  readonly label: string;
  readonly #file: File;
  readonly #node: unknown;

  private constructor(file: File, node: unknown, label: string, offset: number) {
    this.#file = file;
    this.#node = isAlias(node) ? file.anchors.get(node) : node;
    this.label = label;
    this.at = { file: file.name, line: Math.max(1, file.lines.linePos(offset).line) };
    if (isAlias(node) && !this.#node) throw this.fault(`*${node.source} has no anchor above it.`);
    if (++file.reads > LIMITS.yamlValues) {
      throw this.fault(
        `With its aliases spelt out, the file has over ${LIMITS.yamlValues} values, the limit.`,
      );
    }
  }

  static parse(name: string, text: string): YamlNode {
    refuseConflictMarkers(name, text);
    const lines = new LineCounter();
    const document = parseDocument(text.replace(/\r(?!\n)/g, "\n"), {
      schema: "failsafe",
      lineCounter: lines,
      uniqueKeys: false,
      prettyErrors: false,
    });
    const faultNear = (offset: number, message: string): ProblemError =>
      faultAt({ file: name, line: Math.max(1, lines.linePos(offset).line) }, "invalid_yaml", message);
    const tooDeep = `Values are nested over ${LIMITS.yamlNesting} deep, the limit.`;
    const [error] = document.errors;
    if (error) {
      const space = text.indexOf("\u00a0");
      if (space >= 0 && lines.linePos(space).line === lines.linePos(error.pos[0]).line)
        throw faultNear(
          space,
          "This line has a no-break space, as pasted text may. Type a plain one in its place.",
        );
      const hint = /at node end/.test(error.message) ? ` ${QUOTE_IT}` : "";
      const message =
        error.code === "RESOURCE_EXHAUSTION" ? tooDeep : `This is not valid YAML: ${error.message}.${hint}`;
      throw faultNear(error.pos[0], message);
    }

    const named = new Map<string, Node>();
    const anchors = new Map<Node, Node>();
    visit(document, {
      Node(_key, node, path) {
        const offset = node.range?.[0] ?? 0;
        if (path.filter(isNode).length > LIMITS.yamlNesting) throw faultNear(offset, tooDeep);
        // YAML would drop the ! of `where: ! (a = b)`, and so turn the condition round.
        if (node.tag?.startsWith("!"))
          throw faultNear(offset, "YAML reads a leading ! as a tag. For negation, write 'not'.");
        if (node.anchor) named.set(node.anchor, node);
        const anchor = isAlias(node) && named.get(node.source);
        if (!anchor) return;
        if (path.includes(anchor)) throw faultNear(offset, "An alias stands inside its own anchor.");
        if (anchors.set(node, anchor).size > LIMITS.yamlAliases) {
          throw faultNear(offset, `The file has over ${LIMITS.yamlAliases} aliases, the limit.`);
        }
      },
    });
    return new YamlNode({ name, document, lines, anchors, reads: 0 }, document.contents, "the file", 0);
  }

  get isMap(): boolean {
    return isMap(this.#node);
  }

  /** A key with nothing after it. */
  get isBlank(): boolean {
    return !this.#node || (isScalar(this.#node) && this.#node.type === "PLAIN" && !this.#node.value);
  }

  /** Blank, or one of YAML's words for null, unquoted. */
  get isNull(): boolean {
    const node = this.#node;
    return (
      this.isBlank ||
      (isScalar(node) && node.type === "PLAIN" && /^(null|Null|NULL|~)$/.test(`${node.value}`))
    );
  }

  fault(message: string, code?: string): ProblemError {
    return invalid(this.at, message, code);
  }

  text(): string {
    if (this.isBlank) throw this.fault(`${this.label} needs a value.`);
    if (!isScalar(this.#node)) {
      throw this.fault(
        `${this.label} must be a single value. If it begins with [ or {, put it in double quotes.`,
      );
    }
    return String(this.#node.value);
  }

  /** The items of a list; a lone value is a list of one. */
  list(): YamlNode[] {
    if (!isSeq(this.#node)) return [this];
    return this.#node.items.map((item) => this.#child(item, this.label, item));
  }

  /** The pairs of a map, with those of its merge keys (`<<: *other`). */
  entries(): Map<string, YamlNode> {
    if (this.isBlank) return new Map();
    if (!isMap(this.#node)) throw this.fault(`${this.label} must be a set of 'key: value' lines.`);
    const own = new Map<string, YamlNode>();
    const merged: [string, YamlNode][] = [];
    for (const { key, value } of this.#node.items) {
      const name = this.#child(key, "A key", key).text();
      const child = this.#child(value, `'${name}'`, key);
      if (name === "<<")
        merged.unshift(
          ...child
            .list()
            .reverse()
            .flatMap((other) => [...other.entries()]),
        );
      else if (own.has(name)) throw child.fault(`'${name}' is given twice.`);
      else own.set(name, child);
    }
    return new Map([...merged, ...own]);
  }

  /** The pairs of a map with known keys. */
  fields(needed: string[], optional: string[]): Map<string, YamlNode> {
    const entries = this.entries();
    const known = [...needed, ...optional];
    for (const [name, child] of entries) {
      if (known.includes(name)) continue;
      const hint = /[()'\s]/.test(name)
        ? " Between { and }, an expression with a comma goes in double quotes."
        : didYouMean(name, known) || ` The keys here are ${known.join(", ")}.`;
      throw child.fault(`'${name}' is not a key here.${hint}`, "unknown_key");
    }
    const absent = needed.find((name) => !entries.has(name));
    if (absent) throw this.fault(`'${absent}' is missing.`);
    return entries;
  }

  /** The first of some keys that this map has. It must have one. */
  firstKeyOf(keys: string[]): string {
    const present = [...this.entries().keys()];
    const first = keys.find((key) => present.includes(key));
    if (first) return first;
    const hint = present.map((key) => didYouMean(key, keys)).find(Boolean) ?? "";
    throw this.fault(`One of ${keys.join(", ")} is needed here.${hint}`);
  }

  /** As plain data, for a part of the file that another module reads. */
  plain(): unknown {
    if (this.isMap)
      return Object.fromEntries([...this.entries()].map(([name, child]) => [name, child.plain()]));
    if (isSeq(this.#node)) return this.list().map((item) => item.plain());
    return this.isBlank ? null : this.text();
  }

  #child(node: unknown, label: string, placedAt: unknown): YamlNode {
    return new YamlNode(this.#file, node, label, (isNode(placedAt) && placedAt.range?.[0]) || 0);
  }
}
