import type { ReactNode } from "react";
import type { Run } from "../../shared/model/run.ts";

export function RunChanges(_props: { run: Run }): ReactNode {
  return null;
}
