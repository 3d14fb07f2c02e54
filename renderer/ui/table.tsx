import { ChevronLeft, ChevronRight, ChevronsLeft, ChevronsRight } from "lucide-react";
import { type KeyboardEvent, type ReactElement, type ReactNode, useEffect, useRef } from "react";
import { IconButton } from "./button.tsx";
import { formatCount } from "./format.ts";

export type Column<Row> = { header: string; cell(row: Row): ReactNode; numeric?: boolean; wrap?: boolean };

export type Paging = { offset: number; pageSize: number; total: number; onOffset(offset: number): void };

type TableProps<Row> = {
  label: string;
  columns: Column<Row>[];
  /** With `paging`, only the present page's. */
  rows: Row[];
  rowKey?(row: Row, index: number): string | number;
  /** Makes rows selectable, by click or with the arrows and Enter. */
  onSelect?(row: Row): void;
  isSelected?(row: Row): boolean;
  paging?: Paging;
  empty?: string;
  /** The rows are about to be replaced. */
  busy?: boolean;
};

function Pager({ offset, pageSize, total, onOffset }: Paging): ReactElement {
  const last = Math.max(0, Math.ceil(total / pageSize) - 1) * pageSize;
  const buttons = [
    { label: "First page", icon: ChevronsLeft, to: 0 },
    { label: "Previous page", icon: ChevronLeft, to: Math.max(0, offset - pageSize) },
    { label: "Next page", icon: ChevronRight, to: Math.min(last, offset + pageSize) },
    { label: "Last page", icon: ChevronsRight, to: last },
  ];
  return (
    <div className="pager">
      <span className="grow muted numeric" aria-live="polite">
        {formatCount(offset + 1)}–{formatCount(Math.min(total, offset + pageSize))} of {formatCount(total)}
      </span>
      {buttons.map(({ to, ...button }) => (
        <IconButton
          key={button.label}
          {...button}
          size="small"
          disabledReason={to === offset ? "There are no more pages this way." : null}
          onClick={() => onOffset(to)}
        />
      ))}
    </div>
  );
}

function onRowKey(event: KeyboardEvent<HTMLElement>): void {
  const row = event.currentTarget;
  if (event.target !== row) return;
  if (event.key === "Enter" || event.key === " ") row.click();
  else if (event.key === "ArrowDown") (row.nextElementSibling as HTMLElement | null)?.focus();
  else if (event.key === "ArrowUp") (row.previousElementSibling as HTMLElement | null)?.focus();
  else return;
  event.preventDefault();
}

/** Scrolls the table, but not the page, to a row: at once, and whenever a panel beside it takes some of its room. */
function keepInView(scroller: HTMLElement, index: number): () => void {
  const observer = new ResizeObserver(() => {
    const table = scroller.querySelector("table");
    const row = table?.tBodies[0]?.rows[index];
    if (!row) return;
    const lowest = row.offsetTop + row.offsetHeight - scroller.clientHeight;
    const highest = row.offsetTop - (table.tHead?.offsetHeight ?? 0);
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, lowest), highest);
  });
  observer.observe(scroller);
  return () => observer.disconnect();
}

/** A table with a sticky header, which scrolls when its parent limits its height. */
export function Table<Row>(props: TableProps<Row>): ReactElement {
  const { label, columns, rows, rowKey, onSelect, isSelected, paging, empty = "No rows." } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const selectedIndex = rows.findIndex((row) => isSelected?.(row));
  const offset = paging?.offset;
  useEffect(() => {
    if (offset !== undefined) scroller.current?.scrollTo({ top: 0 });
  }, [offset]);
  useEffect(() => {
    if (scroller.current && selectedIndex >= 0) return keepInView(scroller.current, selectedIndex);
  }, [selectedIndex]);
  return (
    <div className="table-frame" aria-busy={props.busy}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div ref={scroller} className="table-scroll" tabIndex={0}>
        <table className="table" aria-label={label}>
          <thead>
            <tr>
              {columns.map(({ header, numeric }) => (
                <th key={header} scope="col" data-numeric={numeric}>
                  {header}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row, index) => (
              <tr
                key={rowKey?.(row, index) ?? index}
                aria-current={isSelected?.(row) || undefined}
                {...(onSelect && {
                  tabIndex: index === 0 ? 0 : -1,
                  onClick: () => onSelect(row),
                  onKeyDown: onRowKey,
                })}
              >
                {columns.map(({ header, cell, numeric, wrap }) => {
                  const content = cell(row);
                  const mayBeCut = typeof content === "string" && content.length > 50 && !wrap;
                  return (
                    <td
                      key={header}
                      data-numeric={numeric}
                      data-wrap={wrap}
                      title={mayBeCut ? content : undefined}
                    >
                      {content}
                    </td>
                  );
                })}
              </tr>
            ))}
          </tbody>
        </table>
        {rows.length === 0 && <p className="table-empty">{empty}</p>}
      </div>
      {paging && paging.total > 0 && <Pager {...paging} />}
    </div>
  );
}
