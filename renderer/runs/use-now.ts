import { useEffect, useState } from "react";

/** The time, kept fresh ten times a second while `ticking`, and otherwise twice a minute. */
export function useNow(ticking: boolean): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick((tick) => tick + 1), ticking ? 100 : 30_000);
    return () => clearInterval(timer);
  }, [ticking]);
  return Date.now();
}
