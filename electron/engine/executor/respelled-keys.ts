// A key that has lost its leading zeros, gained `.0`, or has another case or date format would count as new, and its
// row would silently get a new id.
import { plural } from "../../../shared/format.ts";
import type { TableMap } from "../../../shared/model/project.ts";
import { faultAt } from "../../platform/problems.ts";
import { literal } from "../../platform/sql.ts";
import { type LocatedEntries, withDigests } from "../../state/ids/entries.ts";
import type { Engine } from "./engine.ts";
import { entriesToScan } from "./known-keys.ts";
import type { Scratch } from "./map-rows.ts";

/** How many new keys are tried. In the order of their digests, they are a fair sample. */
const SAMPLE = 500;
const MOST_LOST_ZEROS = 12;

const YEAR_FIRST = ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d"];
const DAY_FIRST = ["%d.%m.%Y", "%d-%m-%Y", "%d-%b-%Y", "%d/%m/%Y", "%-d/%-m/%Y"];
const MONTH_FIRST = ["%m/%d/%Y", "%-m/%-d/%Y"];
const TIMES = ["", " %H:%M", " %-H:%M", " %H:%M:%S", " %H:%M:%S.%g", "T%H:%M:%S", "T%H:%M:%SZ"];

/** A part as a date in each usual format. Day and month never swap, since 02/01 and 01/02 may be two real days. */
const AS_DATES = [DAY_FIRST, MONTH_FIRST].map((order) => {
  const formats = [...YEAR_FIRST, ...order].flatMap((date) => TIMES.map((time) => date + time));
  return `string_split(strftime(try_strptime(part, [${formats.map(literal)}]), ${literal(formats.join("|"))}), '|')`;
});

/** The register holds only digests, so each other spelling of `part` has to be tried. */
const SPELLINGS = `list_concat(
  [regexp_replace(part, '^0+(\\w)', '\\1'), regexp_replace(part, '^0*(\\d+)[.,]0+$', '\\1'), part || '.0'],
  [upper(part), lower(part)], ${AS_DATES},
  list_transform(range(1, ${MOST_LOST_ZEROS + 1}), lambda zeros: repeat('0', zeros) || regexp_replace(part, '[.,]0+$', '')))`;

/** Each of `rows` has `_stable`, `_digest` and `_id`, and the new ones are those above `lastOldId`. */
type Numbered = {
  rows: string[];
  lastOldId: bigint;
  files: LocatedEntries[];
  salt: string;
  scratch: Scratch;
};

/** Refuses a map if most of its new keys are other spellings of registered keys that it no longer has. */
export async function refuseRespelledKeys(
  { context }: Engine,
  map: TableMap,
  { rows, lastOldId, files, salt, scratch }: Numbered,
): Promise<void> {
  const first = `ORDER BY _digest LIMIT ${SAMPLE}`;
  const firsts = await scratch.gather(
    rows.map((slice) => `SELECT _stable, _digest FROM ${slice} WHERE _id > ${lastOldId} ${first}`),
  );
  const [sampled, tried] = await scratch.create(
    "sampled",
    `SELECT DISTINCT _stable AS key, string_split(_stable, '|') AS parts FROM (FROM ${firsts} ${first})`,
  );
  const spellings = `
    SELECT key, array_to_string(list_concat(parts[:place - 1], [spelling], parts[place + 1:]), '|') AS _stable
    FROM (SELECT *, unnest(${SPELLINGS}) AS spelling
      FROM (SELECT *, unnest(parts) AS part, generate_subscripts(parts, 1) AS place FROM ${sampled}))`;
  const [digests] = await scratch.create(
    "spellings",
    `SELECT key, _digest FROM (${withDigests(spellings, salt)})`,
  );
  const guesses = await scratch.expose(digests);
  const registered = await scratch.gather(
    entriesToScan(scratch, files).map(
      (entries) => `SELECT key, _digest FROM ${guesses} JOIN ${entries} ON digest = _digest`,
    ),
  );
  if (!registered) return;
  const present = await scratch.gather(
    rows.map((slice) => `SELECT _digest FROM ${slice} SEMI JOIN ${registered} USING (_digest)`),
  );
  const { respelled } = await context.db.one<{ respelled: number }>(
    `SELECT count(DISTINCT key) AS respelled FROM ${registered} ${present ? `ANTI JOIN ${present} USING (_digest)` : ""}`,
  );
  if (respelled * 2 <= tried) return;
  throw faultAt(
    map.at,
    "key_form",
    `Of ${plural(tried, "new stable_id key")} tried, ${respelled} would have had an id already but for '.0', leading zeros, letter case or a date's format, so those rows would get new ids.`,
    "Export the key as text, as it was written before. If such keys really differ, set 'exact_keys: true' on the map.",
  );
}
