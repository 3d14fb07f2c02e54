import type { z } from "zod";
import type { Result } from "../model/problem.ts";
import { checksContract } from "./checks.ts";
import { databaseContract } from "./database.ts";
import { designContract } from "./design.ts";
import { diffContract } from "./diff.ts";
import { documentsContract } from "./documents.ts";
import type { AppEvent } from "./events.ts";
import { idsContract } from "./ids.ts";
import { lineageContract } from "./lineage.ts";
import type { OutputOf } from "./method.ts";
import { reportContract } from "./report.ts";
import { riahContract } from "./riah.ts";
import { runContract } from "./run.ts";
import { sessionContract } from "./session.ts";
import { stepContract } from "./step.ts";
import { unmappedContract } from "./unmapped.ts";
import { vocabularyImpactContract } from "./vocabulary-impact.ts";

/** Every method that the window may call. Names are unique across the slices. */
export const contract = {
  ...sessionContract,
  ...runContract,
  ...stepContract,
  ...designContract,
  ...riahContract,
  ...checksContract,
  ...lineageContract,
  ...diffContract,
  ...unmappedContract,
  ...vocabularyImpactContract,
  ...reportContract,
  ...databaseContract,
  ...idsContract,
  ...documentsContract,
};

export type Contract = typeof contract;
export type MethodName = keyof Contract;
export type Input<Name extends MethodName> = z.input<Contract[Name]["input"]>;
export type Output<Name extends MethodName> = OutputOf<Contract[Name]>;

/** The transport: the desktop's preload exposes one as `window.warren`, and the browser's is HTTP. */
export type Bridge = {
  call(method: string, input: unknown): Promise<Result<unknown>>;
  /** Returns a function that ends the subscription. */
  subscribe(listener: (event: AppEvent) => void): () => void;
};
