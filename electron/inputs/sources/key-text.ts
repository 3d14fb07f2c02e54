// SQL for the ways in which a spreadsheet changes a key's text.
import { literal } from "../../platform/sql.ts";

export const ROUNDED = literal("\\d([.,]\\d+)?[Ee]\\+\\d\\d");

/** Whether text is an id that a spreadsheet has rounded, such as 1.23457E+08. `3E04305` is a real code. */
export const isRounded = (text: string): string => `regexp_full_match(${text}, ${ROUNDED})`;

/** Where a key begins, or a piece of one such as `007-2.0`. The `.0` of a code such as E11.0 is no padding. */
const START = "(^|[^\\w.,])";

/** A list of a key's parts, without leading zeros or a final `.0`. */
export const withoutPadding = (keys: string): string =>
  `list_transform(${keys}, lambda key: regexp_replace(
    regexp_replace(key, '${START}(\\d+)[.,]0+\\b', '\\1\\2', 'g'), '${START}0+(\\w)', '\\1\\2', 'g'))`;
