import { createElement as h, type ReactElement, type ReactNode } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { STYLE } from "./html.ts";

const POLICY = "default-src 'none'; style-src 'unsafe-inline'";

export type Section = [id: string, title: string, content: ReactNode[]];

/** A whole page that runs nothing and fetches nothing. */
export function page(title: string, lead: ReactNode[], sections: Section[]): ReactElement {
  const head = h(
    "head",
    null,
    h("meta", { charSet: "utf-8" }),
    h("meta", { httpEquiv: "Content-Security-Policy", content: POLICY }),
    h("meta", { name: "viewport", content: "width=device-width, initial-scale=1" }),
    h("title", null, title),
    h("style", null, STYLE),
  );
  const main = h(
    "main",
    null,
    h("h1", null, title),
    h("nav", null, ...sections.map(([id, name]) => h("a", { href: `#${id}` }, name))),
    ...lead,
    ...sections.map(([id, name, content]) => h("section", { id }, h("h2", null, name), ...content)),
  );
  return h("html", { lang: "en" }, head, h("body", null, main));
}

export const toHtml = (whole: ReactElement): string => `<!doctype html>\n${renderToStaticMarkup(whole)}\n`;
