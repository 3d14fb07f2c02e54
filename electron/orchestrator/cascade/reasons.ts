import { ABSENT, type Fingerprint } from "../../inputs/input-resolver.ts";
import { splitKey } from "../../state/store/consumed.ts";

const WORDING: Record<string, (name: string) => string> = {
  engine: () => "this version of Warren maps rows differently",
  cdm: () => "the CDM's version, ids or extensions changed",
  time_zone: () => "the time zone changed",
  extract_date: () => "the extract date changed",
  privacy: () => "the privacy policy changed",
  exclude: () => "the list of excluded people changed",
  location_users: () => "a map that looks up locations changed",
  mapping: () => "its mapping changed",
  view: (name) => `the view ${name} changed`,
  settings: (name) => `the settings for reading ${name} changed`,
  param: (name) => `the param ${name} changed`,
  source: (name) => `${name} changed`,
  code_map: (name) => `the code map ${name} changed`,
  vocabulary: () => "the vocabulary changed",
  index: (name) => `the index map of ${name} changed`,
  sequence: (name) => `the sequence ${name} starts at another id`,
  before: (name) => `the rows before its own in ${name} changed`,
  read: (name) => `${name}, which it reads, changed`,
  table: (name) => `${name} changed`,
  stable: (name) => `${name} began or ceased to have stable ids`,
  mapped: () => "the derived tables that steps map themselves changed",
};

/** Why a difference in one key of a fingerprint makes a step stale, in plain words. */
export function reasonFor(key: string): string {
  const [kind, name] = splitKey(key);
  return WORDING[kind]?.(name) ?? `${key} changed`;
}

export function reasonsForChange(then: Fingerprint, now: Fingerprint): string[] {
  // Another engine's fingerprints are made another way, so their other differences say nothing.
  if (then.engine !== now.engine) return [reasonFor("engine")];
  const differing = Object.keys({ ...then, ...now }).filter((key) => then[key] !== now[key]);
  // An input that an edit to the mapping added or removed is not listed as a second reason.
  const edited = differing.some((key) => /^(mapping|view:)/.test(key));
  return differing
    .filter((key) => !edited || (key in then && key in now))
    .map((key) => (now[key] === ABSENT ? reasonFor(key).replace(/changed$/, "is missing") : reasonFor(key)));
}
