import type { ReactNode } from "react";

export function DesignMode(): ReactNode {
  return null;
}
