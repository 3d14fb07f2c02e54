// What database consoles (sqlcmd, SSMS, SQL*Plus and psql) print around the rows of a query.

const MESSAGE =
  /^(\(\d+ (rows?|row\(s\))( affected)?\)|(\d+ rows?|no rows) selected\.?|SQL>( .*)?|Warning: Null value is eliminated by .*|Changed database context to '.*'\.|Elapsed: [\d:.]+|Completion time: \d{4}-[\dT:.+Z-]+)$/;

/** Whether a line is a prompt, or a footer such as "(3 rows affected)". */
export const isConsoleMessage = (line: string): boolean => MESSAGE.test(line.trim());

/** Whether the cells are a line drawn under the headings. A short one is told from data by its length. */
export function isRule(cells: string[], headings: string[]): boolean {
  if (!cells.every((cell) => /^[-=+:|\s]*$/.test(cell))) return false;
  return (
    cells.some((cell) => cell.includes("---")) ||
    (cells.some((cell) => cell.includes("--")) &&
      cells.every((cell, place) => cell.length === headings[place]?.length))
  );
}
