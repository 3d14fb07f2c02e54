import { createElement as h, type ReactElement, type ReactNode } from "react";

// React writes the page, so all text is escaped.

export const code = (text: string): ReactElement => h("code", null, text);

export const note = (...content: ReactNode[]): ReactElement => h("p", { className: "muted" }, ...content);

export const warning = (...content: ReactNode[]): ReactElement =>
  h("p", { className: "warning" }, ...content);

export const inline = (...content: ReactNode[]): ReactElement => h("span", null, ...content);

export const listed = (items: ReactNode[], between = ", "): ReactElement =>
  inline(...items.flatMap((item, position) => [position > 0 && between, item]));

export const card = (title: ReactNode, ...content: ReactNode[]): ReactElement =>
  h("div", { className: "card" }, h("h3", null, title), ...content);

export const grid = (cards: ReactNode[]): ReactElement => h("div", { className: "grid" }, ...cards);

/** A header that starts with `#` is that of a column of numbers. */
export function table(headers: string[], rows: ReactNode[][]): ReactElement {
  const cell = (tag: string, content: ReactNode, column: number): ReactElement =>
    h(tag, { className: headers[column]?.startsWith("#") ? "number" : undefined }, content);
  return h(
    "table",
    null,
    h(
      "thead",
      null,
      h("tr", null, ...headers.map((header, column) => cell("th", header.replace(/^#/, ""), column))),
    ),
    h(
      "tbody",
      null,
      ...rows.map((row) => h("tr", null, ...row.map((content, column) => cell("td", content, column)))),
    ),
  );
}

/** Labelled values. Those with nothing to say are left out. */
export function facts(pairs: [string, ReactNode][]): ReactElement {
  const given = pairs.filter(([, value]) => value);
  return h("dl", null, ...given.flatMap(([name, value]) => [h("dt", null, name), h("dd", null, value)]));
}

export const STYLE = `
:root {
  color-scheme: light dark;
  --canvas: light-dark(#f6f7f9, #0e1015); --surface: light-dark(#fff, #171a21); --border: light-dark(#e1e4ea, #2a2f3b);
  --text: light-dark(#171b26, #e8eaf0); --text-muted: light-dark(#566073, #a0a8b9); --accent: light-dark(#4f46e5, #a5a9ff);
  --danger: light-dark(#be2431, #ff8f96); --warning-soft: light-dark(#fdf2d9, #33280f);
  --chart-1: #7470f2; --chart-2: #14a596; --chart-3: #e39322; --chart-4: #d6408b; --chart-5: #3b96e8; --chart-6: #8490a5;
}
body { max-width: 1080px; margin: 0 auto; padding: 32px 24px; background: var(--canvas); color: var(--text);
  font: 14px/1.5 system-ui, sans-serif; overflow-wrap: break-word; }
h1 { margin: 0; font-size: 26px; }
h2 { margin: 40px 0 8px; font-size: 19px; }
h3, h4 { margin: 0 0 8px; font-size: 14px; }
h4 { margin-top: 18px; }
p { margin: 8px 0; }
a { color: var(--accent); }
nav { display: flex; flex-wrap: wrap; gap: 4px 20px; margin: 16px 0; }
code { font: 12px ui-monospace, Consolas, monospace; }
.muted, dt, th { color: var(--text-muted); }
.warning { padding: 10px 14px; border-radius: 8px; background: var(--warning-soft); }
.card { min-width: 0; margin: 12px 0; padding: 16px; overflow-x: auto; border: 1px solid var(--border); border-radius: 10px; background: var(--surface); }
.grid { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(460px, 100%), 1fr)); gap: 12px; margin: 12px 0; }
.grid .card { margin: 0; }
table { width: 100%; border-collapse: collapse; font-size: 13px; }
th, td { padding: 5px 12px 5px 0; border-bottom: 1px solid var(--border); text-align: left; vertical-align: baseline; }
tbody tr:last-child td { border: 0; }
th { font-weight: 500; }
.number { font-variant-numeric: tabular-nums; text-align: right; white-space: nowrap; }
#mappings td:first-child { width: 270px; }
#tables table, #views table { table-layout: fixed; }
#tables th:nth-child(3), #views th:nth-child(3) { width: 34%; }
#tables th:first-child, #views th:first-child { width: 25%; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 4px 20px; margin: 8px 0; }
dd { min-width: 0; margin: 0; }
.sizes dl { grid-template-columns: repeat(auto-fill, 170px 110px); column-gap: 0; }
.sizes dd { padding-right: 32px; font-variant-numeric: tabular-nums; text-align: right; white-space: nowrap; }
@media print { body { background: none; } nav { display: none; } svg, tr { break-inside: avoid; } }
`;
