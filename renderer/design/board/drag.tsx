import { type ReactElement, type RefObject, useEffect, useEffectEvent, useState } from "react";
import { curve } from "./arrows.tsx";
import { nameAt } from "./pick-list.tsx";

export type DragStart = { column: string; row: DOMRect; x: number; y: number };

const DRAG_THRESHOLD_PX = 5;
const EDGE = 8;
const SCROLL_STEP = 7;

type Props = {
  dragStart: DragStart;
  fields: RefObject<HTMLDivElement | null>;
  onEnd(field: string | undefined): void;
};

/** Follows the pointer from a press on a source column until it is let go. */
export function Drag({ dragStart, fields, onEnd }: Props): ReactElement | null {
  const [pointer, setPointer] = useState<{ x: number; y: number } | null>(null);
  const rowAt = (x: number, y: number): Element | undefined =>
    document.elementsFromPoint(x, y).find((element) => element.parentElement === fields.current);

  const onEvent = useEffectEvent((event: PointerEvent | KeyboardEvent) => {
    if (event instanceof KeyboardEvent) return event.key === "Escape" ? onEnd(undefined) : undefined;
    const { clientX: x, clientY: y, type } = event;
    if (type !== "pointermove") onEnd(type === "pointerup" ? nameAt(rowAt(x, y) ?? null) : undefined);
    else if (pointer || Math.hypot(x - dragStart.x, y - dragStart.y) > DRAG_THRESHOLD_PX)
      setPointer({ x, y });
  });
  const scrollAtEdge = useEffectEvent(() => {
    const box = fields.current?.getBoundingClientRect();
    if (!pointer || !box || pointer.x < box.left) return;
    const direction = Number(pointer.y > box.bottom - EDGE) - Number(pointer.y < box.top + EDGE);
    if (direction === 0) return;
    fields.current?.scrollBy(0, direction * SCROLL_STEP);
    setPointer({ ...pointer });
  });
  useEffect(() => {
    const ended = new AbortController();
    for (const type of ["pointermove", "pointerup", "pointercancel", "keydown"] as const)
      window.addEventListener(type, onEvent, { signal: ended.signal });
    const timer = setInterval(scrollAtEdge, 16);
    return () => {
      ended.abort();
      clearInterval(timer);
    };
  }, []);

  if (!pointer) return null;
  const target = rowAt(pointer.x, pointer.y)?.getBoundingClientRect();
  const [x, y] = target ? [target.left, target.top + target.height / 2] : [pointer.x, pointer.y];
  return (
    <svg className="design-drag" aria-hidden="true">
      {target && (
        <rect x={target.x + 1} y={target.y} width={target.width - 2} height={target.height} rx={5} />
      )}
      <path d={curve(dragStart.row.right, dragStart.row.top + dragStart.row.height / 2, x, y)} />
      <circle cx={x} cy={y} r={4} />
    </svg>
  );
}
