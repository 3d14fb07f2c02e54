import type { ReactNode } from "react";

export function ChangesView(): ReactNode {
  return null;
}
