import { Tooltip as Radix } from "radix-ui";
import { type ReactElement, type ReactNode, useState } from "react";

/** Shows `text` on hover and on focus. With no text the child stays mounted, and so keeps its focus. */
export function Tooltip({ text, children }: { text: ReactNode; children: ReactElement }): ReactElement {
  const [open, setOpen] = useState(false);
  return (
    <Radix.Root open={open && Boolean(text)} onOpenChange={setOpen} disableHoverableContent>
      <Radix.Trigger asChild>{children}</Radix.Trigger>
      <Radix.Portal>
        <Radix.Content className="tooltip" side="bottom" sideOffset={6} collisionPadding={8}>
          {text}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
