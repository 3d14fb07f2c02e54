/**
 * Recognizes the stock phrases of a spec whose meaning is certain. Each pattern must explain the whole text:
 * one word that it does not know might be a condition, and then the text is a to-do.
 */

const flatten = (words: string): string => words.toLowerCase().replace(/\s+/g, " ").trim().replace(/\.$/, "");

/** No stock phrase is longer. The limit also bounds the time spent matching. */
const LONGEST = 300;

const matches = (words: string, pattern: RegExp): boolean =>
  words.length <= LONGEST && pattern.test(flatten(words));

export const meansEmpty = (words: string): boolean =>
  matches(words, /^(null|empty|not used|not mapped|n\/a|(set to|leave) (null|empty|blank))$/);

export const meansNumbered = (words: string): boolean =>
  matches(words, /^(auto[- ]?(generated?|increment(ed)?)|system[- ]generated)( this number)?$/);

const CONDITION =
  /\b(if|when|unless|else|otherwise|or|for|except|only|where|but|not|default|maybe|tbd|todo|check|use|then)\b/;

/** `8507`, or for a concept also `concept_id: 8507` and `8507 - Male`. */
export function numberIn(words: string, isConcept: boolean): string | undefined {
  if (words.length > LONGEST || words.includes("\n")) return undefined;
  const text = flatten(words).replace(/^(set to|always) /, "");
  if (!isConcept) return /^-?(0|[1-9]\d*)(\.\d{1,2})?$/.test(text) ? text : undefined;
  const [, id, label = ""] =
    /^(?:concept[_ ]id ?[:=]? ?)?(0|[1-9]\d{0,9})(?: ?[-–:] ?([a-z '‘’"“”]+))?$/.exec(
      text.replace(/ \(([a-z ]+)\)$/, " - $1"),
    ) ?? [];
  return CONDITION.test(label) ? undefined : id;
}

/** Text in single quotes, straight or curly. Authors put names of columns in double quotes. */
export const quotedText = (words: string): string | undefined => /^['‘]([^'‘’\n]+)['’]$/.exec(words)?.[1];

export const meansDate = (words: string): boolean =>
  matches(words, /^(source is (yyyymmdd|yyyy-mm-dd)|((yyyymmdd|yyyy-mm-dd) )?convert(ed)? to (a )?date)$/);

export const meansMidnight = (words: string): boolean =>
  matches(words, /^(with )?midnight( as (the )?time)?( 00:00(:00)?)?$/);

/** "Take year from birthdate" or `year(birthdate)`, for this part and this column. */
export function meansPartOf(words: string, part: string, column: string): boolean {
  const text = flatten(words).replace(/^(take|extract|use|get) (the )?/, "");
  return [`${part} from ${column}`, `${part} of ${column}`, `${part}(${column})`].includes(text);
}

const LOOKUP_WORDS = new Set(
  "lookup look up map mapping find use using by to in the table with from".split(" "),
);

/** Whether the words say no more than "look it up", with `names` as their only nouns. */
export function meansLookup(words: string, column: string, names: string[]): boolean {
  if (words.length > LONGEST) return false;
  return flatten(words)
    .split(/[.,:]? /)
    .every((word) => {
      const name = /^\w+\.(\w+)$/.exec(word)?.[1] ?? word;
      return LOOKUP_WORDS.has(word) || name === column || names.includes(name);
    });
}
