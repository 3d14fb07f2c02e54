import { formatCount } from "../../../shared/format.ts";

const ROUNDING = 5;

/** Small-cell suppression: how the report treats counts. With no `smallest` it changes nothing. */
export class SmallCells {
  readonly smallest: number | null;

  constructor(smallest: number | null) {
    this.smallest = smallest;
  }

  /**
   * Null for a small count. The others are rounded, or else a small one could be had by subtraction:
   * the ledger, the checks and the charts give many totals and their parts.
   */
  count(exact: number): number | null {
    if (this.smallest === null || exact === 0) return exact;
    return exact < this.smallest ? null : Math.round(exact / ROUNDING) * ROUNDING;
  }

  /** Whether something that this many people have may be shown. */
  allows(people: number): boolean {
    return people >= (this.smallest ?? 0);
  }

  /** Words for a count that has been through `count`. */
  readonly text = (count: number | null): string =>
    count === null ? `<${this.smallest}` : formatCount(count);

  show(exact: number): string {
    return this.text(this.count(exact));
  }

  get rule(): string {
    if (this.smallest === null)
      return "This report is unmasked. It may identify patients, so protect it like the source data.";
    return (
      `This report holds no patient's row or id. Counts from 1 to ${this.smallest - 1} are shown as <${this.smallest}, ` +
      `and the rest are rounded to the nearest ${ROUNDING}, so parts may not add up to their total. Codes, concepts ` +
      `and years that fewer than ${this.smallest} people share are left out, and such values in the mappings appear as “…”.`
    );
  }
}
