// What an environment's privacy policy does, in words. docs/privacy.md has the rules in full.
import type { ReactNode } from "react";
import type { Treatment } from "../../../shared/model/privacy.ts";
import type { PrivacyPolicy } from "../../../shared/model/project.ts";
import { card, facts, note } from "./html.ts";

/** What becomes of a field's mapped value. */
export const TREATMENTS: Record<Treatment, string | null> = {
  unchanged: null,
  removed: "Removed by the privacy policy",
  pseudonym: "Published as a pseudonym",
  shifted: "Shifted by the person's offset",
  birth: "Shifted by the person's offset",
  month: "Published as the first of its month",
  "dates masked": "Any date in it is masked",
  "time of day": "Published only if it is a time of day",
};

export function policyCard({ pseudonymize, shiftDates, exclude, keep }: PrivacyPolicy): ReactNode {
  return card(
    "Privacy policy",
    note("The result is still personal data. Each field's rule says what the policy does to it."),
    facts([
      ["Identifying source values", pseudonymize ? "Replaced by keyed digests" : "Published as they are"],
      [
        "Dates",
        shiftDates
          ? `Shifted by 1 to ${shiftDates} days either way, with one offset for each person. Derived periods and eras move with them`
          : "Published as they are",
      ],
      ["Street addresses, coordinates and free text", "Removed"],
      ["People who opted out", exclude && "Left out of every table"],
      ["Published all the same", keep.join(", ")],
    ]),
  );
}
