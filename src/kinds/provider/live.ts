import type { Problem } from "../../model/step.ts";
import type { Instance } from "../../tfplugin/client.ts";
import type { Journal } from "./private-state.ts";

/** What a read has found. Without `instance`, it says how the resource may be created. */
export interface Live {
  readonly instance?: Instance;
  /** Of a create that stopped after AWS had accepted a write, and is to be finished. */
  readonly journal?: Journal;
  readonly isRecovered?: boolean;
  /** What it is doing, if it is busy. */
  readonly activity?: string;
  /** Why it must not be created. */
  readonly problem?: Problem;
  /** True if nothing could be read to tell whether it exists. */
  readonly isUnchecked?: boolean;
}
