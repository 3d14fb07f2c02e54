/** A pause grows to this share of the time so far, but to no more than this many of the first. */
const [SHARE, MOST_PAUSES] = [1 / 200, 5];

/** Calls `look` every `pauseMs`, and less often as time goes on, since waking costs CPU time. Returns what stops it. */
export function poll(look: () => void, pauseMs: number): () => void {
  const began = performance.now();
  const next = (): void => {
    const pause = Math.max(pauseMs, (performance.now() - began) * SHARE);
    timer = setTimeout(next, Math.min(pause, pauseMs * MOST_PAUSES));
    look();
  };
  let timer = setTimeout(next, pauseMs);
  return () => clearTimeout(timer);
}
