import {
  type KeyboardEvent,
  type ReactElement,
  type ReactNode,
  type RefObject,
  useEffect,
  useId,
  useRef,
} from "react";

/** Every row has this height, so arrows are placed without measuring the page. */
export const ROW_HEIGHT = 28;
const TYPING_MS = 700;
const PAGE = 10;

type Props = {
  ref: RefObject<HTMLDivElement | null>;
  label: string;
  describedBy: string;
  names: string[];
  current: string | undefined;
  row(name: string): ReactNode;
  onCurrent(name: string): void;
  onClick(name: string, target: Element): void;
  /** Returns whether it dealt with the key. */
  onKey(key: string, name: string | undefined): boolean;
};

/** A list box that the arrow keys, and typing a name, move through. */
export function PickList({
  ref,
  label,
  describedBy,
  names,
  current,
  row,
  onCurrent,
  onClick,
  onKey,
}: Props): ReactElement {
  const id = useId();
  const typed = useRef({ text: "", at: 0 });
  const index = current === undefined ? -1 : names.indexOf(current);
  useEffect(() => {
    ref.current?.children[index]?.scrollIntoView({ block: "nearest" });
  }, [ref, index]);

  function typedName(event: KeyboardEvent): string | undefined {
    if (event.key.length > 1 || event.ctrlKey || event.metaKey || event.altKey) return undefined;
    const { text, at } = typed.current;
    typed.current = {
      text: (event.timeStamp - at < TYPING_MS ? text : "") + event.key.toLowerCase(),
      at: event.timeStamp,
    };
    return names.find((name) => name.startsWith(typed.current.text));
  }

  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: PAGE, PageUp: -PAGE, Home: -Infinity, End: Infinity }[
      event.key
    ];
    // Backspace after a mistyped name starts the name again. It must not clear the row that the name led to.
    const correcting = event.key === "Backspace" && typed.current.text !== "";
    if (correcting) return void Object.assign(typed.current, { at: 0 });
    const next = step ? names[Math.max(0, Math.min(names.length - 1, index + step))] : typedName(event);
    if (event.key.length > 1 && event.key !== "Shift") typed.current.text = "";
    if (next !== undefined) onCurrent(next);
    if (next !== undefined || onKey(event.key, names[index])) event.preventDefault();
  }

  return (
    <div
      ref={ref}
      className="design-list"
      role="listbox"
      tabIndex={0}
      aria-label={label}
      aria-describedby={describedBy}
      aria-activedescendant={index < 0 ? undefined : `${id}-${index}`}
      onKeyDown={onKeyDown}
      onClick={(event) => {
        const name = nameAt(event.target as Element);
        typed.current.text = "";
        if (name !== undefined) onClick(name, event.target as Element);
      }}
    >
      {names.map((name, place) => (
        // biome-ignore lint/a11y/useFocusableInteractive: the list holds the focus, and names its active row
        <div
          key={name}
          id={`${id}-${place}`}
          role="option"
          aria-selected={place === index}
          data-name={name}
          style={{ height: ROW_HEIGHT }}
        >
          {row(name)}
        </div>
      ))}
    </div>
  );
}

/** The name of the row that an element is in. */
export const nameAt = (element: Element | null): string | undefined =>
  element?.closest<HTMLElement>("[role=option]")?.dataset.name;
