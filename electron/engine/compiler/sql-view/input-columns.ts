// Decides which columns of each input a view's SQL is shown, so that no other column is read or can affect it.
import {
  expressionsOf,
  nameOf,
  partsIn,
  pathOf,
  type Query,
  queriesIn,
  refsOf,
  type TableRef,
} from "./statement.ts";

export type InputHeader = {
  columns: string[];
  /** Its file is absent or given by a test, so it also has, empty, any column that is asked of it. */
  open: boolean;
  /** What the view's readers may ask for, which `*` passes on. */
  asked: string[];
};

export type InputColumns = {
  columns: Set<string> /** The SQL reads every column, as with `*`. */;
  whole: boolean;
};

const lowerCase = (name: string): string => name.toLowerCase();

/** The names that a statement gives to columns. With `renamedOnly`, `day::date AS day` gives none. */
export function aliasesIn(statement: Query, renamedOnly = false): string[] {
  const named = expressionsOf(statement, true).flatMap((syntax) => {
    if (syntax.lhs) return expressionsOf(syntax.lhs).flatMap(pathOf);
    const alias = syntax.alias?.toLowerCase();
    const isOwn = renamedOnly && expressionsOf(syntax, true).some((inner) => pathOf(inner).at(-1) === alias);
    return alias && !isOwn ? alias : [];
  });
  const listed = partsIn(statement, true).flatMap(
    (part) => (part.aliases ?? part.column_name_alias ?? []) as string[],
  );
  return [...named, ...listed.map(lowerCase)];
}

export function inputColumns(
  statement: Query,
  references: Set<TableRef>,
  headers: Map<string, InputHeader>,
): Map<string, InputColumns> {
  const shown = new Map(
    [...headers.keys()].map((name) => [name, { columns: new Set<string>(), whole: false }]),
  );
  const inputOf = (ref: TableRef) => {
    const name = lowerCase(ref.table_name ?? "");
    return {
      ...(headers.get(name) as InputHeader),
      alias: nameOf(ref),
      ref,
      shown: shown.get(name) as InputColumns,
    };
  };
  const all = [...references].map(inputOf);
  const queries = queriesIn(statement);
  const tables = queries.flatMap(({ from_table }) => refsOf(from_table)).map(nameOf);
  const defined = new Set([...aliasesIn(statement, true), ...tables]);
  const has = (input: (typeof all)[number], name: string): boolean =>
    input.columns.includes(name) || input.shown.columns.has(name);

  const loose: { name: string; own: typeof all }[] = [];
  for (const query of queries) {
    const refs = refsOf(query.from_table);
    const own = all.filter(({ ref }) => refs.includes(ref));
    const expressions = expressionsOf(query);
    // ORDER BY ALL is a star too, but over the SELECT list.
    const stars = expressionsOf({ ...query, modifiers: undefined }).filter(
      (syntax) => syntax.class === "STAR",
    );
    for (const input of own) {
      const isStarred = stars.some((star) =>
        [undefined, input.alias].includes((star as { relation_name?: string }).relation_name?.toLowerCase()),
      );
      if (isStarred || input.ref.column_name_alias || refs.some(({ ref_type }) => ref_type === "NATURAL"))
        input.shown.whole = true;
      for (const name of refs.flatMap(({ using_columns = [] }) => using_columns).map(lowerCase))
        if (input.open || has(input, name)) input.shown.columns.add(name);
    }
    for (const [first = "", second] of expressions.filter((syntax) => syntax.column_names).map(pathOf)) {
      const qualified = all.filter(({ alias }) => alias === first);
      for (const input of qualified) {
        if (second && (input.open || has(input, second) || /^_(file|row)$/.test(second)))
          input.shown.columns.add(second);
        // A table's name alone stands for its whole row.
        if (!second && !all.some((other) => has(other, first))) input.shown.whole = true;
      }
      if (!second || !tables.includes(first)) loose.push({ name: first, own });
      else if (qualified.length === 0) loose.push({ name: second, own: [] });
    }
  }

  for (const { name, own } of loose) {
    const holders = /^_(file|row)$/.test(name) ? own : all.filter((input) => has(input, name));
    const isFound =
      (own.length > 0 ? own : all).some((input) => holders.includes(input)) || defined.has(name);
    const open = isFound
      ? undefined
      : (own.find((input) => input.open) ?? all.find((input) => input.open && input.shown.whole));
    for (const input of [...holders, ...(open ? [open] : [])]) input.shown.columns.add(name);
  }
  const wholes = all.filter((input) => input.shown.whole);
  for (const input of wholes) {
    const passed = input.open
      ? input.asked.filter((name) => !defined.has(name) && !wholes.some((other) => has(other, name)))
      : [];
    input.shown.columns = new Set([...input.columns, ...input.shown.columns, ...passed]);
  }
  return shown;
}
