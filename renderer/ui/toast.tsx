import type { ReactElement } from "react";
import { create } from "zustand";
import type { Tone } from "./badge.tsx";

const SHOWN_MS = 5000;
const useToasts = create<{ id: number; message: string; tone: Tone }[]>(() => []);
let lastId = 0;

/** A passing confirmation. Anything that the operator must act on belongs in a Notice instead. */
export function toast(message: string, tone: Tone = "success"): void {
  const id = ++lastId;
  useToasts.setState((toasts) => [...toasts, { id, message, tone }], true);
  setTimeout(() => useToasts.setState((toasts) => toasts.filter((one) => one.id !== id), true), SHOWN_MS);
}

export function Toasts(): ReactElement {
  return (
    <div className="toasts" aria-live="polite">
      {useToasts().map(({ id, message, tone }) => (
        <p key={id} className="toast" data-tone={tone}>
          {message}
        </p>
      ))}
    </div>
  );
}
