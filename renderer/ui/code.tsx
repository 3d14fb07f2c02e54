import { type ReactElement, type ReactNode, useEffect, useRef } from "react";

const SQL_WORDS =
  "select|from|where|with|as|left|inner|cross|semi|anti|join|on|using|and|or|not|is|null|in|case|when|then|else|end|group|order|partition|by|over|union|all|distinct|qualify|create|table|copy|to";

/** These patterns only colour the text. A token that they miss is shown in the plain colour. */
const TOKENS = {
  yaml: /(?<comment>(?<=^|\s)#.*)|(?<string>"[^"]*"|'[^']*')|(?<keyword>\b\w+(?=:(?:\s|$)))|(?<number>\b\d+(?:\.\d+)?\b)/g,
  sql: new RegExp(
    `(?<comment>--.*)|(?<string>'[^']*')|(?<name>"[^"]*")|(?<keyword>\\b(?:${SQL_WORDS})\\b)|(?<number>\\b\\d+(?:\\.\\d+)?\\b)`,
    "gi",
  ),
};

function tinted(line: string, tokens: RegExp): ReactNode[] {
  const parts: ReactNode[] = [];
  let end = 0;
  for (const match of line.matchAll(tokens)) {
    const kind = Object.keys(match.groups ?? {}).find((name) => match.groups?.[name] !== undefined);
    parts.push(
      line.slice(end, match.index),
      <span key={match.index} className={`token-${kind}`}>
        {match[0]}
      </span>,
    );
    end = match.index + match[0].length;
  }
  return [...parts, line.slice(end)];
}

/** Read-only text with line numbers. The first of `markedLines` is scrolled into view. */
export function Code(props: {
  text: string;
  language: keyof typeof TOKENS;
  markedLines?: number[];
}): ReactElement {
  const block = useRef<HTMLPreElement>(null);
  useEffect(() => {
    block.current?.querySelector("[data-marked=true]")?.scrollIntoView({ block: "nearest" });
  }, []);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <pre ref={block} className="code" tabIndex={0}>
      {props.text
        .trimEnd()
        .split(/\r?\n/)
        .map((line, index) => (
          <span key={index} className="code-line" data-marked={props.markedLines?.includes(index + 1)}>
            {tinted(line, TOKENS[props.language])}
          </span>
        ))}
    </pre>
  );
}
