import type { ReactElement } from "react";
import { plural } from "../../../shared/format.ts";
import { columnCells, describeSource, SCAN_HEADERS, type Scan } from "../../../shared/model/scan.ts";
import { card, note, table, warning } from "../report/html.ts";
import { page } from "../report/page.ts";

/** The warnings' own words are left out, because they can quote a damaged file. */
export function scanPage(project: string, { smallestCell, sources, warnings }: Scan): ReactElement {
  const headers = SCAN_HEADERS.map((header, position) =>
    position >= 2 && position <= 4 ? `#${header}` : header,
  );
  const lead = [
    note(
      `Identifiers, dates, and values that fewer than ${smallestCell} rows or people have are left out. Read it through before you send it on.`,
    ),
    warnings.length > 0 &&
      warning(`${plural(warnings.length, "source")} could not be read. 'warren scan' says why.`),
  ];
  const cards = sources.map((source) =>
    card(
      source.name,
      note(describeSource(source)),
      table(
        headers,
        source.columns.map((column) => columnCells(column, source)),
      ),
    ),
  );
  return page(`${project}: scan of the sources`, lead, [["sources", "Sources", cards]]);
}
