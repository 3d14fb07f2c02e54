import type { ReactElement } from "react";
import { askRerun, designStep, openStep, revealFile } from "../store/actions.ts";
import { whyNoCascade } from "../store/availability.ts";
import { useStep } from "../store/selectors.ts";
import { useApp } from "../store/store.ts";
import { ContextMenu, MenuItem, MenuSeparator } from "../ui/menu.tsx";
import type { Point } from "./paths.ts";

export type StepMenuRequest = { id: string; at: Point; opener: HTMLElement };

export function StepMenu({ id, ...menu }: StepMenuRequest & { onClose(): void }): ReactElement {
  const blocked = useApp((state) => whyNoCascade(state.status));
  const canReveal = useApp((state) => state.session?.host.canReveal);
  const file = useStep(id)?.file;
  return (
    <ContextMenu label={id} {...menu}>
      <MenuItem disabledReason={blocked} onSelect={() => askRerun(id)}>
        ↻ Rerun (cascade)
      </MenuItem>
      <MenuSeparator />
      <MenuItem onSelect={() => openStep(id)}>Open details</MenuItem>
      <MenuItem onSelect={() => openStep(id, "output")}>Preview output</MenuItem>
      <MenuItem onSelect={() => designStep(id)}>Edit in Design</MenuItem>
      {canReveal && file && <MenuItem onSelect={() => revealFile(file)}>Show file in folder</MenuItem>}
    </ContextMenu>
  );
}
