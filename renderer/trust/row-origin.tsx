import type { ReactNode } from "react";

/** `rowId` is the primary key or, in a table with none, the first field (`person_id` in death). */
export function RowOrigin(_props: { table: string; rowId: number }): ReactNode {
  return null;
}
