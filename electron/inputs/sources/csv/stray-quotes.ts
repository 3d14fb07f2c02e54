// Two stray quotes on different lines pass for one quoted value, which then swallows the rows between them.

const LF = 10;
const CR = 13;
const SPACE = 32;
const QUOTE = 34;
const COMMA = 44;
const SEMICOLON = 59;

/** A few ragged lines among the swallowed rows must not hide the rest. */
const MOST_LINES = 0.8;

/**
 * Whether the lines of a record that spans several each look like a whole row of `width` fields. Prose and addresses
 * can have that many commas by chance, but there each is followed by a space, as the file's separators are not.
 */
export function linesLookLikeRows(record: Buffer, delimiter: number, width: number): boolean {
  const isPunctuation = delimiter === COMMA || delimiter === SEMICOLON;
  const tight = { inQuotes: 0, outside: 0 };
  let spacedOutside = 0;
  let [lines, wholeLines, separators, tightSeparators, length] = [0, 0, 0, 0, 0];
  let inQuotes = false;
  for (let at = 0; at <= record.length; at++) {
    const byte = record[at] ?? LF;
    if (byte === LF || byte === CR) {
      if (length > 0) lines++;
      if (length > 0 && (separators === width - 1 || tightSeparators === width - 1)) wholeLines++;
      [separators, tightSeparators, length] = [0, 0, 0];
      continue;
    }
    length++;
    if (byte === QUOTE) inQuotes = !inQuotes;
    if (byte !== delimiter) continue;
    separators++;
    if (isPunctuation && record[at + 1] === SPACE) {
      if (!inQuotes) spacedOutside++;
    } else {
      tightSeparators++;
      tight[inQuotes ? "inQuotes" : "outside"]++;
    }
  }
  // Any line is a whole row of one column, so only a longer run of them is suspect.
  if (width === 1) return lines > 2 && wholeLines === lines;
  const holdsSeparators = tight.inQuotes > 0 || (tight.outside === 0 && spacedOutside > 0);
  return holdsSeparators && wholeLines >= Math.max(2, lines * MOST_LINES);
}
