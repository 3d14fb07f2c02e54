import type { ReactElement } from "react";
import type { InputColumn } from "../../../shared/model/design.ts";
import { formatCount, plural } from "../../ui/format.ts";
import { Facts } from "../../ui/layout.tsx";

/** A share is shown as 0% or 100% only when it is exactly that. */
export function formatShare(share: number): string {
  const percent = share > 0 && share < 1 ? Math.min(99, Math.max(1, Math.round(share * 100))) : share * 100;
  return `${percent}%`;
}

/** `rows` is how many were looked at. */
export function ColumnProfile({
  column: { name, profile },
  rows,
}: {
  column: InputColumn;
  rows: number | null;
}): ReactElement {
  return (
    <>
      <div className="design-about">
        <h3 className="mono">{name}</h3>
        <p className="muted">
          {profile
            ? `In the first ${plural(rows ?? 0, "row")}.`
            : "There is no profile of this column. Map it to see its values in the preview."}
        </p>
      </div>
      {profile && (
        <>
          <Facts
            facts={{
              Filled: formatShare(profile.fillRate),
              "Distinct values": formatCount(profile.distinct),
            }}
          />
          <ol className="plain-list design-frequent" aria-label="Commonest values">
            {profile.frequent.map(({ value, count }) => (
              <li key={value} style={{ backgroundSize: `${(100 * count) / (rows || 1)}% 100%` }}>
                <span className="grow mono truncate" title={value}>
                  {value}
                </span>
                <span className="muted numeric">{formatCount(count)}</span>
              </li>
            ))}
          </ol>
        </>
      )}
    </>
  );
}
