import "./editor.css";
import { autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap } from "@codemirror/commands";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { Annotation, EditorState, type Extension, type Text } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { type ReactElement, useEffect, useEffectEvent, useRef } from "react";

const fromOutside = Annotation.define<boolean>();

const HIGHLIGHTS = HighlightStyle.define([
  { tag: tags.comment, class: "token-comment" },
  { tag: [tags.keyword, tags.null, tags.typeName], class: "token-keyword" },
  { tag: tags.string, class: "token-string" },
  { tag: tags.number, class: "token-number" },
]);

type Props = {
  className: string;
  value: string;
  onChange(value: string): void;
  /** Called once, when the editor is created. */
  extensions(): Extension;
  attributes: Record<string, string>;
  /** Marks the faults in a text. `faultsKey` changes when they do. */
  diagnose(text: Text): Diagnostic[];
  faultsKey: unknown;
};

/** Puts a text in with the smallest change, so that the cursor stays where it was. */
function replaceText(view: EditorView, text: string): void {
  const [before, after] = [view.state.doc.toString(), view.state.toText(text).toString()];
  if (before === after) return;
  const shorter = Math.min(before.length, after.length);
  let [from, tail] = [0, 0];
  while (from < shorter && before[from] === after[from]) from++;
  while (tail < shorter - from && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const insert = view.state.toText(text).slice(from, after.length - tail);
  view.dispatch({ changes: { from, to: before.length - tail, insert }, annotations: fromOutside.of(true) });
}

/** CodeMirror over a value that the caller holds. Undo is the file's, not its own. */
export function CodeEditor(props: Props): ReactElement {
  const holder = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const changed = useEffectEvent((text: string) => props.onChange(text));
  const diagnose = useEffectEvent((text: Text) => props.diagnose(text));
  const create = useEffectEvent(
    (parent: Element) =>
      new EditorView({
        parent,
        state: EditorState.create({
          doc: props.value,
          extensions: [
            props.extensions(),
            autocompletion({ icons: false }),
            closeBrackets(),
            keymap.of([...closeBracketsKeymap, ...defaultKeymap]),
            syntaxHighlighting(HIGHLIGHTS),
            EditorView.lineWrapping,
            EditorView.contentAttributes.of({ ...props.attributes, tabindex: "0" }),
            EditorView.updateListener.of(({ docChanged, transactions, state }) => {
              if (docChanged && !transactions.some((made) => made.annotation(fromOutside)))
                changed(state.sliceDoc());
            }),
          ],
        }),
      }),
  );

  useEffect(() => {
    const made = create(holder.current as Element);
    view.current = made;
    return () => made.destroy();
  }, []);
  useEffect(() => {
    if (view.current) replaceText(view.current, props.value);
  }, [props.value]);
  useEffect(() => {
    view.current?.dispatch(setDiagnostics(view.current.state, diagnose(view.current.state.doc)));
  }, [props.faultsKey]);

  return <div ref={holder} className={`design-editor ${props.className}`} />;
}

/** The part of a text that a message quotes, or else all of it. */
export function faultRange(text: string, message: string): [from: number, to: number] {
  for (const [, single, double, leading] of message.matchAll(/'([^']+)'|"([^"]+)"|^(\w+) is not /g)) {
    const word = (single ?? double ?? leading ?? "").toLowerCase();
    const from = text.toLowerCase().lastIndexOf(word);
    if (from >= 0) return [from, from + word.length];
  }
  return [text.length - text.trimStart().length, text.length];
}
