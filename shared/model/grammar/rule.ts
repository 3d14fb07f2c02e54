// The building blocks of the grammar of project files. A rule reads a YAML value, and also describes it
// for the JSON Schemas and for completion, so that the three cannot disagree.
import type { Place } from "../project.ts";

/** What a rule needs of a YAML value. The loader's YamlNode provides it. */
export type ValueNode = {
  readonly at: Place;
  /** How messages refer to the value, such as `'where'`. */
  readonly label: string;
  readonly isMap: boolean;
  readonly isBlank: boolean;
  readonly isNull: boolean;
  text(): string;
  list(): ValueNode[];
  entries(): Map<string, ValueNode>;
  fields(required: string[], optional: string[]): Map<string, ValueNode>;
  firstKeyOf(keys: string[]): string;
  plain(): unknown;
  fault(message: string, code?: string): Error;
};

export type Schema = Record<string, unknown>;

export type Rule<Value = unknown> = {
  read(node: ValueNode): Value;
  /** Rules with a name add themselves to `definitions`, and return a reference. */
  schema(definitions: Record<string, Schema>): Schema;
  /** The words that completion offers as the value. */
  choices?: readonly string[];
  /** The keys that may stand here, given those that already do. */
  keysBeside?(present: string[]): Keys;
  /** The rule for the values under names that the user chooses. */
  each?: Rule;
};

export type Key<Value = unknown, Required = boolean> = {
  rule: Rule<Value>;
  help: string;
  required: Required;
};
export type Keys = Record<string, Key>;

export type ValueOf<R> = R extends Rule<infer Value> ? Value : never;

/** The values of some keys, with the line of the whole (`at`) and of each key that is there (`places`). */
export type Fields<K extends Keys> = { at: Place } & Given<
  K,
  { [Name in keyof K]: ValueOf<K[Name]["rule"]> }
> & {
    places: Given<K, Record<keyof K, Place>>;
  };

type RequiredIn<K extends Keys> = {
  [Name in keyof K]: K[Name]["required"] extends true ? Name : never;
}[keyof K];
type Given<K extends Keys, All extends Record<keyof K, unknown>> = Partial<All> & Pick<All, RequiredIn<K>>;

/** Some keys as a program writes them into a file. The compiler then refuses a key that the grammar lacks. */
export type Written<K extends Keys, Value = unknown> = Given<K, Record<keyof K, Value>>;

export type Entry<Value> = { name: string; at: Place; value: Value };

export const required = <V>(rule: Rule<V>, help: string): Key<V, true> => ({ rule, help, required: true });
export const optional = <V>(rule: Rule<V>, help: string): Key<V, false> => ({ rule, help, required: false });

export function scalar<Value>(schema: Schema, read: (node: ValueNode) => Value): Rule<Value> {
  return { read, schema: () => schema };
}

/** Gives a rule one definition in the JSON Schema, however often it is used. */
export function named<R extends Rule>(name: string, rule: R): R {
  const schema: Rule["schema"] = (definitions) => {
    definitions[name] ??= rule.schema(definitions);
    return { $ref: `#/definitions/${name}` };
  };
  return { ...rule, schema };
}

/** A list, where a lone value is a list of one. `ifEmpty` is the error for a list that must have an item. */
export function listOf<Value>(item: Rule<Value>, ifEmpty?: string): Rule<Value[]> {
  return {
    ...item,
    read(node) {
      const items = node.list();
      if (ifEmpty && items.length === 0) throw node.fault(ifEmpty);
      return items.map(item.read);
    },
    schema(definitions) {
      const items = item.schema(definitions);
      return { anyOf: [items, { type: "array", items, ...(ifEmpty && { minItems: 1 }) }] };
    },
  };
}

/** Values under names that the user chooses. Names that ignore case are returned in lower case. */
export function entriesOf<Value>(each: Rule<Value>, { ignoreCase = false } = {}): Rule<Entry<Value>[]> {
  return {
    each,
    read(node) {
      const entries = new Map<string, Entry<Value>>();
      for (const [written, child] of node.entries()) {
        const name = ignoreCase ? written.toLowerCase() : written;
        if (entries.has(name)) throw child.fault(`'${written}' is given twice.`);
        entries.set(name, { name, at: child.at, value: each.read(child) });
      }
      return [...entries.values()];
    },
    schema: (definitions) => ({ type: ["object", "null"], additionalProperties: each.schema(definitions) }),
  };
}

/**
 * A set of known keys, in the order in which Warren writes them. `constraints` adds to the JSON Schema what
 * the loader checks across keys.
 */
export function form<K extends Keys>(keys: K, constraints: Schema = {}): Rule<Fields<K>> & { keys: K } {
  const names = Object.keys(keys);
  const needed = names.filter((name) => keys[name]?.required);
  const others = names.filter((name) => !needed.includes(name));
  return {
    keys,
    keysBeside: () => keys,
    read(node) {
      const given = [...node.fields(needed, others)];
      return {
        ...Object.fromEntries(given.map(([name, child]) => [name, keys[name]?.rule.read(child)])),
        at: node.at,
        places: Object.fromEntries(given.map(([name, child]) => [name, child.at])),
      } as Fields<K>;
    },
    schema: (definitions) => ({
      type: "object",
      ...(needed.length > 0 && { required: needed }),
      additionalProperties: false,
      properties: Object.fromEntries(
        Object.entries(keys).map(([name, { rule, help }]) => {
          const schema = rule.schema(definitions);
          // Draft 7 ignores whatever stands beside a reference.
          return [name, { description: help, ...(schema.$ref ? { allOf: [schema] } : schema) }];
        }),
      ),
      ...constraints,
    }),
  };
}

type Variant<Forms> = { [Kind in keyof Forms]: { kind: Kind } & ValueOf<Forms[Kind]> }[keyof Forms];

/** One of several forms, each known by a key of its own. Where a value has two such keys, the first listed wins. */
export function variants<Forms extends Record<string, Rule<object>>>(forms: Forms): Rule<Variant<Forms>> {
  const kinds = Object.keys(forms);
  return {
    read(node) {
      const kind = node.firstKeyOf(kinds);
      return { kind, ...forms[kind]?.read(node) } as Variant<Forms>;
    },
    schema: (definitions) => ({ anyOf: Object.values(forms).map((one) => one.schema(definitions)) }),
    keysBeside(present) {
      const keysOf = (kind: string): Keys => forms[kind]?.keysBeside?.(present) ?? {};
      const kind = kinds.find((one) => present.includes(one));
      if (kind) return keysOf(kind);
      return Object.fromEntries(
        kinds.flatMap((one) => Object.entries(keysOf(one)).filter(([key]) => key === one)),
      );
    },
  };
}

/** A value that is either a single value or a set of keys. */
export function scalarOr<A, B>(single: Rule<A>, keyed: Rule<B>): Rule<A | B> {
  return {
    ...single,
    ...keyed,
    read: (node) => (node.isMap ? keyed : single).read(node),
    schema: (definitions) => ({ anyOf: [single.schema(definitions), keyed.schema(definitions)] }),
  };
}

/** A form that is valid elsewhere, and so deserves a better error here than "unknown key". */
export function refused(message: string): Rule<never> {
  return scalar({ not: {} }, (node) => {
    throw node.fault(message);
  });
}
