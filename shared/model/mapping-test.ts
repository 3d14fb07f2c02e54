import type { Place } from "./project.ts";

/** One way in which a test failed. `details` set the expected values against the written ones. */
export type TestFailure = { message: string; details: string[]; at?: Place };

export type TestResult = Place & {
  name: string;
  status: "passed" | "failed";
  /** The steps that the test runs. */
  steps: string[];
  failures: TestFailure[];
};

/** Which tests to run. Without any key, all of them. */
export type TestFilter = {
  /** Those that run this step. */
  step?: string;
  /** Those in this test file, or those that run the step in this step file. */
  file?: string;
  /** Those whose name or file has one of these in it. */
  names?: string[];
};
