// Ids follow source order, which no partition knows by itself. Counting the rows in each stretch of `_k` tells every
// task where its own rows begin, so that each can number and write a slice of a table without waiting for the others.

/** How many rows have a `_k` from `from` up to `to`. */
export type Bucket = { from: number; to: number; rows: number };

/** The rows at places `start` up to `end`. They lie among the `_k` from `from` up to `to`, with `before` rows ahead of those. */
export type SliceBounds = { start: number; end: number; from: number; to: number; before: number };

/** Cuts rows into slices of `size`, given their buckets in order. Even no rows make one slice. */
export function sliceBounds(buckets: Bucket[], size: number): SliceBounds[] {
  const slices: SliceBounds[] = [];
  let before = 0;
  for (const { from, to, rows } of buckets) {
    const open = slices.at(-1);
    if (open && open.end > before) open.to = to;
    for (let start = slices.length * size; start < before + rows; start += size)
      slices.push({ start, end: start + size, from, to, before });
    before += rows;
  }
  return slices.length > 0 ? slices : [{ start: 0, end: 0, from: 0, to: 0, before: 0 }];
}

/** A slice of a relation that has `_k`, in order and with each row's `_place`. */
export function sliceRows(rows: string, { start, end, from, to, before }: SliceBounds): string {
  const ordered = `FROM ${rows} WHERE _k >= ${from} AND _k < ${to} ORDER BY _k`;
  return `(FROM (SELECT *, row_number() OVER () - 1 + ${before} AS _place FROM (${ordered}))
    WHERE _place >= ${start} AND _place < ${end})`;
}
