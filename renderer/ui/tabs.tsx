import type { LucideIcon } from "lucide-react";
import { Tabs as Radix } from "radix-ui";
import type { ReactElement, ReactNode } from "react";
import { Boundary } from "./boundary.tsx";

export type Tab<Id extends string> = { id: Id; label: ReactNode; icon?: LucideIcon; content: ReactNode };

type TabsProps<Id extends string> = {
  label: string;
  tabs: Tab<Id>[];
  value: Id;
  onChange(id: Id): void;
  /** At the far end of the bar. */
  actions?: ReactNode;
  /** Lays out the bar around the list of tabs, in place of the plain one. */
  bar?(list: ReactElement): ReactNode;
};

/** Only the chosen tab's content is mounted, in a scrolling column that fills the space left. It may be lazy. */
export function Tabs<Id extends string>({
  label,
  tabs,
  value,
  onChange,
  actions,
  bar,
}: TabsProps<Id>): ReactElement {
  const list = (
    <Radix.List className="tab-list" aria-label={label}>
      {tabs.map(({ id, label, icon: Icon }) => (
        <Radix.Trigger key={id} value={id} className="tab">
          {Icon && <Icon />}
          {label}
        </Radix.Trigger>
      ))}
    </Radix.List>
  );
  return (
    <Radix.Root className="tabs" value={value} onValueChange={(id) => onChange(id as Id)}>
      {bar?.(list) ?? (
        <div className="tab-bar">
          {list}
          {actions}
        </div>
      )}
      {tabs.map(({ id, content }) => (
        <Radix.Content key={id} value={id} className="tab-panel">
          <Boundary>{content}</Boundary>
        </Radix.Content>
      ))}
    </Radix.Root>
  );
}
