// `start` and `end` fill a date and its datetime. They must not contradict one of the two that is mapped by its own name.
import { endsAtStart } from "../../../shared/model/by-domain.ts";
import type { CdmTable } from "../../../shared/model/cdm.ts";
import type { Column, TableMap } from "../../../shared/model/project.ts";

/** Changes the dates among `values`, the SQL of a table's fields, and gives a drug exposure its end. */
export function reconcileDates(
  map: TableMap,
  table: CdmTable,
  columns: Map<string, Column>,
  values: Map<string, string>,
): void {
  const own = (name: string): string | undefined =>
    columns.get(name)?.name === name ? values.get(name) : undefined;
  const dates = table.fields.filter(({ type }) => type === "date");
  for (const field of dates) {
    const [date, datetime] = [field.name, `${field.name}time`];
    const time = values.get(datetime);
    if (own(date)) {
      if (time && !own(datetime))
        values.set(datetime, `CASE WHEN (${time})::DATE = (${own(date)}) THEN ${time} END`);
    } else if (values.has(date) || endsAtStart(map, field)) {
      const start = endsAtStart(map, field) && values.get(`${dates[0]?.name}`);
      const choices = [own(datetime) && `(${time})::DATE`, values.get(date), start].filter(Boolean);
      if (start || own(datetime)) values.set(date, `coalesce(${choices})`);
    }
  }
}
