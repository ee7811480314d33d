import type { CustomKind } from "../program/custom-kind.ts";

/** One request, as the sandbox received it. */
export interface SandboxCall {
  /** In milliseconds since 1970. */
  readonly at: number;
  readonly account: string;
  readonly region: string;
  /** The signing name, such as `dynamodb`. */
  readonly service: string;
  readonly action: string;
  readonly write: boolean;
  readonly input: Readonly<Record<string, unknown>>;
  /** There if the call was refused, or never arrived. */
  readonly error?: { readonly code: string; readonly message: string };
}

export interface SandboxFault {
  readonly match: {
    readonly service?: string;
    readonly action?: string;
    readonly region?: string;
    when?(call: SandboxCall): boolean;
  };
  /** How often it fires: once, unless given. */
  readonly times?: number;
  /**
   * `lose-reply` takes effect and does not answer, `drop` does neither, and `ignore` only answers. `empty-reply` and `stall`
   * take effect, and send a body that is empty or never ends.
   */
  readonly effect:
    | { readonly error: { readonly code: string; readonly message: string; readonly status?: number } }
    | "lose-reply"
    | "empty-reply"
    | "stall"
    | "drop"
    | "ignore";
}

export interface SandboxOptions {
  /** Divides every delay and multiplies every rate. By default there are none. */
  readonly speed?: number;
  /** By default, any that is free. */
  readonly port?: number;
}

/** A strict local AWS on loopback. It takes any keys. */
export interface Sandbox {
  /** For `endpointUrl`, or any AWS client. */
  readonly url: string;
  /** Oldest first. */
  readonly calls: readonly SandboxCall[];
  /** A line for each thing that exists. */
  list(): string[];
  /** Returns the function that removes the fault. */
  addFault(fault: SandboxFault): () => void;
  close(): Promise<void>;
}

/** The test's own view of a custom kind's API. */
export interface TestApi {
  /** Empties it. */
  reset(): unknown;
  /** A line for each thing in it, with the settings that matter, and without any id that the server chose. */
  list(): readonly string[] | Promise<readonly string[]>;
}

export interface ConformanceOptions {
  readonly kinds: readonly CustomKind[];
  readonly api: TestApi;
  /** Programs, or lists of manifests. They are applied in turn, with consent, and each must change something. */
  readonly versions: readonly ((() => unknown) | readonly object[])[];
}

export interface ConformanceTest {
  readonly name: string;
  /** Rejects at the first failure. The tests of one suite share its API, so they must not run at once. */
  run(): Promise<void>;
}
