import { type ReactElement, type RefObject, useEffect, useReducer, useRef } from "react";
import type { Focus } from "../drafts/store.ts";
import type { Arrow } from "../mapping/mapping.ts";
import { ROW_HEIGHT } from "./pick-list.tsx";

type Side = { list: RefObject<HTMLDivElement | null>; names: string[] };

export const curve = (x1: number, y1: number, x2: number, y2: number): string => {
  const middle = (x1 + x2) / 2;
  return `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}`;
};

/** Where a row's arrow ends. For a row that is scrolled out of view, that is the list's edge. */
function endOf({ list, names }: Side, name: string): { y: number; hidden: boolean } | null {
  const index = names.indexOf(name);
  if (index < 0 || !list.current) return null;
  const y = (index + 0.5) * ROW_HEIGHT - list.current.scrollTop;
  const seen = Math.max(0, Math.min(list.current.clientHeight, y));
  return { y: seen, hidden: seen !== y };
}

/** The arrows between the two lists. Screen readers skip them, since the rows say the same in words. */
export function Arrows(props: { arrows: Arrow[]; columns: Side; fields: Side; focus: Focus }): ReactElement {
  const { arrows, columns, fields, focus } = props;
  const frame = useRef<SVGSVGElement>(null);
  const width = frame.current?.clientWidth ?? 0;
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    const resizing = new ResizeObserver(redraw);
    const lists = [columns.list.current, fields.list.current].filter((list) => list !== null);
    for (const list of lists) {
      resizing.observe(list);
      list.addEventListener("scroll", redraw, { passive: true });
    }
    return () => {
      resizing.disconnect();
      for (const list of lists) list.removeEventListener("scroll", redraw);
    };
  }, [columns.list, fields.list, columns.names.length, fields.names.length]);

  return (
    <svg ref={frame} className="design-arrows" aria-hidden="true">
      {arrows.map((arrow) => {
        const [from, to] = [endOf(columns, arrow.column), endOf(fields, arrow.field)];
        if (!from || !to || (from.hidden && to.hidden)) return null;
        const chosen = "name" in focus && arrow[focus.kind] === focus.name;
        return (
          <g
            key={`${arrow.column}→${arrow.field}`}
            data-chosen={chosen}
            data-todo={arrow.todo}
            data-faint={from.hidden || to.hidden}
          >
            <path className="design-arrow" d={curve(0, from.y, width - 6, to.y)} />
            {!to.hidden && <path className="design-arrow-head" d={`M${width} ${to.y}l-7 -4v8z`} />}
          </g>
        );
      })}
    </svg>
  );
}
