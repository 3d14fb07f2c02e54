// Writes the elements of html.ts and page.ts as GitHub's Markdown, so that a document is composed once for both formats.
import { Children, isValidElement, type ReactNode } from "react";

/** An underscore inside a word marks nothing, and escaping it would make field names hard to read and search for. */
const escaped = (text: string): string =>
  text.replace(/\s+/g, " ").replace(/[\\`*[\]<>&~$#]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "\\$&");

const fenceFor = (text: string, least: number): string =>
  "`".repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map(({ length }) => length + 1)));

const sqlBlock = (sql: string): string => `${fenceFor(sql, 3)}sql\n${sql}\n${fenceFor(sql, 3)}\n\n`;

function codeSpan(text: string): string {
  const fence = fenceFor(text, 1);
  const space = fence.length > 1 ? " " : "";
  return text && `${fence}${space}${text.replace(/\s+/g, " ")}${space}${fence}`;
}

function render(node: ReactNode): string {
  if (!isValidElement<{ children?: ReactNode }>(node)) return escaped(String(node));
  const children = Children.toArray(node.props.children);
  if (node.type === "code") return codeSpan(children.join(""));
  if (node.type === "pre") return sqlBlock(children.join(""));
  const parts = children.map(render);
  const inner = parts.join("");
  switch (node.type) {
    case "head":
    case "nav":
      return "";
    case "h1":
    case "h2":
    case "h3":
    case "h4":
      return `${"#".repeat(Number(node.type[1]))} ${inner}\n\n`;
    case "p":
      return `${inner}\n\n`;
    case "dt":
      return `- **${inner}:** `;
    case "dd":
      return `${inner}\n`;
    case "dl":
    case "table":
      return inner && `${inner}\n`;
    case "tr": {
      const isHeader = children.some((cell) => isValidElement(cell) && cell.type === "th");
      const cells = parts.map((cell) => ` ${cell.replaceAll("|", "\\|")} |`).join("");
      return `|${cells}\n${isHeader ? `|${"---|".repeat(parts.length)}\n` : ""}`;
    }
    default:
      return inner;
  }
}

export const toMarkdown = (whole: ReactNode): string => `${render(whole).trimEnd()}\n`;
