import { resolve } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import type { RunOptions } from "../../../shared/model/run.ts";
import { expandHome } from "../../services/use-cases.ts";

export type RunFlags = {
  source?: string;
  param?: Record<string, string>;
  only?: string[];
  withUpstream?: boolean;
  acceptShrink?: true;
  fresh?: boolean;
};

function addParam(text: string, params: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = text.match(/^([^=]+)=(.*)$/s) ?? [];
  if (name === undefined || !value) throw new InvalidArgumentError("Write it as NAME=VALUE.");
  return { ...params, [name]: value };
}

/** Adds --source and --param. */
export function withOverrideFlags(command: Command): Command {
  return command
    .option("--source <dir>", "read this folder in place of the environment's source", (dir) =>
      resolve(expandHome(dir)),
    )
    .option("--param <name=value>", "replace a param of warren.yaml; may be repeated", addParam);
}

/** Adds --source, --param and --accept-shrink. */
export const withRunFlags = (command: Command): Command =>
  withOverrideFlags(command).option(
    "--accept-shrink",
    "publish even if a source has lost over a fifth of its rows",
  );

export function runOptionsOf({
  source,
  param,
  only,
  withUpstream,
  acceptShrink,
  fresh,
}: RunFlags): RunOptions {
  return { source, params: param, only, withUpstream, acceptShrink, fresh };
}
