import type { CompletionContext } from "@codemirror/autocomplete";
import { StreamLanguage } from "@codemirror/language";
import { type Diagnostic, lintGutter } from "@codemirror/lint";
import { EditorState, type Text } from "@codemirror/state";
import { EditorView, highlightActiveLine, lineNumbers } from "@codemirror/view";
import { CircleCheck } from "lucide-react";
import { type ReactElement, useRef } from "react";
import type { Problem } from "../../../shared/model/problem.ts";
import { useDebouncedQuery } from "../../client/use-debounced-query.ts";
import { LinkButton } from "../../ui/button.tsx";
import { CodeEditor, faultRange } from "../code/code-editor.tsx";
import { completeYaml } from "../code/completions.ts";
import { FaultText } from "../code/expression-field.tsx";
import { setText } from "../drafts/drafts.ts";
import { useDrafts, useFilesRevision } from "../mapping/context.ts";

/** This grammar only colours the text. The loader decides what it means. */
const YAML = StreamLanguage.define({
  token(stream) {
    if ((stream.sol() || stream.string[stream.pos - 1] === " ") && stream.match(/^#.*/)) return "comment";
    if (stream.match(/^("[^"]*"|'[^']*')/)) return "string";
    if (stream.match(/^\w+(?=:(\s|$))/)) return "keyword";
    if (stream.match(/^\d+\b/)) return "number";
    stream.match(/^(\w+|[\s\S])/);
    return null;
  },
  languageData: { commentTokens: { line: "#" } },
});

const lineAt = (text: Text, line = 1) => text.line(Math.min(line, text.lines));

const isMild = ({ warning, code }: Problem): boolean => Boolean(warning) || code === "todo";

function diagnosticOf(text: Text, problem: Problem): Diagnostic {
  const line = lineAt(text, problem.line);
  const [from, to] = faultRange(line.text, problem.code === "todo" ? "" : problem.message);
  return {
    from: line.from + from,
    to: line.from + to,
    severity: isMild(problem) ? "warning" : "error",
    message: problem.message,
  };
}

export function YamlTab({ file, text }: { file: string; text: string }): ReactElement {
  const frame = useRef<HTMLDivElement>(null);
  const check = useDebouncedQuery("checkDraft", { file, drafts: useDrafts() }, useFilesRevision(), 250);
  const problems = check.problem ? [check.problem] : check.value;
  const isHere = (problem: Problem): boolean => problem.file === file;
  // A stray carriage return stays in its line, so that saving changes no line end.
  const lineEnd = text.includes("\r\n") && !/(?<!\r)\n/.test(text) ? "\r\n" : "\n";

  function goTo(line: number | undefined): void {
    const view = frame.current && EditorView.findFromDOM(frame.current);
    view?.dispatch({ selection: { anchor: lineAt(view.state.doc, line).to }, scrollIntoView: true });
    view?.focus();
  }

  return (
    <div ref={frame} className="design-yaml-tab">
      <CodeEditor
        key={lineEnd}
        className="design-yaml"
        value={text}
        onChange={(edited) => setText(file, edited, "yaml")}
        attributes={{ "aria-label": `Text of ${file}` }}
        extensions={() => [
          EditorState.lineSeparator.of(lineEnd),
          EditorView.clipboardInputFilter.of((pasted) => pasted.replace(/\r?\n/g, lineEnd)),
          YAML,
          YAML.data.of({ autocomplete: (context: CompletionContext) => completeYaml(file, context) }),
          lineNumbers(),
          lintGutter(),
          highlightActiveLine(),
        ]}
        faultsKey={check.value}
        diagnose={(doc) => check.value?.filter(isHere).map((problem) => diagnosticOf(doc, problem)) ?? []}
      />
      <section
        className="design-yaml-problems"
        aria-label="Problems in this file"
        aria-busy={check.loading}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
      >
        {!problems && <p className="muted">Checking…</p>}
        {problems?.length === 0 && (
          <p className="row muted">
            <CircleCheck /> No problems.
          </p>
        )}
        {problems
          ?.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0))
          .map((problem) => (
            <p key={`${problem.line} ${problem.message}`}>
              {isHere(problem) && (
                <LinkButton onClick={() => goTo(problem.line)}>Line {problem.line}</LinkButton>
              )}{" "}
              <FaultText
                problem={{
                  ...problem,
                  warning: isMild(problem),
                  remedy: problem.code === "todo" ? "" : problem.remedy,
                }}
              />
            </p>
          ))}
      </section>
    </div>
  );
}
