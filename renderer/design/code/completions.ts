import {
  type Completion,
  type CompletionContext,
  type CompletionResult,
  snippetCompletion,
} from "@codemirror/autocomplete";
import { fileKind } from "../../../shared/model/design.ts";
import { suggestionsAt } from "../../../shared/model/grammar/complete.ts";
import { MACROS } from "../../../shared/model/grammar/macros.ts";
import { STEP, VIEW } from "../../../shared/model/grammar/step-file.ts";
import { TEST_FILE } from "../../../shared/model/grammar/test-file.ts";
import type { MapEditor } from "../mapping/context.ts";

/** What mappings use most. Any other repeatable DuckDB function works too. */
const FUNCTIONS = `
  coalesce(value, otherwise); nullif(value, unwanted); if(condition, then, otherwise); try_cast(value as type);
  upper(text); lower(text); trim(text); length(text); left(text, count); right(text, count); substr(text, start, count);
  concat(first, second); concat_ws(separator, first, second); replace(text, old, new); lpad(text, count, filler);
  split_part(text, separator, number); starts_with(text, start); contains(text, part);
  regexp_extract(text, pattern); regexp_replace(text, pattern, replacement); regexp_matches(text, pattern);
  year(date); month(date); day(date); make_date(year, month, day); strptime(text, format); strftime(date, format);
  date_diff(unit, start, end); date_trunc(unit, date); to_days(count);
  round(number); floor(number); abs(number); greatest(first, second); least(first, second); md5(text);
  cdm_version(); vocabulary_version()`;

const BUILT_IN: Completion[] = [
  ...FUNCTIONS.split(";").map((signature) => {
    const [label = "", parameters = ""] = signature.trim().split(/[()]/);
    return snippetCompletion(`${label}(${parameters && "#{}"})`, { label, detail: `(${parameters})` });
  }),
  snippetCompletion("case when #{condition} then #{value} else #{otherwise} end", {
    label: "case",
    detail: "when … then … end",
  }),
  { label: "_file", detail: "the source file's name" },
  { label: "_row", detail: "the row's number" },
  { label: "_key", detail: "file and row, as a key" },
];

const TYPES = ["date", "timestamp", "integer", "double", "varchar"].map((label) => ({ label }));

export function complete(
  context: CompletionContext,
  { columns, joined, outline }: MapEditor,
): CompletionResult | null {
  const before = context.state.sliceDoc(0, context.pos);
  if (before.split("'").length % 2 === 0) return null;
  const cast = context.matchBefore(/::\w*/);
  if (cast) return { from: cast.from + 2, options: TYPES };
  const word = context.matchBefore(/[\p{L}\p{N}_.]*/u);
  if (!word || /^\d/.test(word.text) || (!word.text && !context.explicit)) return null;
  const inQuotes = before[word.from - 1] === '"';
  const own = columns.map(({ name, sql, profile }) => ({
    label: name,
    apply: inQuotes ? name : sql,
    detail: profile?.frequent[0]?.value.slice(0, 24),
    boost: 2,
  }));
  const others = [
    ...joined.map((label) => ({ label, boost: 1 })),
    ...outline.params.map((name) => ({ label: `param('${name}')` })),
    ...outline.macros.expressions.map(({ name, params }) =>
      snippetCompletion(`${name}(${params.length > 0 ? "#{}" : ""})`, {
        label: name,
        detail: `(${params.join(", ")})`,
        boost: 1,
      }),
    ),
    ...BUILT_IN,
  ];
  return { from: word.from, options: inQuotes ? own : [...own, ...others] };
}

const GRAMMARS = { step: STEP, view: VIEW, macro: MACROS, test: TEST_FILE };

/** Completes the keys of a file, and the values that are one of a few words. */
export function completeYaml(file: string, context: CompletionContext): CompletionResult | null {
  const word = context.matchBefore(/\w*/);
  if (!word || (!word.text && !context.explicit)) return null;
  const { doc } = context.state;
  const after = doc.sliceString(context.pos).replace(/^\w+/, "");
  const options = suggestionsAt(GRAMMARS[fileKind(file)], doc.sliceString(0, word.from), after);
  return { from: word.from, options, validFor: /^\w*$/ };
}
