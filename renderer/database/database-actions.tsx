import type { ReactNode } from "react";

export function DatabaseActions(): ReactNode {
  return null;
}
