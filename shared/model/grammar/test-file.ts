// The keys of tests/*.yaml.
import { entriesOf, form, listOf, named, optional, type Rule, required, scalarOr } from "./rule.ts";
import { flag, reference, text, textOrNull, wholeNumber } from "./values.ts";

/** A list of rows, each with the line that it starts on. */
function rowsOf<Value>(cell: Rule<Value>) {
  const cells = entriesOf(cell, { ignoreCase: true });
  const rows = listOf({ ...cells, read: (node) => ({ at: node.at, cells: cells.read(node) }) });
  const read: typeof rows.read = (node) => {
    if (node.isBlank) throw node.fault(`${node.label} needs a list of rows. For no rows, write [].`);
    return rows.read(node);
  };
  return { ...rows, read };
}

const ID_OF_KEY = form({
  key: required(text, "The source key that the row was stored under, with 'store_index_map'."),
  lookup: optional(reference, "The table of that row. The default is the table that the field points at."),
});

const REJECT = form({
  from: required(text, "The source, as named under 'given'."),
  row: optional(wholeNumber("a row's number, from 1"), "Which of its given rows, from 1."),
  column: optional(reference, "The column that has the problem."),
  reason: optional(text, "Some words of the reason."),
});

const given = optional(
  named("given", entriesOf(rowsOf(textOrNull))),
  "The rows of each source. Other sources and columns are empty.",
);

export const TEST = form({
  name: optional(text, "What the test proves. The default is the file's name."),
  given,
  expect: optional(
    named("expect", entriesOf(rowsOf(scalarOr(textOrNull, ID_OF_KEY)), { ignoreCase: true })),
    "Rows of CDM tables. Each must match a written row of its own on the fields listed, and [] means no rows.",
  ),
  exact: optional(flag, "The tables under 'expect' must have no further rows."),
  rejects: optional(listOf(REJECT), "Source rows that must be rejected. [] means that none may be."),
});

/** A file is one test, or a list of `tests` that share its `given`. */
export const TEST_FILE = form({
  ...TEST.keys,
  tests: optional(listOf(TEST, "'tests' needs a test."), "Several tests, which share the file's 'given'."),
});
