import { hash } from "node:crypto";

/** Random choices that are the same for the same seed. */
export function seeded(seed) {
  let draws = 0;
  const next = () => hash("sha256", `${seed}:${draws++}`, "buffer").readUInt32BE() / 2 ** 32;
  const below = (limit) => Math.floor(next() * limit);
  return { below, chance: (share) => next() < share, pick: (choices) => choices[below(choices.length)] };
}
