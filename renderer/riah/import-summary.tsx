import "./riah.css";
import type { ReactElement } from "react";
import type { RiahConflict, RiahFile, RiahImport } from "../../shared/model/riah.ts";
import { Badge, type Tone } from "../ui/badge.tsx";
import { formatCount } from "../ui/format.ts";
import { Stats } from "../ui/layout.tsx";
import { Notice } from "../ui/problem-view.tsx";
import { type Column, Table } from "../ui/table.tsx";

const TONES: Record<RiahFile["change"], Tone> = {
  created: "success",
  updated: "info",
  unchanged: "neutral",
  removed: "warning",
  deleted: "neutral",
  restored: "success",
};

const FILE_COLUMNS: Column<RiahFile>[] = [
  { header: "File", cell: ({ file }) => file },
  {
    header: "Change",
    cell: ({ change }) => (
      <Badge tone={TONES[change]}>{change === "deleted" ? "stays deleted" : change}</Badge>
    ),
  },
  { header: "To-dos", cell: ({ todos }) => formatCount(todos), numeric: true },
];

const version = (text: string | null): ReactElement =>
  text === null ? <span className="muted">removed</span> : <code className="riah-version">{text}</code>;

const CONFLICT_COLUMNS: Column<RiahConflict>[] = [
  { header: "Where", cell: ({ file, place }) => `${file}: ${place}`, wrap: true },
  { header: "Yours (kept)", cell: ({ yours }) => version(yours), wrap: true },
  { header: "The spec's", cell: ({ spec }) => version(spec), wrap: true },
];

export function ImportSummary({ result }: { result: RiahImport }): ReactElement {
  const { tableMaps, arrows, todos, conflicts, warnings, files } = result;
  return (
    <div className="stack">
      <Stats
        stats={[
          { label: "Table maps", value: formatCount(tableMaps) },
          { label: "Arrows", value: formatCount(arrows) },
          { label: "To-dos", value: formatCount(todos), tone: todos > 0 ? "warning" : undefined },
          {
            label: "Conflicts",
            value: formatCount(conflicts.length),
            tone: conflicts.length > 0 ? "danger" : undefined,
          },
        ]}
      />
      {warnings.length > 0 && (
        <Notice tone="warning">
          {[...new Set(warnings)].map((warning) => (
            <p key={warning}>{warning}</p>
          ))}
        </Notice>
      )}
      {conflicts.length > 0 && <Table label="Conflicts" columns={CONFLICT_COLUMNS} rows={conflicts} />}
      <Table
        label="Imported files"
        columns={FILE_COLUMNS}
        rows={files}
        rowKey={({ file }) => file}
        empty="No files."
      />
    </div>
  );
}
