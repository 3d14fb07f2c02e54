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

function Causes({ causes }: { causes: Problem[] }): ReactElement {
  return (
    <ul className="problem-causes">
      {causes.slice(0, CAUSES_SHOWN).map(({ message, remedy }, index) => (
        <li key={message}>
          {message} {remedy !== causes[index - 1]?.remedy && <span className="muted">{remedy}</span>}
        </li>
      ))}
      {causes.length > CAUSES_SHOWN && <li>and {plural(causes.length - CAUSES_SHOWN, "other")}</li>}
    </ul>
  );
}

function Details({ problem }: { problem: Problem }): ReactElement {
  const { message, remedy, file, line, column, value, causes = [] } = problem;
  const place = Object.entries({ File: file, Line: line, Column: column, Value: value }).filter(
    ([, fact]) => fact !== undefined && fact !== null,
  );
  // A problem with a place of its own stands alone, and its causes are only further examples.
  const standsAlone = place.length > 0;
  return (
    <>
      <p className="problem-message">{message}</p>
      {!standsAlone && causes.length > 0 && <Causes causes={causes} />}
      {remedy && <p className="muted">{remedy}</p>}
      {standsAlone && (
        <dl className="problem-place">
          {place.map(([name, fact]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{fact}</dd>
            </div>
          ))}
        </dl>
      )}
      {standsAlone && causes.length > 1 && (
        <details className="disclosure">
          <summary>{plural(causes.length, "example")}</summary>
          <Causes causes={causes} />
        </details>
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
