import type { ReactElement, ReactNode } from "react";
import type { Problem } from "../../shared/model/problem.ts";
import { enterProject } from "../design/drafts/drafts.ts";
import { showScreen } from "../design/drafts/store.ts";
import { designStep, dismissPrompt } from "../store/actions.ts";
import { useApp } from "../store/store.ts";
import { Button } from "../ui/button.tsx";
import { plural } from "../ui/format.ts";
import { Notice, ProblemView } from "../ui/problem-view.tsx";

export const isTodo = ({ code }: Problem): boolean => code === "todo";

async function showTodoList(): Promise<void> {
  const folder = useApp.getState().session?.project?.folder;
  if (folder) await enterProject(folder);
  dismissPrompt();
  showScreen({ kind: "todos" });
  designStep(null);
}

/** One line for all the to-dos: an imported spec leaves dozens, and they would bury the real faults. */
export function OpenTodos({ problems }: { problems: Problem[] }): ReactElement | null {
  const todos = problems.filter(isTodo);
  if (todos.length === 0) return null;
  const files = new Set(todos.map(({ file }) => file));
  const action = (
    <Button size="small" onClick={showTodoList}>
      Open the to-do list
    </Button>
  );
  return (
    <Notice tone="warning" action={action}>
      <strong>
        {plural(todos.length, "to-do")} in {plural(files.size, "file")}.
      </strong>{" "}
      A step does not run while it has any.
    </Notice>
  );
}

/** Why something was refused, with any to-dos among the causes counted rather than listed. */
export function Refusal({ problem, action }: { problem: Problem; action?: ReactNode }): ReactElement {
  const { causes = [] } = problem;
  if (!causes.some(isTodo)) return <ProblemView problem={problem} action={action} />;
  const others = causes.filter((cause) => !isTodo(cause));
  const message = `The project also has ${plural(others.length, "problem")}.`;
  return (
    <>
      <OpenTodos problems={causes} />
      {others.length > 0 && (
        <ProblemView problem={{ code: problem.code, message, remedy: "", causes: others }} />
      )}
      {action && <div className="row">{action}</div>}
    </>
  );
}
