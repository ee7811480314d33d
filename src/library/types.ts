import type { CustomKind } from "../program/custom-kind.ts";

export type JsonValue =
  string | number | boolean | null | readonly JsonValue[] | { readonly [key: string]: JsonValue | undefined };

/** Something wrong with the input, or worth knowing about it. */
export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly file: string;
  readonly line?: number;
  readonly field?: string;
  readonly message: string;
}

/** One field's difference. Null stands for "not set". */
export interface Change {
  readonly path: string;
  readonly from: JsonValue;
  readonly to: JsonValue;
}

export interface Problem {
  readonly cause: string;
  readonly remedy?: string;
  /** There if the problem is a lack of consent. It goes in `approvals`. */
  readonly approvalDigest?: string;
}

/** One entry of `plan --json`. */
export interface ResourcePlan {
  readonly address: string;
  readonly action: "none" | "create" | "adopt" | "update" | "replace" | "delete" | "blocked";
  readonly changes: readonly Change[];
  readonly calls: readonly string[];
  /** Whether some step loses data, and so needs consent. */
  readonly destructive: boolean;
  readonly steps: readonly {
    readonly call: string;
    readonly summary: string;
    readonly loses?: string;
    readonly notBefore?: string;
  }[];
  /** Consents to exactly these losses, in `approvals`. */
  readonly approvalDigest?: string;
  /** Where it loses data: whether an approval consents to that already. */
  readonly approved?: boolean;
  /** Where it loses data: the resource whose manifest can carry the approval. A removal has none. */
  readonly approvalManifest?: string;
  readonly awaitsAdoption: boolean;
  /** The resources whose own steps come first. */
  readonly after: readonly string[];
  readonly waitingFor?: string;
  readonly problems: readonly Problem[];
  readonly notes: readonly string[];
}

/** An entry of `approvals` that consents to nothing. */
export interface UnusedApproval {
  readonly address: string;
  readonly digest: string;
  readonly reason: string;
}

/** A claim, or a composite resource that has none. */
export interface Composite {
  readonly address: string;
  readonly composition?: string;
  /** The addresses of the resources that it composes. */
  readonly resources: readonly string[];
  /** What it composes of kinds that evenkeel does not serve. `name` is the one in the Composition. */
  readonly skipped: readonly { readonly apiVersion: string; readonly kind: string; readonly name: string }[];
  /** The objects that Crossplane has made for it, and would now delete. */
  readonly deletions: readonly {
    readonly apiVersion: string;
    readonly kind: string;
    readonly name: string;
    readonly destructive: boolean;
  }[];
  /** What blocks the whole of it. */
  readonly problems: readonly Problem[];
  readonly waitingFor: readonly string[];
  readonly notes: readonly string[];
}

export interface PlanResult {
  readonly resources: readonly ResourcePlan[];
  /** In the state, and no longer declared. */
  readonly leftAlone: readonly string[];
  readonly unusedApprovals?: readonly UnusedApproval[];
  /** With `compose`. */
  readonly composites?: readonly Composite[];
}

export interface ResourceOutcome {
  readonly address: string;
  readonly outcome: "settled" | "waiting" | "retry" | "blocked";
  readonly waitingFor?: string;
  readonly problems: readonly Problem[];
  readonly note?: string;
  readonly nextAttemptAt?: string;
}

export interface ApplyResult {
  /** Whether every resource has settled. One that has not is no reason to throw. */
  readonly settled: boolean;
  readonly resources: readonly (ResourceOutcome & { readonly calls: readonly string[] })[];
  readonly leftAlone: readonly string[];
  /** What the programs export, or `program` returns. Null stands for a value that a resource does not have. */
  readonly outputs: { readonly [name: string]: JsonValue };
  readonly unusedApprovals?: readonly UnusedApproval[];
  /** With `compose`. */
  readonly composites?: readonly Composite[];
  /** Why the claims could not be rendered or applied to the end. */
  readonly unfinished?: string;
  readonly reads: number;
  readonly writes: number;
  readonly failedWrites: number;
  /** Set if the run was cut short: `aborted` or `lease lost`. */
  readonly stopped?: string;
}

/** Later versions may add types, so ignore those that you do not know. */
export type StackEvent =
  | { readonly type: "diagnostic"; readonly diagnostic: Diagnostic }
  | { readonly type: "warning"; readonly message: string }
  /** A watch has loaded a set of resources. */
  | { readonly type: "loaded"; readonly resources: number }
  | { readonly type: "planned"; readonly address: string; readonly plan: ResourcePlan }
  | { readonly type: "progress"; readonly address: string; readonly message: string }
  /** A write has been sent. With an `error`, it was not accepted. */
  | {
      readonly type: "write";
      readonly address: string;
      readonly call: string;
      readonly summary: string;
      readonly changes: readonly Change[];
      readonly error?: string;
    }
  | ({ readonly type: "outcome" } & ResourceOutcome);

/** What is declared. Any of the three may be combined. */
export interface StackSources {
  /** Manifests, folders and programs, as after `-f`. */
  readonly files?: readonly string[];
  /** What to leave out of those folders, in gitignore syntax. */
  readonly exclude?: readonly string[];
  /** Calls constructors. It is run once, and must await whatever declares a resource. It may return an object of outputs. */
  readonly program?: () => unknown;
  /** Kubernetes objects. */
  readonly manifests?: readonly object[];
  /** Your own kinds, as `--plugin` gives them. */
  readonly kinds?: readonly CustomKind[];
}

/** Each means what the flag of the same name does. */
export interface StackOptions extends StackSources {
  readonly state?: string;
  readonly serve?: readonly string[];
  readonly compose?: boolean;
  /** The `HOST:PORT` of each running composition function, by its name. */
  readonly functions?: Readonly<Record<string, string>>;
  readonly stack?: string;
  readonly profile?: string;
  readonly endpointUrl?: string;
  /** The path of terraform-provider-aws. By default, `EVENKEEL_AWS_PROVIDER`, or the one that `evenkeel provider install` installed. */
  readonly awsProvider?: string;
  readonly sandbox?: boolean;
  readonly parallel?: number;
  readonly rateLimits?: readonly { readonly service: string; readonly action?: string; readonly perSecond: number }[];
  readonly ownerTag?: boolean;
  readonly workspaces?: boolean;
  /** Stops the run, once the writes that have been sent are recorded. */
  readonly signal?: AbortSignal;
  /** If this throws, the run stops in the same way, and rejects with that error. */
  onEvent?(event: StackEvent): void;
}

export interface PlanOptions extends StackOptions {
  /** Addresses, short forms or `*` patterns. */
  readonly adopt?: readonly string[];
  /** Lets `plan` go on without a Secret, and leave its fields uncompared. The other calls always need it. */
  readonly allowMissingSecrets?: boolean;
  readonly prune?: boolean;
  /** Consents to what a plan showed: its `approvalDigest`, by address. */
  readonly approvals?: Readonly<Record<string, string>>;
  readonly retryNow?: boolean;
  /** The path to which `plan` saves its plan. */
  readonly out?: string;
}

export interface ApplyOptions extends PlanOptions {
  /** Consents to any loss of data on these. */
  readonly allowDestroy?: readonly string[];
  /** The path of a saved plan. The apply makes no change that it did not show. With no other input, it reads the plan's files. */
  readonly plan?: string;
}

export interface WatchOptions extends StackOptions {
  /** How often each resource is checked, such as `10m`. */
  readonly poll?: string;
  /** How long a resource or a field must be missing from the files before it is removed. By default `30s`. */
  readonly gracePeriod?: string;
  /** Consents to one loss of data each: its `approvalDigest`, by address. */
  readonly approvals?: Readonly<Record<string, string>>;
  readonly prune?: boolean;
}

/** What is declared only supplies credentials. */
export interface DestroyOptions extends StackOptions {
  /** What to delete. `["*"]` is all that the state holds. */
  readonly addresses: readonly string[];
}
