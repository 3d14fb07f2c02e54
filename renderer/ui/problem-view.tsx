import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import type { Problem } from "../../shared/model/problem.ts";
import { plural } from "./format.ts";

const ICONS = { info: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert };
const CAUSES_SHOWN = 50;

export function Notice(props: {
  tone: keyof typeof ICONS;
  action?: ReactNode;
  children: ReactNode;
}): ReactElement {
  const Icon = ICONS[props.tone];
  return (
    <div className="notice" data-tone={props.tone} role={props.tone === "danger" ? "alert" : "status"}>
      <Icon />
      <div className="grow">{props.children}</div>
      {props.action}
    </div>
  );
}

function Details({ problem }: { problem: Problem }): ReactElement {
  const { file, line, column, value, causes = [] } = problem;
  const place = Object.entries({ File: file, Line: line, Column: column, Value: value }).filter(
    ([, fact]) => fact !== undefined && fact !== null,
  );
  // A summary's message may go on to list its causes, for hosts that show only text.
  const message = causes.length > 0 ? problem.message.split("\n")[0] : problem.message;
  return (
    <>
      <p className="problem-message">{message}</p>
      {problem.remedy && <p className="muted">{problem.remedy}</p>}
      {place.length > 0 && (
        <dl className="problem-place">
          {place.map(([name, fact]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{fact}</dd>
            </div>
          ))}
        </dl>
      )}
      {causes.length > 0 && (
        <ul className="problem-causes">
          {causes.slice(0, CAUSES_SHOWN).map((cause) => (
            <li key={cause.message}>
              <Details problem={cause} />
            </li>
          ))}
          {causes.length > CAUSES_SHOWN && <li>and {plural(causes.length - CAUSES_SHOWN, "other")}</li>}
        </ul>
      )}
    </>
  );
}

/** What happened, where, and what to do next. */
export function ProblemView({ problem, action }: { problem: Problem; action?: ReactNode }): ReactElement {
  return (
    <Notice tone={problem.warning ? "warning" : "danger"} action={action}>
      <Details problem={problem} />
    </Notice>
  );
}
