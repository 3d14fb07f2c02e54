import type { MapStep, Selection, View } from "../../../shared/model/project.ts";
import { remember } from "../../platform/concurrency.ts";
import { expressionsIn, inputsOf, textsOf, wordsIn } from "./meaning.ts";

/** Every word of a selection that could be the name of a column. */
function namesIn(selection: Selection): string[] {
  const keys = selection.joins.flatMap((join) =>
    join.kind === "rows" ? join.on.map(({ column }) => column) : [],
  );
  const texts = expressionsIn(selection).flatMap(textsOf);
  // A name with spaces may stand alone, without quotes.
  const whole = [...texts, ...(selection.unpivot?.columns ?? [])].map((text) => text.toLowerCase());
  return [...keys, ...whole, ...texts.flatMap((text) => wordsIn(text))];
}

/** Tells each part with `pass_through` which names its readers use, so that no other column is parsed or stored. */
export function notePassedColumns(steps: MapStep[], views: View[]): void {
  const selections = [...steps.flatMap(({ maps }) => maps), ...views.flatMap(({ parts }) => parts)];
  const asked = new Map<string, string[]>();
  const askedOf = (id: string): string[] =>
    remember(asked, id, () => {
      // Views that read each other in a cycle are refused elsewhere.
      asked.set(id, []);
      const readers = selections.filter((reader) =>
        inputsOf(reader).some((input) => input.kind === "view" && input.id === id),
      );
      const names = readers.flatMap((reader) => {
        const onward = reader.passThrough && views.find(({ parts }) => parts.includes(reader));
        return [...namesIn(reader), ...(onward ? askedOf(onward.id) : [])];
      });
      return [...new Set(names)].filter((name) => !name.startsWith("_")).sort();
    });
  for (const { id, parts } of views)
    for (const part of parts) {
      const inSql = part.sqlInput
        ? wordsIn(part.sqlInput.query.text).filter((name) => !name.startsWith("_"))
        : [];
      if (part.passThrough) part.passThrough = { asked: [...new Set([...askedOf(id), ...inSql])] };
      if (part.sqlInput) part.sqlInput.asked = askedOf(id);
    }
}
