// The kinds of single value in project files.
import type { Expression, Place } from "../project.ts";
import { listOf, named, type Rule, type Schema, scalar, type ValueNode } from "./rule.ts";

/** Warren reads every scalar as text, but other YAML readers see numbers and booleans too. */
const TEXT = { type: ["string", "number", "boolean"] };
const TEXT_OR_NULL = { type: [...TEXT.type, "null"] };

export const text = scalar(TEXT, (node) => node.text());
export const texts = named("texts", listOf(text));

/** Text that may be left blank, which reads as undefined. */
export const textOrBlank = scalar(TEXT_OR_NULL, (node) => (node.isBlank ? undefined : node.text()));

/** Text, where YAML's null reads as null. */
export const textOrNull = scalar(TEXT_OR_NULL, (node) => (node.isNull ? null : node.text()));

/** A name that the loader checks against the rest of the project, and so needs the line of. */
export type Reference = { name: string; at: Place };

export const reference = scalar<Reference>(TEXT, (node) => ({
  name: node.text().toLowerCase(),
  at: node.at,
}));

export const expression = scalar<Expression>(TEXT_OR_NULL, (node) => ({
  text: node.text().trim(),
  at: node.at,
}));

function textMatching(node: ValueNode, pattern: RegExp, expected: string): string {
  const value = node.text();
  if (!pattern.test(value)) throw node.fault(`${node.label} must be ${expected}, not '${value}'.`);
  return value;
}

/** `expected` completes the sentence "It must be …". */
export function matching(pattern: RegExp, expected: string, schema: Schema = TEXT): Rule<string> {
  return scalar({ ...schema, pattern: pattern.source }, (node) => textMatching(node, pattern, expected));
}

export function wholeNumber(expected: string, minimum = 1, maximum = 999_999): Rule<number> {
  return scalar({ type: "integer", minimum, maximum }, (node) => {
    const value = Number(textMatching(node, /^(0|[1-9]\d*)$/, expected));
    if (value >= minimum && value <= maximum) return value;
    throw node.fault(`${node.label} must be ${expected}, not '${node.text()}'.`);
  });
}

/** One of some lower-case words, written in any case. */
export function choice<const Choice extends string>(...choices: Choice[]): Rule<Choice> {
  const numbers = choices.map(Number).filter(Number.isFinite);
  const rule = scalar({ enum: [...choices, ...numbers] }, (node) => {
    const chosen = choices.find((candidate) => candidate === node.text().toLowerCase());
    if (chosen) return chosen;
    throw node.fault(`${node.label} must be ${choices.join(" or ")}, not '${node.text()}'.`);
  });
  return { ...rule, choices };
}

/** A rule whose value is then converted. */
export function converted<From, To>(
  rule: Rule<From>,
  convert: (value: From, node: ValueNode) => To,
): Rule<To> {
  return { ...rule, read: (node) => convert(rule.read(node), node) };
}

export const flag: Rule<boolean> = {
  ...converted(choice("true", "false"), (word) => word === "true"),
  schema: () => ({ type: "boolean" }),
};

/** Why a name would not be safe as a file name on every platform, or undefined if it is safe. */
export function nameFault(name: string): string | undefined {
  const reserved = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i.test(name);
  if (!reserved && /^[\p{L}\p{N}]([\p{L}\p{N}_.-]{0,78}[\p{L}\p{N}_])?$/u.test(name)) return undefined;
  return `'${name}' cannot be a name. Use up to 80 letters, digits, '-' and '_'.`;
}

export const safeName = scalar({ type: ["string", "number"], maxLength: 80 }, (node) => {
  const fault = nameFault(node.text());
  if (fault) throw node.fault(fault);
  return node.text();
});

/** A relative path that stays inside `folder`, which is a description for the error. */
export function pathInside(folder: string): Rule<string> {
  return converted(text, (written, node) => {
    const path = written.replaceAll("\\", "/").replace(/^(\.\/)+/, "");
    if (/^(\/|[a-z][a-z0-9+.-]*:)/i.test(path) || path.split("/").includes("..")) {
      throw node.fault(`'${path}' is outside ${folder}, so a step cannot read it.`, "path_outside");
    }
    return path;
  });
}
