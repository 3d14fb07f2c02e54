import { remember } from "../../platform/concurrency.ts";
import type { Facts } from "../compiler/questions.ts";

/** The answers that all plans share, by the id of their question. Each is found once. */
export class Answers {
  /** Those that have been found so far. */
  readonly facts: Facts = new Map();
  readonly #sought = new Map<string, Promise<unknown>>();

  of(id: string, find: () => Promise<unknown>): Promise<unknown> {
    return remember(this.#sought, id, async () => {
      const answer = await find();
      this.facts.set(id, { answer });
      return answer;
    });
  }
}
