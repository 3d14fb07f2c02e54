import type { ReactNode } from "react";

export function PicturesView(): ReactNode {
  return null;
}
