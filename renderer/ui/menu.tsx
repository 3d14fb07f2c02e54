import { Check, type LucideIcon } from "lucide-react";
import { DropdownMenu as Radix } from "radix-ui";
import type { ReactElement, ReactNode } from "react";

type ItemProps = {
  icon?: LucideIcon;
  /** A second line. */
  detail?: string;
  /** Disables the item, and takes the place of `detail`. */
  disabledReason?: string | null;
  onSelect(): void;
  children: ReactNode;
};

export function MenuItem({
  icon: Icon,
  detail,
  disabledReason,
  onSelect,
  children,
}: ItemProps): ReactElement {
  const note = disabledReason ?? detail;
  return (
    <Radix.Item
      className="menu-item"
      aria-disabled={disabledReason ? true : undefined}
      // After the menu has given focus back, so that a dialog opened from it knows where to return to.
      onSelect={(event) => (disabledReason ? event.preventDefault() : setTimeout(() => setTimeout(onSelect)))}
    >
      {Icon && <Icon />}
      <span className="grow">
        {children}
        {note && <small>{note}</small>}
      </span>
    </Radix.Item>
  );
}

export function MenuSeparator(): ReactElement {
  return <Radix.Separator className="menu-separator" />;
}

export function MenuChoices<Value extends string>(props: {
  value: Value;
  choices: { value: Value; label: string; detail?: string }[];
  onChange(value: Value): void;
}): ReactElement {
  return (
    <Radix.RadioGroup value={props.value} onValueChange={(value) => props.onChange(value as Value)}>
      {props.choices.map(({ value, label, detail }) => (
        <Radix.RadioItem key={value} value={value} className="menu-item">
          <span className="grow">
            {label}
            {detail && <small>{detail}</small>}
          </span>
          <Radix.ItemIndicator asChild>
            <Check />
          </Radix.ItemIndicator>
        </Radix.RadioItem>
      ))}
    </Radix.RadioGroup>
  );
}

export function Menu(props: {
  trigger: ReactElement;
  align?: "start" | "end";
  children: ReactNode;
}): ReactElement {
  return (
    <Radix.Root modal={false}>
      <Radix.Trigger asChild>{props.trigger}</Radix.Trigger>
      <Radix.Portal>
        <Radix.Content className="menu" align={props.align ?? "start"} sideOffset={4} collisionPadding={8}>
          {props.children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

/** A menu at a point of the window, open for as long as it is mounted. Focus then goes to `opener`. */
export function ContextMenu(props: {
  label: string;
  at: { x: number; y: number };
  opener: HTMLElement;
  onClose(): void;
  children: ReactNode;
}): ReactElement {
  return (
    <Radix.Root open modal={false} onOpenChange={props.onClose}>
      <Radix.Trigger asChild>
        <span aria-hidden style={{ position: "fixed", left: props.at.x, top: props.at.y }} />
      </Radix.Trigger>
      <Radix.Portal>
        <Radix.Content
          className="menu"
          align="start"
          collisionPadding={8}
          aria-label={props.label}
          aria-labelledby={undefined}
          onFocus={({ target, currentTarget, relatedTarget }) => {
            const opening = target === currentTarget && !currentTarget.contains(relatedTarget);
            if (opening) currentTarget.querySelector<HTMLElement>("[role=menuitem]")?.focus();
          }}
          onCloseAutoFocus={(event) => {
            event.preventDefault();
            if (document.activeElement === document.body) props.opener.focus();
          }}
        >
          {props.children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
