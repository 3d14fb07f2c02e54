export type Limit = <T>(work: () => Promise<T>, priority?: number) => Promise<T>;

/** Lets `slots` pieces of work run at once. The rest wait, and go by priority and then in the order that they came. */
export function limit(slots: number): Limit {
  const waiting: { priority: number; start(): void }[] = [];
  let free = slots;
  return async (work, priority = 0) => {
    if (free > 0) free--;
    else {
      const place = waiting.findLastIndex((other) => other.priority >= priority) + 1;
      await new Promise<void>((start) => waiting.splice(place, 0, { priority, start }));
    }
    try {
      return await work();
    } finally {
      const next = waiting.shift();
      if (next) next.start();
      else free++;
    }
  };
}

/** Like Promise.all, but nothing is still running when it rejects. */
export async function allEnded<T>(promises: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}

/** The value for a key, made on first use. */
export function remember<Key, Value>(known: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!known.has(key)) known.set(key, make());
  return known.get(key) as Value;
}
