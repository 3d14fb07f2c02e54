import type { StepShape } from "../../../shared/model/plan.ts";
import { dependsOn, overlap } from "./graph.ts";

/** The tables, sequences and index maps that a step uses now, together with those of its last publish. */
export function withLastTime(now: StepShape, last: StepShape | undefined): StepShape {
  const both = (list: Exclude<keyof StepShape, "id">): string[] => [
    ...new Set([...(now[list] ?? []), ...(last?.[list] ?? [])]),
  ];
  return {
    id: now.id,
    writes: both("writes"),
    sequences: both("sequences"),
    stores: both("stores"),
    looksUp: both("looksUp"),
    ...((now.reads ?? last?.reads) && { reads: both("reads") }),
  };
}

const shareOutput = (a: StepShape, b: StepShape): boolean =>
  overlap(a.writes, b.writes) || overlap(a.sequences, b.sequences);

/** The targets, and every step that shares a table or a sequence with one of them, transitively. */
export function cascadeOf(targets: string[], inRunOrder: StepShape[]): StepShape[] {
  // Wiping a table erases every writer's rows, and restarting a sequence renumbers them.
  const members = new Set(inRunOrder.filter(({ id }) => targets.includes(id)));
  for (const member of members) {
    for (const step of inRunOrder) {
      if (!members.has(step) && shareOutput(step, member)) members.add(step);
    }
  }
  return inRunOrder.filter((step) => members.has(step));
}

/** Whether what `earlier` writes is among the things that `later` consumes. */
export function feeds(earlier: StepShape, later: StepShape): boolean {
  return shareOutput(earlier, later) || dependsOn(later, earlier);
}

/** The steps outside the cascade that may have to follow it: the `outdated` ones, and all that it or they feed. */
export function possibleFollowers(
  members: string[],
  outdated: string[],
  inRunOrder: StepShape[],
): StepShape[] {
  const mayRun: StepShape[] = [];
  for (const step of inRunOrder) {
    const { id } = step;
    if (members.includes(id) || outdated.includes(id) || mayRun.some((earlier) => feeds(earlier, step)))
      mayRun.push(step);
  }
  return mayRun.filter(({ id }) => !members.includes(id));
}
