import { gzipSync } from "node:zlib";
import { parseCsv } from "./cli.js";

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

const everyRow = (change) => (file) => ({ rows: file.rows.map(change) });
const header = (change) => (file) => ({ rows: file.rows.with(0, file.rows[0].map(change)) });

/** Rewrites the cells that match, except in the columns that are used as text. */
const respell = (pattern, rewrite) => (file) => ({
  rows: file.rows.map((row) =>
    row.map((cell, place) =>
      file.asText.includes(file.rows[0][place].toLowerCase()) ? cell : cell.replace(pattern, rewrite),
    ),
  ),
});
const dates = (write) =>
  respell(/^(\d{4})-(\d\d)-(\d\d)(?:T(\d\d:\d\d:\d\dZ?))?$/, (_, year, month, day, time) =>
    time ? `${write(year, month, day)} ${time}` : write(year, month, day),
  );
const DECIMAL = /^-?\d+\.\d+$/;

/** Ways that change how values are spelt. Text then differs, but not the dates and numbers. */
export const spellings = {
  "decimal commas": respell(DECIMAL, (number) => number.replace(".", ",")),
  "thousands separators": respell(DECIMAL, (number) => number.replace(/\B(?=(\d{3})+\.)/g, ",")),
  exponents: respell(DECIMAL, (number) => Number(number).toExponential().toUpperCase()),
  "dotted dates": dates((year, month, day) => `${day}.${month}.${year}`),
  "American dates": dates((year, month, day) => `${Number(month)}/${Number(day)}/${year}`),
  "month names": dates((year, month, day) => `${day}-${MONTHS[month - 1]}-${year}`),
  "compact dates": dates((year, month, day) => `${year}${month}${day}`),
};

/** Ways that leave every value as it is. */
export const layouts = {
  "a byte order mark": () => ({ mark: "\ufeff" }),
  semicolons: () => ({ separator: ";" }),
  tabs: () => ({ separator: "\t" }),
  "padded pipes": () => ({ separator: "|", padding: "  " }),
  "a sep= line": () => ({ separator: ";", announce: true }),
  "quotes around everything": () => ({ quoteAll: true }),
  "upper-case headings": header((name) => name.toUpperCase()),
  "columns reversed": everyRow((row) => row.toReversed()),
  "extra columns": everyRow((row, index) =>
    index === 0 ? ["", ...row, "spare", "spare"] : [String(index), ...row, 'a "b", c', "two\nlines"],
  ),
  "title lines": () => ({ titles: [["Extract for research, do not share"], [], ["Printed 2024-01-31"]] }),
  "padded title lines": () => ({ titles: [["Extract"], ["Printed", "2024-01-31"], []], padTitles: true }),
  "empty rows": () => ({ filler: "" }),
  "rows of bare separators": () => ({ filler: "separators" }),
  "a separator ending each line": everyRow((row) => [...row, ""]),
  CRLF: () => ({ lineEnds: ["\r\n"] }),
  "mixed line ends": () => ({ lineEnds: ["\r\n", "\n", "\r\n", "\r"] }),
  "no final newline": () => ({ finalNewline: false }),
  gzip: () => ({ gzip: true }),
};

export const ways = { ...spellings, ...layouts };

/** As many ways as one file can show at once. */
export const allTogether = [
  "decimal commas",
  "dotted dates",
  "a byte order mark",
  "semicolons",
  "upper-case headings",
  "columns reversed",
  "extra columns",
  "padded title lines",
  "rows of bare separators",
  "mixed line ends",
  "no final newline",
];

function write(file) {
  const { rows, separator, padding, lineEnds } = file;
  const quoted = (cell) =>
    file.quoteAll || cell.includes(separator) || /["\r\n]/.test(cell)
      ? `"${cell.replaceAll('"', '""')}"`
      : cell;
  const line = (cells) => cells.map(quoted).join(padding + separator + padding);
  const padded = (cells) => line(rows[0].map((_, place) => cells[place] ?? ""));
  const filler = file.filler === undefined ? [] : [file.filler && padded([])];
  const lines = [
    ...(file.announce ? [`sep=${separator}`] : []),
    ...file.titles.map((cells) => (file.padTitles ? padded(cells) : cells.join(""))),
    ...rows.flatMap((row, index) => (index % 3 === 1 ? [...filler, line(row)] : [line(row)])),
    ...filler,
  ];
  const ended = lines.map((text, index) => text + lineEnds[index % lineEnds.length]).join("");
  const text = file.mark + (file.finalNewline ? ended : ended.replace(/\r?\n$|\r$/, ""));
  return file.gzip ? gzipSync(text) : Buffer.from(text);
}

/** A clean CSV saved again in each of the named ways. `asText` lists columns, in lower case, not to respell. */
export function resave(text, names, asText = []) {
  const headings = text.slice(0, text.search(/\r?\n|$/)).split(",");
  let file = {
    rows: [headings, ...parseCsv(text).map((row) => headings.map((name) => row[name]))],
    asText,
    mark: "",
    separator: ",",
    padding: "",
    titles: [],
    lineEnds: ["\n"],
    finalNewline: true,
  };
  for (const name of names) file = { ...file, ...ways[name](file) };
  return write(file);
}
