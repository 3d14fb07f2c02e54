import type { InputColumn } from "../../../shared/model/design.ts";
import { columnExpression } from "../../../shared/model/sql-names.ts";
import { asMap, type YamlMap } from "../../../shared/yaml/data.ts";
import type { Mapping } from "./mapping.ts";

/** The entries of `with` that join another file or a view. */
export const fileJoinsOf = ({ keys }: Mapping): [alias: string, keys: YamlMap][] =>
  Object.entries(asMap(keys.with)).flatMap(([alias, join]) =>
    "from" in asMap(join) ? [[alias, asMap(join)]] : [],
  );

/** A column of a joined file, as the map's expressions name it. */
export const joinedColumn = (alias: string, column: InputColumn): InputColumn => ({
  ...column,
  join: alias.toLowerCase(),
  name: `${alias.toLowerCase()}.${column.name}`,
  sql: `${columnExpression(alias.toLowerCase())}.${column.sql}`,
});
