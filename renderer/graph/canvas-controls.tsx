import { Maximize, ZoomIn, ZoomOut } from "lucide-react";
import { type FormEvent, type ReactElement, useEffect, useRef, useState } from "react";
import { isSpokenFor } from "../shell/keyboard.ts";
import { IconButton } from "../ui/button.tsx";
import { toast } from "../ui/toast.tsx";

const ZOOM_STEP = 1.25;
const LINES = {
  index: "Index map",
  shared: "Shared table or sequence",
  automation: "Runs first or last",
  implied: "Shown for the selected step",
};

export function Legend({ withImplied }: { withImplied: boolean }): ReactElement {
  const lines = Object.entries(LINES).filter(([line]) => withImplied || line !== "implied");
  return (
    <ul className="legend plain-list" aria-label="What the edges mean">
      {lines.map(([line, meaning]) => (
        <li key={line} className="row">
          <svg className="step-edge" data-line={line} width="26" height="4" aria-hidden="true">
            <path className="edge-line" d="M1,2 H25" />
          </svg>
          {meaning}
        </li>
      ))}
    </ul>
  );
}

export function CanvasControls(props: {
  ids: string[];
  onFind(id: string): void;
  onZoom(factor: number): void;
  onFit(): void;
}): ReactElement {
  const [text, setText] = useState("");
  const box = useRef<HTMLInputElement>(null);

  useEffect(() => {
    function onKey(event: KeyboardEvent): void {
      if (event.key !== "/" || isSpokenFor(event)) return;
      event.preventDefault();
      box.current?.focus();
    }
    window.addEventListener("keydown", onKey);
    return () => window.removeEventListener("keydown", onKey);
  }, []);

  function find(event: FormEvent): void {
    event.preventDefault();
    const wanted = text.trim().toLowerCase();
    const matches = props.ids.filter((id) => id.toLowerCase().includes(wanted));
    const [best] = matches.sort((a, b) => a.length - b.length);
    if (best) {
      setText("");
      props.onFind(best);
    } else toast(`No step has '${text}' in its id.`, "warning");
  }

  return (
    <form className="canvas-controls" onSubmit={find}>
      <input
        ref={box}
        className="input"
        list="step-ids"
        aria-label="Find a step"
        placeholder="Find a step  /"
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <datalist id="step-ids">
        {props.ids.map((id) => (
          <option key={id} value={id} />
        ))}
      </datalist>
      <IconButton icon={ZoomOut} label="Zoom out" onClick={() => props.onZoom(1 / ZOOM_STEP)} />
      <IconButton icon={ZoomIn} label="Zoom in" onClick={() => props.onZoom(ZOOM_STEP)} />
      <IconButton icon={Maximize} label="Fit the whole pipeline" onClick={props.onFit} />
    </form>
  );
}
