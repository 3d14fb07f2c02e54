import { distance } from "fastest-levenshtein";

/** The candidate that a misspelt name most likely meant, if any is close. */
function nearMatch(name: string, candidates: Iterable<string>): string | undefined {
  const wanted = name.toLowerCase();
  let best: string | undefined;
  let least = Math.max(2, Math.floor(wanted.length / 3)) + 1;
  for (const candidate of candidates) {
    const other = candidate.toLowerCase();
    const contained =
      Math.min(wanted.length, other.length) > 3 && (other.includes(wanted) || wanted.includes(other));
    const cost = Math.min(distance(wanted, other), contained ? 2.5 : Infinity);
    if (cost < least) [best, least] = [candidate, cost];
  }
  return best;
}

/** A sentence to append to a message about an unknown name, or nothing. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const match = nearMatch(name, candidates);
  return match === undefined ? "" : ` Did you mean '${match}'?`;
}
