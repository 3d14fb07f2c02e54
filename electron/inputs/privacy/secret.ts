// The only code that reads a policy's secret. It hands out keys that are derived from the secret, one for each purpose.
import { createHmac } from "node:crypto";
import type { Problem } from "../../../shared/model/problem.ts";
import type { PrivacyPolicy } from "../../../shared/model/project.ts";
import { faultAt } from "../../platform/problems.ts";

/** What a step's output records, by which a changed secret is noticed. The secret cannot be worked out from it. */
export type SecretRecord = { version: number; check: string };

const SHORTEST_SAFE_SECRET = 16;

/** A line end that came with the secret from a file must not make it another secret. */
const secretOf = ({ secretEnv }: PrivacyPolicy): string => process.env[secretEnv ?? ""]?.trim() ?? "";

export function derivedKey(policy: PrivacyPolicy, purpose: "pseudonym" | "shift" | "check"): Buffer {
  const secret = secretOf(policy);
  if (secret) return createHmac("sha256", secret).update(purpose).digest();
  // A name that is not written like a variable's may be the secret itself, so it is not repeated.
  const name = /^[A-Z][A-Z_]*\d?$/.test(policy.secretEnv ?? "")
    ? policy.secretEnv
    : "that 'secret_env' names";
  throw faultAt(
    policy.at,
    "secret_missing",
    `The privacy policy needs its secret, and the environment variable ${name} is not set.`,
    "Set it, and start Warren from where it is set.",
  );
}

/** Undefined if the policy uses no secret. Throws if the secret is missing. */
export function secretRecord(policy: PrivacyPolicy | null): SecretRecord | undefined {
  if (!policy?.secretEnv) return undefined;
  return { version: policy.secretVersion, check: derivedKey(policy, "check").toString("hex", 0, 8) };
}

/** Refuses a secret that is missing, or that differs from the one that any of some steps' outputs was made with. */
export function requireSameSecret(policy: PrivacyPolicy | null, outputs: { secret?: SecretRecord }[]): void {
  const now = secretRecord(policy);
  if (
    !policy ||
    !now ||
    !outputs.some(({ secret: then }) => then?.version === now.version && then.check !== now.check)
  )
    return;
  throw faultAt(
    policy.at,
    "secret_changed",
    "The secret is not the one that the published CDM was made with, so every pseudonym and shifted date would change.",
    `Set the earlier secret. To change it on purpose, set 'secret_version: ${now.version + 1}' under 'privacy'.`,
  );
}

export function secretWarnings(policy: PrivacyPolicy | null): Problem[] {
  const length = policy ? secretOf(policy).length : 0;
  if (!policy || length === 0 || length >= SHORTEST_SAFE_SECRET) return [];
  const message = `The secret has fewer than ${SHORTEST_SAFE_SECRET} characters, so it could be guessed from the pseudonyms.`;
  const remedy = "Use a long random one, and raise 'secret_version' if a CDM has been published.";
  return [{ ...faultAt(policy.at, "secret_short", message, remedy).problem, warning: true }];
}
