import { ArrowRight, CircleCheck } from "lucide-react";
import { type ReactElement, type ReactNode, useState } from "react";
import type { Outline, Todo } from "../../shared/model/design.ts";
import { Button } from "../ui/button.tsx";
import { formatCount, plural } from "../ui/format.ts";
import { Page } from "../ui/layout.tsx";
import { EmptyState } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { showTodo } from "./drafts/store.ts";
import { useMapEditor } from "./mapping/context.ts";

const PAGE_SIZE = 100;

/** A to-do's text. A long one scrolls, so that the form under it stays in sight. */
export function TodoWords(props: { words: string; done?: boolean; children?: ReactNode }): ReactElement {
  return (
    <div className="design-todo" data-tone={props.done ? "success" : "warning"}>
      <strong>{props.done ? "Done" : "To do"}</strong>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <p tabIndex={0}>{props.words}</p>
      {props.children}
    </div>
  );
}

/** Goes on to the next to-do: in this map, then in the rest of the project, and then from its start. */
export function NextTodo({ field }: { field: string | null }): ReactElement | null {
  const { outline, file, position, fields } = useMapEditor();
  const rank = (name: string | null): number => fields.findIndex((other) => other.name === name);
  const fileRank = (name: string): number => outline.files.findIndex((other) => other.file === name);
  const mapsAhead = (todo: Todo): number => fileRank(todo.file) - fileRank(file) || todo.position - position;
  const here = outline.todos
    .filter((todo) => mapsAhead(todo) === 0)
    .sort((a, b) => rank(a.field) - rank(b.field));
  const next =
    here.find((todo) => rank(todo.field) > rank(field)) ??
    outline.todos.find((todo) => mapsAhead(todo) > 0) ??
    outline.todos.find((todo) => mapsAhead(todo) < 0 || todo.field !== field);
  if (!next) return null;
  return (
    <Button size="small" icon={ArrowRight} onClick={() => showTodo(next)}>
      Next to-do ({formatCount(outline.todos.length)} open)
    </Button>
  );
}

export function TodoPage({ outline: { todos, files } }: { outline: Outline }): ReactElement {
  const [offset, setOffset] = useState(0);
  if (todos.length === 0) {
    return (
      <EmptyState icon={CircleCheck} title="There is nothing to do">
        To-dos come from an imported spec, or from a field that you mark as one. A step with a to-do does not
        run.
      </EmptyState>
    );
  }
  const ids = new Map(files.map(({ file, id }) => [file, id]));
  const columns: Column<Todo>[] = [
    {
      header: "Where",
      cell: ({ file, target, field }) => (
        <>
          <strong>{ids.get(file)}</strong>
          <div className="muted truncate">{target}</div>
          {field ? <span className="mono">{field}</span> : <span className="muted">The whole map</span>}
        </>
      ),
    },
    { header: "To do", wrap: true, cell: ({ text }) => <span className="design-words">{text}</span> },
  ];
  return (
    <Page
      title="To-do list"
      description={`${plural(todos.length, "to-do")}. Choose one to work on it. A step does not run while it has any.`}
    >
      <Table
        label="To-dos"
        columns={columns}
        rows={todos.slice(offset, offset + PAGE_SIZE)}
        onSelect={showTodo}
        paging={
          todos.length > PAGE_SIZE
            ? { offset, pageSize: PAGE_SIZE, total: todos.length, onOffset: setOffset }
            : undefined
        }
      />
    </Page>
  );
}
