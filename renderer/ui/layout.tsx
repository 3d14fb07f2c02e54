import { Fragment, type ReactElement, type ReactNode } from "react";
import type { Tone } from "./badge.tsx";

type Titled = { title: ReactNode; description?: ReactNode; actions?: ReactNode; children?: ReactNode };

function Heading({ as: Tag, title, description, actions }: Titled & { as: "h2" | "h3" }): ReactElement {
  return (
    <div className="row">
      <div className="grow">
        <Tag>{title}</Tag>
        {description && <p className="muted">{description}</p>}
      </div>
      {actions}
    </div>
  );
}

/** A padded column under a heading: the frame of a tab's content. */
export function Page(props: Titled): ReactElement {
  return (
    <div className="page">
      <Heading {...props} as="h2" />
      {props.children}
    </div>
  );
}

export function Card(props: Titled): ReactElement {
  return (
    <section className="card">
      <Heading {...props} as="h3" />
      {props.children}
    </section>
  );
}

/** Headline figures, side by side. */
export function Stats({
  stats,
}: {
  stats: { label: string; value: ReactNode; tone?: Tone }[];
}): ReactElement {
  return (
    <dl className="stats">
      {stats.map(({ label, value, tone }) => (
        <div key={label} className="stat" data-tone={tone}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Labelled values in two columns. Those that are null, undefined or false are left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactElement {
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, value]) => value !== null && value !== undefined && value !== false)
        .map(([label, value]) => (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}
