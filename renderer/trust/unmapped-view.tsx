import type { ReactNode } from "react";

export function UnmappedView(): ReactNode {
  return null;
}
